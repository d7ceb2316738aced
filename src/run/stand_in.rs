//! The two kinds of smaller run that can stand in for the exact one.

use super::abridgement::Abridgement;
use super::miniature::Miniature;
use crate::device::{Figures, Occupancy};
use crate::exec::{Coverage, Machine, Sampled, World};
use crate::ir::{Launch, Program};
use crate::report::Explanation;
use crate::report::ledger::Ledger;

pub enum StandIn {
    Miniature(Box<Miniature>),
    Abridgement(Box<Abridgement>),
}

impl StandIn {
    pub fn shrink(&self, figures: &mut Figures) {
        match self {
            Self::Miniature(miniature) => miniature.shrink(figures),
            Self::Abridgement(abridgement) => abridgement.shrink(figures),
        }
    }

    pub fn prepare(&self, world: &mut World) {
        match self {
            Self::Miniature(miniature) => world.memory.folds = miniature.folds(),
            Self::Abridgement(abridgement) => world.cut = abridgement.cut(),
        }
    }

    /// Which of a launch's blocks it runs.
    pub fn blocks(&self, launch: &Launch, occupancy: Occupancy) -> Sampled {
        match self {
            Self::Miniature(miniature) => miniature.blocks(launch, occupancy),
            Self::Abridgement(abridgement) => abridgement.blocks(),
        }
    }

    /// Takes note of a launch that is over, before its accounts are enlarged.
    pub fn record(&mut self, ledger: &Ledger, coverage: &[Coverage], machine: &Machine, world: &World) {
        match self {
            Self::Miniature(miniature) => miniature.record(coverage, machine, world),
            Self::Abridgement(abridgement) => abridgement.record(ledger, coverage, machine),
        }
    }

    /// Makes a launch's accounts those of the exact run.
    pub fn enlarge(&self, ledger: &mut Ledger, coverage: &[Coverage], share_sampled: f64, program: &Program) {
        match self {
            Self::Miniature(miniature) => miniature.enlarge(ledger, coverage, share_sampled, program),
            Self::Abridgement(abridgement) => abridgement.enlarge(ledger, share_sampled, program),
        }
    }

    pub fn enlarge_explanation(&self, explanation: &mut Explanation) {
        let (share, l2_share, longer) = match self {
            Self::Miniature(miniature) => (miniature.share, miniature.l2_share, 1.0),
            Self::Abridgement(abridgement) => (1.0 / abridgement.ratio, 1.0 / abridgement.ratio, abridgement.ratio),
        };
        explanation.evictions.iter_mut().for_each(|eviction| eviction.lines /= share);
        for moment in &mut explanation.timeline {
            moment.time_ns *= longer;
            moment.l2_bytes.values_mut().for_each(|bytes| *bytes /= l2_share);
        }
    }
}
