//! Hints on single accesses. Data that is read in several passes is worth keeping until the last, and no longer.

use super::lines::{Place, intrinsic_load};
use crate::collect::Collect;
use crate::compare::Pattern;
use crate::diagnostic::{Edit, Span};
use crate::export::{hint_access, is_from_triton};
use crate::hint::{HintKind, Operation, OwnHints};
use crate::ir::{Dialect, Program};
use crate::passes::points_to::{Reach, reaches};

/// A hint on the loads of one buffer at one line of the source.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct AccessHint {
    pub buffer: String,
    pub hint: HintKind,
    pub place: Place,
    pub spans: Vec<Span>,
    pub edits: Vec<Edit>,
}

impl AccessHint {
    pub fn label(&self) -> String {
        format!("{} on {} at {} only", self.hint.info().label, self.buffer, self.place)
    }
}

/// Evict-first on the last pass over the buffer, if an earlier one reads it too.
pub(super) fn last_pass(pattern: &Pattern, buffer: &str) -> Option<AccessHint> {
    let program = &pattern.program;
    if pattern.info.dialect != Dialect::Cuda || pattern.own_hints() == Some(false) {
        return None;
    }
    let number = program.buffers.iter().position(|other| other.name == buffer)?;
    let all = reaches(program);
    let loads: Vec<&Reach> = all.iter().filter(|reach| !reach.writes && reach.buffers == [number]).collect_vec();
    let last = loads_of_last_pass(program, &loads).filter(|last| last.len() < loads.len())?;

    // The hint that the user's own language can spell.
    let place = Place::of(program, last[0].span);
    let has_operator = last.iter().all(|reach| reach.operation == Operation::Load);
    let hint =
        if has_operator && !is_from_triton(program, last[0].span) { HintKind::LdCs } else { HintKind::L2EvictFirst };

    let mut edits: Vec<Edit> = vec![];
    for reach in &last {
        // One piece of text can make several accesses, as `a[i] += x` does, or a function that is called twice.
        let mut same_text = all.iter().filter(|other| other.span == reach.span && !other.buffers.is_empty());
        let is_alone = same_text.all(|other| last.contains(&other));
        let edit = rewritten(program, reach, hint).filter(|_| is_alone)?;
        if !edits.contains(&edit) {
            edits.push(edit);
        }
    }
    let spans = last.iter().map(|reach| reach.span).collect_vec();
    pattern.has(hint).then(|| AccessHint { buffer: buffer.to_owned(), hint, place, spans, edits })
}

/// In the kernel that reads it last, those of the last line.
fn loads_of_last_pass<'a>(program: &Program, loads: &[&'a Reach]) -> Option<Vec<&'a Reach>> {
    let reads_it = |kernel: &usize| loads.iter().any(|reach| reach.kernel == *kernel);
    let kernel = program.launches().map(|launch| launch.kernel).filter(reads_it).last()?;
    let mut loads: Vec<&Reach> = loads.iter().copied().filter(|reach| reach.kernel == kernel).collect_vec();
    let last = loads.last()?.span;
    if program.kernels[kernel].optimised && program.origin(last).is_none() {
        // A line of PTX is only one load of an unrolled pass. Passes lie further apart than their loads do.
        let gap_before = |&at: &usize| loads[at].span.start.saturating_sub(loads[at - 1].span.start);
        return Some(loads.split_off((1..loads.len()).max_by_key(gap_before).unwrap_or(0)));
    }
    loads.retain(|reach| Place::of(program, reach.span) == Place::of(program, last));
    Some(loads)
}

fn rewritten(program: &Program, reach: &Reach, hint: HintKind) -> Option<Edit> {
    if program.kernels[reach.kernel].optimised {
        let needed = reach.hinting().carried(&[], OwnHints::Ignore);
        return hint_access(program, reach, &[needed, vec![hint.into()]].concat()).ok();
    }
    let text = intrinsic_load(hint.spellings().cuda, program.sources.snippet(reach.span));
    let can_be_rewritten = reach.operation == Operation::Load && reach.hints.is_empty() && !reach.lacks_intrinsics;
    can_be_rewritten.then_some(Edit { span: reach.span, text })
}
