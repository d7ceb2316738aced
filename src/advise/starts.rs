//! The other starting states, and what a run from a cold L2 tells of them.

use super::change::Change;
use super::finding::gain;
use crate::compare::{Outcome, Pattern};
use crate::ir::Start;

#[derive(Clone, Copy)]
pub(super) struct OtherStart {
    start: Start,
    pub name: &'static str,
    pub phrase: &'static str,
}

pub(super) fn other_starts(pattern: &Pattern) -> impl Iterator<Item = OtherStart> {
    let all = [
        (Start::Cold, "cold", "from a cold L2"),
        (Start::Dirty, "dirty", "from a dirty L2"),
        (Start::Steady, "steady", "in steady state"),
    ];
    let others = all.into_iter().filter(|(start, ..)| *start != pattern.program.start);
    others.map(|(start, name, phrase)| OtherStart { start, name, phrase })
}

impl OtherStart {
    pub fn with(self, change: &Change) -> Change {
        Change { start: Some(self.name), ..change.clone() }
    }

    /// Whether a change, which has run from the pattern's own start, may beat the text from this one by the margin.
    pub fn may_favour(self, pattern: &Pattern, changed: &Outcome, text: &Outcome, margin: f64) -> bool {
        if pattern.program.start != Start::Cold || gain(text, changed) > margin {
            return true;
        }
        // A dirty L2 only adds writes. A steady one may also spare as many reads as it holds.
        let (ours, theirs) = (&changed.total.counters.bytes, &text.total.counters.bytes);
        let least_and_usual = [
            ((ours.dram_to_l2 - pattern.device.figures.l2_mib.bytes() as f64).max(0.0), theirs.dram_to_l2),
            (ours.l2_to_dram, theirs.l2_to_dram),
            (ours.l2_to_l1, theirs.l2_to_l1),
            (ours.l1_to_l2, theirs.l1_to_l2),
        ];
        self.start == Start::Steady && least_and_usual.iter().any(|(least, usual)| *least < (1.0 - margin) * usual)
    }
}
