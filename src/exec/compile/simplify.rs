//! Drops the steps that a launch's shape makes needless: copies, casts that change nothing, and tests that always go one way.
//!
//! Invariant: the instructions have been priced already, so this changes the simulator's speed, and no figure.

use super::Compiler;
use super::bounds::Bounds;
use super::registers::step_registers;
use crate::exec::code::{Code, Op, Pc, Site, Step};
use crate::exec::values::Reg;
use crate::ir::{Builtin, UnaryOp};

/// What holds for a register in every active lane. A value that may be unknown has no bounds.
#[derive(Clone, Copy, Default)]
struct Fact {
    bounds: Option<Bounds>,
    copy_of: Option<Reg>,
    since: Pc,
    /// A load also writes idle lanes, so its register cannot stand in for a copy that those lanes made on an earlier trip.
    is_loaded: bool,
}

#[derive(Default)]
struct Facts {
    of_registers: Vec<Fact>,
    /// The registers in the order in which they were written, and where.
    written: Vec<(Pc, Reg)>,
}

impl Facts {
    fn of(&self, reg: Reg) -> Fact {
        self.of_registers.get(reg as usize).copied().unwrap_or_default()
    }

    fn learn(&mut self, reg: Reg, fact: Fact) {
        self.of_registers[reg as usize] = fact;
        self.written.push((fact.since, reg));
    }

    /// Nothing is known of what this step writes.
    fn overwrite(&mut self, step: &mut Step, sites: &mut [Site], since: Pc) {
        let is_loaded = matches!(step.op, Op::Global(_) | Op::Array(_));
        step_registers(step, sites, &mut |&mut reg, is_written| {
            if is_written {
                self.learn(reg, Fact { since, is_loaded, ..Fact::default() });
            }
        });
    }

    /// Lanes that jumped from `pc` have missed the writes since.
    fn forget_after(&mut self, pc: Pc) {
        while let Some((_, reg)) = self.written.pop_if(|(since, _)| *since > pc) {
            self.of_registers[reg as usize] = Fact { bounds: None, copy_of: None, ..self.of(reg) };
        }
    }

    /// The register that this one copied, unless that was loaded or has been written since.
    fn original(&self, reg: Reg) -> Reg {
        let Fact { copy_of, since, .. } = self.of(reg);
        copy_of.filter(|&original| self.of(original).since < since && !self.of(original).is_loaded).unwrap_or(reg)
    }
}

