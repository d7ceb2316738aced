//! Hints on single accesses. Data that is read in several passes is worth keeping until the last, and no longer.

use super::lines::Place;
use crate::compare::Pattern;
use crate::diagnostic::Edit;
use crate::hint::{HintKind, Operation};
use crate::ir::Dialect;
use crate::passes::points_to::{Reach, reaches};

/// A hint on the loads of one buffer at one line of the source.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct AccessHint {
    pub buffer: String,
    pub hint: HintKind,
    pub place: Place,
    pub edits: Vec<Edit>,
}

impl AccessHint {
    pub fn label(&self) -> String {
        format!("{} on {} at {} only", self.hint.info().label, self.buffer, self.place)
    }
}

/// Evict-first on the last line that reads the buffer, if an earlier one reads it too.
pub(super) fn last_pass(pattern: &Pattern, buffer: &str) -> Option<AccessHint> {
    let program = &pattern.program;
    let hint = HintKind::LdCs;
    if pattern.info.dialect != Dialect::Cuda || !pattern.has(hint) || pattern.own_hints() == Some(false) {
        return None;
    }
    let number = program.buffers.iter().position(|other| other.name == buffer)?;
    let all = reaches(program);
    let loads: Vec<&Reach> = all.iter().filter(|reach| !reach.writes && reach.buffers == [number]).collect();
    let last_launch = |reach: &Reach| {
        program.launches().enumerate().filter(|(_, l)| l.kernel == reach.kernel).last().map(|(at, _)| at)
    };
    let place = Place::of(program, loads.iter().max_by_key(|reach| last_launch(reach))?.span);
    let (last, earlier): (Vec<&Reach>, Vec<&Reach>) =
        loads.iter().partition(|reach| Place::of(program, reach.span) == place);

    let mut edits: Vec<Edit> = vec![];
    for reach in last {
        // One piece of text can make several accesses, as `a[i] += x` does, or a function that is called twice.
        let is_alone =
            all.iter().all(|other| other.span != reach.span || other.buffers.is_empty() || is_like(other, reach));
        let edit = rewritten(pattern, reach, hint).filter(|_| is_alone)?;
        if !edits.contains(&edit) {
            edits.push(edit);
        }
    }
    (!earlier.is_empty()).then(|| AccessHint { buffer: buffer.to_owned(), hint, place, edits })
}

fn is_like(a: &Reach, b: &Reach) -> bool {
    a.operation == b.operation && a.buffers == b.buffers
}

fn rewritten(pattern: &Pattern, reach: &Reach, hint: HintKind) -> Option<Edit> {
    let text = pattern.program.sources.snippet(reach.span);
    let is_plain = reach.operation == Operation::Load && reach.hints.is_empty();
    is_plain.then(|| Edit { span: reach.span, text: super::lines::intrinsic_load(hint.spellings().cuda, text) })
}
