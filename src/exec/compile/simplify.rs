//! Drops the steps that a launch's shape makes needless: copies, casts that change nothing, tests that always go one way,
//! and arithmetic that an access or a thread's index can do as well.
//!
//! Invariant: the instructions have been priced already, so this changes the simulator's speed, and no figure.

use super::Compiler;
use super::bounds::Bounds;
use super::registers::step_registers;
use crate::exec::code::{Code, Op, Pc, Site, SiteId, Step};
use crate::exec::values::Reg;
use crate::ir::{BinaryOp, Builtin, Int, UnaryOp};

/// Steps into one access. An unrolled loop may add to a pointer thousands of times.
const MOST_FOLDED: usize = 4;

/// What holds for a register in every active lane. A value that may be unknown has no bounds.
#[derive(Clone, Copy, Default)]
struct Fact {
    bounds: Option<Bounds>,
    copy_of: Option<Reg>,
    made_by: Option<Step>,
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
            self.of_registers[reg as usize] = Fact { bounds: None, copy_of: None, made_by: None, ..self.of(reg) };
        }
    }

    /// Whether a step can read `source` in place of what was made from it: it was not loaded, nor written since.
    fn outlasts(&self, source: Reg, made: Reg) -> bool {
        self.of(source).since < self.of(made).since && !self.of(source).is_loaded
    }

    /// The register that this one copied, or else itself.
    fn original(&self, reg: Reg) -> Reg {
        self.of(reg).copy_of.filter(|&original| self.outlasts(original, reg)).unwrap_or(reg)
    }
}

/// Which steps the lanes come to, from those that are kept before them.
struct Paths {
    is_kept: Vec<bool>,
    first_jump_to: Vec<Pc>,
    /// The last step that was kept.
    latest: usize,
    falls_through: bool,
}

impl Paths {
    fn new(steps: usize) -> Self {
        Self { is_kept: vec![false; steps], first_jump_to: vec![Pc::MAX; steps], latest: 0, falls_through: true }
    }

    /// Returns whether any lane comes here. A jump that has nothing left to pass is dropped.
    fn arrive(&mut self, pc: usize, steps: &[Step]) -> bool {
        self.falls_through |= self.first_jump_to[pc] != Pc::MAX || pc + 1 == steps.len();
        if matches!(steps[self.latest].op, Op::Jump { target } if target == pc as Pc) {
            self.is_kept[self.latest] = false;
        }
        self.falls_through
    }

    fn keep(&mut self, pc: usize, op: Op) {
        if let Op::Branch { target, .. } | Op::Jump { target } = op {
            self.first_jump_to[target as usize] = self.first_jump_to[target as usize].min(pc as Pc);
        }
        (self.is_kept[pc], self.latest) = (true, pc);
        self.falls_through = !matches!(op, Op::Jump { .. } | Op::Repeat { .. });
    }
}