impl Compiler<'_> {
    pub(super) fn simplify(&mut self) {
        let mut is_kept = self.follow_facts();
        drop_unread(&mut self.code, &mut is_kept);
        close_gaps(&mut self.code, &is_kept);
    }

    /// Returns whether each step is reached and does anything.
    fn follow_facts(&mut self) -> Vec<bool> {
        let mut steps = std::mem::take(&mut self.code.steps);
        let mut facts = Facts { of_registers: vec![Fact::default(); self.fixed.len()], ..Facts::default() };
        let (mut first_jump_to, mut loop_ends) = (vec![Pc::MAX; steps.len()], vec![0; steps.len()]);
        for (pc, step) in steps.iter().enumerate() {
            if let Op::Repeat { target, .. } = step.op {
                loop_ends[target as usize] = pc;
            }
        }
        let (mut is_kept, mut latest, mut falls_through) = (vec![false; steps.len()], 0, true);
        for pc in 0..steps.len() {
            let since = pc as Pc;
            if !falls_through && first_jump_to[pc] == Pc::MAX && pc + 1 < steps.len() {
                continue;
            }
            if matches!(steps[latest].op, Op::Jump { target } if target == since) {
                is_kept[latest] = false;
            }
            facts.forget_after(first_jump_to[pc]);
            // A later trip sees all that the loop writes.
            steps
                .get_mut(pc..loop_ends[pc])
                .into_iter()
                .flatten()
                .for_each(|step| facts.overwrite(step, &mut self.code.sites, since));

            let step = &mut steps[pc];
            step.from = step.from.map(|reg| facts.original(reg));
            if step.op.is_arithmetic() || matches!(step.op, Op::Builtin(..) | Op::ThreadIndex { .. }) {
                let (bounds, copy_of) = (self.bounds_after(step, &facts), self.copied_by(step, &facts));
                let copy_of = bounds.and_then(Bounds::only_value).map(|value| self.constant(value)).or(copy_of);
                if let Some(original) = copy_of {
                    (step.op, step.from) = (Op::Move, [original; 3]);
                }
                facts.learn(step.to, Fact { bounds, copy_of, since, is_loaded: false });
            } else {
                facts.overwrite(step, &mut self.code.sites, since);
            }

            falls_through = true;
            if let Op::Branch { when, target } = step.op {
                match self.constant_in(step.from[0]) {
                    Some(condition) if (condition != 0) == when => step.op = Op::Jump { target },
                    Some(_) => continue,
                    None => {}
                }
            }
            if let Op::Branch { target, .. } | Op::Jump { target } = step.op {
                first_jump_to[target as usize] = first_jump_to[target as usize].min(since);
            }
            (is_kept[pc], latest, falls_through) = (true, pc, !matches!(step.op, Op::Jump { .. } | Op::Repeat { .. }));
        }
        self.code.steps = steps;
        is_kept
    }

    fn bounds(&self, reg: Reg, facts: &Facts) -> Option<Bounds> {
        self.constant_in(reg).map(Bounds::exactly).or(facts.of(reg).bounds)
    }

    fn bounds_after(&self, step: &Step, facts: &Facts) -> Option<Bounds> {
        let (operand, launch) = (|number: usize| self.bounds(step.from[number], facts), self.launch);
        match step.op {
            Op::Move => operand(0),
            Op::Unary(UnaryOp::Cast, int) => operand(0).filter(|bounds| bounds.fits(int)),
            Op::Binary(op, int, _) => Bounds::of(op, int, operand(0)?, operand(1)?),
            Op::Builtin(Builtin::BlockIdx, axis) => Some(Bounds::below(launch.grid[usize::from(axis)])),
            Op::ThreadIndex { axis, per_block } => {
                let (blocks, threads) = (launch.grid[usize::from(axis)], launch.block[usize::from(axis)]);
                Some(Bounds::below((blocks - 1) * per_block + threads))
            }
            _ => None,
        }
    }

    fn copied_by(&self, step: &Step, facts: &Facts) -> Option<Reg> {
        let is_copy = matches!(step.op, Op::Move | Op::Unary(UnaryOp::Cast, _));
        let changes_nothing = matches!(step.op, Op::Move) || self.bounds_after(step, facts).is_some();
        (is_copy && changes_nothing).then_some(step.from[0])
    }
}

/// Going backwards also finds what only dropped steps read.
fn drop_unread(code: &mut Code, is_kept: &mut [bool]) {
    let mut reads = vec![0; code.registers.len()];
    for (step, _) in code.steps.iter_mut().zip(&*is_kept).filter(|(_, is_kept)| **is_kept) {
        step_registers(step, &mut code.sites, &mut |&mut reg, is_written| {
            reads[reg as usize] += u32::from(!is_written)
        });
    }
    for (step, is_kept) in code.steps.iter().zip(is_kept).rev() {
        if *is_kept && step.op.is_arithmetic() && reads[step.to as usize] == 0 {
            *is_kept = false;
            step.from.iter().for_each(|&reg| reads[reg as usize] -= 1);
        }
    }
}

fn close_gaps(code: &mut Code, is_kept: &[bool]) {
    let (mut places, mut count) = (Vec::new(), 0);
    for (pc, &is_kept) in is_kept.iter().enumerate() {
        (code.steps[count], code.spans[count]) = (code.steps[pc], code.spans[pc]);
        places.push(count as Pc);
        count += usize::from(is_kept);
    }
    code.steps.truncate(count);
    code.spans.truncate(count);
    for step in &mut code.steps {
        if let Op::Branch { target, .. } | Op::Jump { target } | Op::Repeat { target, .. } = &mut step.op {
            *target = places[*target as usize];
        }
    }
}
