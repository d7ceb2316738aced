//! Maps the compiler's registers, one for each value, onto few.
//!
//! Those that live across a place where the warp may stop come first, as the warp takes them along.

use crate::collect::Collect;
use crate::exec::code::{Code, Op, Pc, Site, Step};
use crate::exec::values::{Reg, Value};
use crate::sort::sort;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The steps between which a register's value must last.
#[derive(Clone, Copy)]
struct Life {
    start: Pc,
    end: Pc,
    /// The step that first mentions it, and whether that one writes it.
    first: Pc,
    starts_written: bool,
    /// No lane can need what it held before that first write.
    fresh: bool,
}

/// Calls `visit` on each register that a site names, with whether the site writes it.
fn site_registers(site: &mut Site, visit: &mut dyn FnMut(&mut Reg, bool)) {
    let writes = site.kind != crate::report::AccessKind::Store;
    site.operands.iter_mut().for_each(|reg| visit(reg, false));
    site.fields.iter_mut().for_each(|field| visit(&mut field.reg, writes));
}

pub fn step_registers(step: &mut Step, sites: &mut [Site], visit: &mut dyn FnMut(&mut Reg, bool)) {
    step.from.iter_mut().for_each(|reg| visit(reg, false));
    if let Op::Global(site) | Op::Array(site) | Op::TensorCopy(site, _) | Op::Copy(site, _) = step.op {
        site_registers(&mut sites[site.0 as usize], visit);
    }
    visit(&mut step.to, true);
}

/// `fixed` says which registers keep a place of their own: constants, and those of formulas.
/// Returns, for each step, the last that needs the register which it writes.
pub fn allocate(code: &mut Code, fixed: &[bool]) -> Vec<Pc> {
    let lives = lives(code, fixed);
    let mut stops = vec![0];
    code.steps.iter().for_each(|step| stops.push(stops[stops.len() - 1] + u32::from(step.op.may_stop())));
    // What is read before it is written must start as 0, as the saved registers do.
    let is_saved = |life: &Life| !life.starts_written || stops[life.end as usize + 1] > stops[life.start as usize];

    let mut places = vec![0; fixed.len()];
    let saved = pack(&lives, &mut places, 0, &is_saved);
    let mut registers = vec![Value::default(); pack(&lives, &mut places, saved, &|life| !is_saved(life)) as usize];
    code.variables = registers.len();
    for reg in (0..fixed.len()).filter(|&reg| fixed[reg]) {
        places[reg] = registers.len() as Reg;
        registers.push(code.registers[reg]);
    }

    let last_uses = code.steps.iter().map(|step| lives[step.to as usize].map_or(0, |life| life.end)).collect_vec();
    let mut rename = |reg: &mut Reg, _| *reg = places[*reg as usize];
    for (pc, step) in code.steps.iter_mut().enumerate() {
        let life = lives[step.to as usize].filter(|life| !(life.fresh && life.first == pc as Pc));
        step.keeps_until = life.map_or(0, |life| life.end + 1);
        step_registers(step, &mut code.sites, &mut rename);
    }
    for formula in code.formulas.iter_mut().flatten() {
        formula.steps.iter_mut().for_each(|step| step_registers(step, &mut [], &mut rename));
        [&mut formula.index, &mut formula.result].into_iter().for_each(|reg| rename(reg, false));
    }
    code.scratch.iter_mut().for_each(|reg| rename(reg, false));
    (code.registers, code.saved) = (registers, saved as usize);
    last_uses
}

/// Gives the chosen registers places from `first` on, sharing one where lives do not overlap. Returns the next free place.
fn pack(lives: &[Option<Life>], places: &mut [Reg], first: Reg, chosen: &dyn Fn(&Life) -> bool) -> Reg {
    let of_register = |(reg, life): (usize, &Option<Life>)| life.filter(chosen).map(|life| (life.start, life.end, reg));
    let mut order = lives.iter().enumerate().filter_map(of_register).collect_vec();
    sort(&mut order);
    let mut in_use = BinaryHeap::new();
    for (start, end, reg) in order {
        let is_free = in_use.peek().is_some_and(|&Reverse((until, _))| until < start);
        let reused = if is_free { in_use.pop() } else { None };
        places[reg] = reused.map_or(first + in_use.len() as Reg, |Reverse((_, place))| place);
        in_use.push(Reverse((end, places[reg])));
    }
    first + in_use.len() as Reg
}

fn lives(code: &mut Code, fixed: &[bool]) -> Vec<Option<Life>> {
    let mut lives: Vec<Option<Life>> = vec![None; fixed.len()];
    for (pc, step) in (0..).zip(&mut code.steps) {
        step_registers(step, &mut code.sites, &mut |&mut reg, starts_written| {
            if !fixed[reg as usize] {
                lives[reg as usize]
                    .get_or_insert(Life { start: pc, end: pc, first: pc, starts_written, fresh: true })
                    .end = pc;
            }
        });
    }
    let (landings, loops) = (next_landings(&code.steps), Loops::of(&code.steps));
    for life in lives.iter_mut().flatten() {
        let leaves_its_loop = loops.around(life.first).next().is_some_and(|(_, end)| life.end > end);
        // Every use then comes after the first write, on the same trip.
        let is_scoped = life.starts_written && life.end < landings[life.first as usize] && !leaves_its_loop;
        if !is_scoped {
            let outermost = loops.around(life.first).last();
            life.start = if life.starts_written { outermost.map_or(life.first, |(start, _)| start) } else { 0 };
            life.fresh = life.starts_written && outermost.is_none();
        }
        let later_loops = loops.around(life.end).take_while(|&(start, _)| !is_scoped || start > life.first);
        life.end = later_loops.last().map_or(life.end, |(_, end)| end);
    }
    lives
}

/// For each step: the nearest later one that a jump from before it leads to.
fn next_landings(steps: &[Step]) -> Vec<Pc> {
    let mut targets = BinaryHeap::from([Reverse(Pc::MAX)]);
    let landing = |(pc, step): (Pc, &Step)| {
        while targets.peek().is_some_and(|&Reverse(target)| target <= pc) {
            targets.pop();
        }
        let nearest = targets.peek().map_or(Pc::MAX, |target| target.0);
        if let Op::Branch { target, .. } | Op::Jump { target } = step.op {
            targets.push(Reverse(target));
        }
        nearest
    };
    (0..).zip(steps).map(landing).collect_vec()
}

struct Loops {
    /// Each loop's first and last step, and the loop around it.
    all: Vec<(Pc, Pc, Option<usize>)>,
    /// For each step.
    innermost: Vec<Option<usize>>,
}

impl Loops {
    fn of(steps: &[Step]) -> Self {
        let (mut loops, mut inside) = (Self { all: Vec::new(), innermost: vec![None; steps.len()] }, None::<usize>);
        for (pc, step) in steps.iter().enumerate().rev() {
            while let Some((start, _, outer)) = inside.map(|number| loops.all[number])
                && start > pc as Pc
            {
                inside = outer;
            }
            if let Op::Repeat { target, .. } = step.op {
                loops.all.push((target, pc as Pc, inside));
                inside = Some(loops.all.len() - 1);
            }
            loops.innermost[pc] = inside;
        }
        loops
    }

    /// The first and last step of each loop around a step, from the inside out.
    fn around(&self, pc: Pc) -> impl Iterator<Item = (Pc, Pc)> {
        let numbers = std::iter::successors(self.innermost[pc as usize], |&number| self.all[number].2);
        numbers.map(|number| (self.all[number].0, self.all[number].1))
    }
}