/// For each step, the end of the longest loop that starts there, or 0.
fn loop_ends(steps: &[Step]) -> Vec<usize> {
    let mut ends = vec![0; steps.len()];
    for (pc, step) in steps.iter().enumerate() {
        if let Op::Repeat { target, .. } = step.op {
            ends[target as usize] = pc;
        }
    }
    ends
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
        let (mut paths, loop_ends) = (Paths::new(steps.len()), loop_ends(&steps));
        for pc in 0..steps.len() {
            let since = pc as Pc;
            if !paths.arrive(pc, &steps) {
                continue;
            }
            facts.forget_after(paths.first_jump_to[pc]);
            // A later trip sees all that the loop writes.
            for step in steps.get_mut(pc..loop_ends[pc]).unwrap_or_default() {
                facts.overwrite(step, &mut self.code.sites, since);
            }
            self.apply_facts(&mut steps[pc], &mut facts, since);
            if self.decide_branch(&mut steps[pc]) {
                paths.keep(pc, steps[pc].op);
            }
        }
        self.code.steps = steps;
        paths.is_kept
    }

    /// Makes a step read originals, and a copy if its result is known. Notes what holds after it.
    fn apply_facts(&mut self, step: &mut Step, facts: &mut Facts, since: Pc) {
        step.from = step.from.map(|reg| facts.original(reg));
        if let Op::Global(site) | Op::Array(site) = step.op {
            self.fold_address(site, &mut step.from[0], facts);
        }
        if !only_computes(step.op) {
            return facts.overwrite(step, &mut self.code.sites, since);
        }
        let (bounds, copy_of) = (self.bounds_after(step, facts), self.copied_by(step, facts));
        let copy_of = bounds.and_then(Bounds::only_value).map(|value| self.constant(value)).or(copy_of);
        if let Some(original) = copy_of {
            (step.op, step.from) = (Op::Move, [original; 3]);
        } else if let Some(index) = bounds.and_then(|bounds| self.as_grid_index(step, bounds, facts)) {
            (step.op, step.from) = (index, [self.constant(0); 3]);
        }
        facts.learn(step.to, Fact { bounds, copy_of, made_by: Some(*step), since, is_loaded: false });
    }

    /// A register's value as `source * scale + offset`, if the step that made it says so and cannot have wrapped.
    fn as_linear(&self, reg: Reg, facts: &Facts) -> Option<(Reg, i64, i64)> {
        let Fact { made_by, bounds, .. } = facts.of(reg);
        let Step { op: Op::Binary(op, int, _), from: [a, b, _], .. } = made_by? else { return None };
        let (source, scale, offset) = match (op, self.constant_in(a), self.constant_in(b)) {
            (BinaryOp::Add, _, Some(term)) => (a, 1, term),
            (BinaryOp::Add, Some(term), _) => (b, 1, term),
            (BinaryOp::Mul, _, Some(factor)) => (a, factor, 0),
            (BinaryOp::Mul, Some(factor), _) => (b, factor, 0),
            (BinaryOp::Shl, _, Some(bits @ 0..32)) => (a, 1 << bits, 0),
            _ => return None,
        };
        ((int.bits == 64 || bounds.is_some()) && facts.outlasts(source, reg)).then_some((source, scale, offset))
    }

    /// PTX works out an address in steps of its own, the last of which the access can do for nothing.
    fn fold_address(&mut self, site: SiteId, index: &mut Reg, facts: &Facts) {
        for _ in 0..MOST_FOLDED {
            let Some((source, scale, offset)) = self.as_linear(*index, facts) else { return };
            let site = &mut self.code.sites[site.0 as usize];
            (*index, site.scale, site.offset) = (source, site.scale.wrapping_mul(scale), site.address(offset));
        }
    }

    /// Spots `blockIdx.x * blockDim.x + threadIdx.x` where it takes several statements, as in PTX.
    fn as_grid_index(&self, step: &Step, bounds: Bounds, facts: &Facts) -> Option<Op> {
        let Step { op: Op::Binary(BinaryOp::Add, ..), from: [a, b, _], .. } = *step else { return None };
        let maker = |reg: Reg| Some(facts.of(reg).made_by?.op);
        let in_order = |product: Reg, thread: Reg| {
            let (block, per_block, offset) = self.as_linear(product, facts)?;
            match (maker(block)?, maker(thread)?, offset) {
                (Op::Builtin(Builtin::BlockIdx, side), Op::ThreadIndex { axis, per_block: 0 }, 0) if side == axis => {
                    Some(Op::ThreadIndex { axis, per_block: per_block.try_into().ok()? })
                }
                _ => None,
            }
        };
        in_order(a, b).or_else(|| in_order(b, a)).filter(|_| bounds.fits(Int::I32))
    }

    /// Makes a jump of a branch that is always taken. Returns false for one that never is.
    fn decide_branch(&self, step: &mut Step) -> bool {
        let (Op::Branch { when, target }, Some(condition)) = (step.op, self.constant_in(step.from[0])) else {
            return true;
        };
        step.op = Op::Jump { target };
        (condition != 0) == when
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

fn only_computes(op: Op) -> bool {
    op.is_arithmetic() || matches!(op, Op::Builtin(..) | Op::ThreadIndex { .. })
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
        if *is_kept && only_computes(step.op) && reads[step.to as usize] == 0 {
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
