//! Which loops wait for other threads, from their steps alone.

use super::code::{Code, MbarrierStep, Op, Pc, Site, Step};
use super::values::Reg;
use crate::collect::Collect;
use crate::ir::{AtomicOp, BinaryOp, Builtin};
use crate::report::AccessKind;
use rustc_hash::FxHashSet;

/// What a trip reads may be from so many trips before, as in `while (seen == 0) seen = *flag;`.
const MOST_DELAY: usize = 3;
/// No loop of more steps only waits.
const MOST_STEPS: usize = 1024;

/// Whether the loop from `start` to `end` does the same on every trip until another thread changes something.
/// It may count its tries, or lengthen its pauses, as long as that decides nothing else.
pub fn only_waits(code: &Code, start: Pc, end: Pc) -> bool {
    let body = &code.steps[start as usize..end as usize];
    !body.iter().any(|step| does_work(code, step)) && trips_are_alike(code, start, end)
}

/// A loop polls, whatever its loads' qualifiers, if its trips are alike and read what only other code changes.
/// So do the loops within it, in which a warp may be when it is seen to go round in circles.
pub fn mark_waits(code: &mut Code) {
    for end in 0..code.steps.len() {
        let Op::Repeat { target, .. } = code.steps[end].op else { continue };
        let body = &code.steps[target as usize..end];
        let changes_here =
            |load: &Site| accesses(code, body).any(|(step, site)| site.array == load.array && does_work(code, step));
        let is_watched = |(_, load)| sees_changes(code, load) && !changes_here(load);
        if trips_are_alike(code, target, end as Pc) && accesses(code, body).any(is_watched) {
            for step in &mut code.steps[target as usize..=end] {
                if let Op::Repeat { polls, .. } = &mut step.op {
                    *polls = true;
                }
            }
        }
    }
}

/// Whether another thread may end the circles of a warp at `pc`, though its loop does not poll: a loop around it reads
/// what the kernel changes, and has a barrier or trips that are alike.
pub fn may_be_waiting(code: &Code, pc: Pc) -> bool {
    let is_watched = |(_, load): (_, &Site)| load.kind != AccessKind::Store && sees_changes(code, load);
    (pc..code.end()).any(|end| {
        let Op::Repeat { target, .. } = code.steps[end as usize].op else { return false };
        let body = &code.steps[target as usize..end as usize];
        let has_barrier = || body.iter().any(|step| matches!(step.op, Op::Barrier { .. } | Op::SyncWarp));
        target <= pc && accesses(code, body).any(is_watched) && (has_barrier() || trips_are_alike(code, target, end))
    })
}

fn accesses<'a>(code: &'a Code, steps: &'a [Step]) -> impl Iterator<Item = (&'a Step, &'a Site)> {
    steps.iter().filter_map(|step| match step.op {
        Op::Global(site) | Op::Array(site) => Some((step, &code[site])),
        _ => None,
    })
}

/// Whether an access carries values that the kernel may change.
fn sees_changes(code: &Code, load: &Site) -> bool {
    !load.fields.is_empty()
        && accesses(code, &code.steps).any(|(step, site)| site.array == load.array && code.changes_values(step))
}

/// Whether no counter or cursor of the loop decides its exits or its accesses.
fn trips_are_alike(code: &Code, start: Pc, end: Pc) -> bool {
    let body = &code.steps[start as usize..end as usize];
    if body.len() > MOST_STEPS {
        return false;
    }
    let mut trace = Trace { code, start, body, needed: FxHashSet::default() };
    (0..=MOST_DELAY).for_each(|trips_back| trace.go_back_one_trip(trips_back == 0));
    !body.iter().flat_map(|step| results(code, step)).any(|reg| trace.needed.contains(&reg))
}

/// Whether a step may leave something new on every trip, or see it.
fn does_work(code: &Code, step: &Step) -> bool {
    match step.op {
        Op::Global(site) | Op::Array(site) if code.changes_values(step) => match code[site].atomic {
            Some((AtomicOp::Exchange | AtomicOp::ExchangeIf(_), _)) => false,
            Some((AtomicOp::Int(op), _)) if !matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor) => false,
            Some((AtomicOp::Int(_), _)) => !code.is_zero(code[site].operands[0]),
            _ => true,
        },
        Op::Mbarrier(_, op) => !matches!(op, MbarrierStep::Test { .. }),
        Op::Builtin(builtin, _) => matches!(builtin, Builtin::Cycles | Builtin::Nanoseconds),
        Op::Repeat { .. } | Op::Barrier { .. } | Op::AsyncLoad(..) | Op::TensorCopy(..) | Op::Copy(..) => true,
        _ => false,
    }
}

fn results(code: &Code, step: &Step) -> Vec<Reg> {
    match step.op {
        Op::Global(site) | Op::Array(site) if code[site].kind != AccessKind::Store => {
            code[site].fields.iter().map(|field| field.reg).collect_vec()
        }
        _ => vec![step.to],
    }
}

/// Follows back what a loop's exits and accesses depend on.
struct Trace<'a> {
    code: &'a Code,
    start: Pc,
    body: &'a [Step],
    needed: FxHashSet<Reg>,
}

impl Trace<'_> {
    fn go_back_one_trip(&mut self, is_last_trip: bool) {
        let (end, mut next_needed) = (self.start + self.body.len() as Pc, Pc::MAX);
        for (pc, step) in (self.start..end).zip(self.body).rev() {
            let results = results(self.code, step);
            let is_needed = match step.op {
                Op::Branch { target, .. } | Op::Jump { target } if target > end => is_last_trip,
                Op::Branch { target, .. } | Op::Jump { target } => next_needed < target,
                Op::Global(_) | Op::Array(_) | Op::Mbarrier(..) | Op::Trap if is_last_trip => true,
                _ => results.iter().any(|reg| self.needed.contains(reg)),
            };
            if !is_needed {
                continue;
            }
            if step.keeps_until == 0 || !self.may_be_skipped(pc) {
                results.iter().for_each(|reg| _ = self.needed.remove(reg));
            }
            self.needed.extend(step.from);
            if let Op::Global(site) | Op::Array(site) = step.op {
                self.needed.extend(&self.code[site].operands);
            }
            next_needed = pc;
        }
    }

    fn may_be_skipped(&self, pc: Pc) -> bool {
        let inside = pc + 1..=self.start + self.body.len() as Pc;
        let skips = |step: &Step| matches!(step.op, Op::Branch { target, .. } | Op::Jump { target } if inside.contains(&target));
        self.body[..(pc - self.start) as usize].iter().any(skips)
    }
}
