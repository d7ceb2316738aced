//! An estimate: a pilot on a tiny [`Miniature`], then a sample on one three times as large.
//!
//! Figures that change with the size of the miniature would change again on the whole chip. Where `trust` finds
//! such a change, or another reason for doubt, the run is exact.

use super::miniature::Miniature;
use super::sharing::Sharing;
use super::simulation::{Setup, Simulation};
use super::trust::{Outline, Trial};

/// The sample has about one SM in so many.
const SAMPLED_SMS: u32 = 11;
/// A run with less work than this is over in about a tenth of a second.
const SHORT_WORK: f64 = 1.5e6;

#[derive(Clone)]
pub enum Stage {
    /// `again` if a first pilot found data that blocks share, which this one allows for.
    Pilot {
        again: bool,
    },
    Sample(Outline),
    /// With its sampling error, as a share.
    Trusted(f64),
    Exact,
}

/// The SMs of the pilot and of the sample: whole pairs, in every partition.
fn sizes(setup: &Setup) -> (u32, u32) {
    let figures = &setup.device.figures;
    let least = 2 * figures.l2_partitions;
    (least, ((figures.sms / SAMPLED_SMS + least / 2) / least).max(2) * least)
}

impl Stage {
    /// The first stage of an estimate.
    pub fn begin(setup: &Setup) -> (Self, Simulation) {
        let (sms, program, (pilot, sample)) = (setup.device.figures.sms, &setup.program, sizes(setup));
        if sms >= 4 * sample && program.launches().any(|launch| launch.blocks() >= u64::from(sms / 2)) {
            let miniature = Miniature::new(&setup.device.figures, pilot, vec![Sharing::Divided; program.buffers.len()]);
            let simulation = Simulation::new(setup, Some(miniature));
            // Blocks that are left out would not store what others read.
            if !simulation.world.store.keeps_any() && !simulation.world.counts_sms() {
                return (Self::Pilot { again: false }, simulation);
            }
        }
        Self::exact(setup)
    }

    pub fn exact(setup: &Setup) -> (Self, Simulation) {
        (Self::Exact, Simulation::new(setup, None))
    }

    /// Whether its simulation's result is the run's.
    pub fn is_last(&self) -> bool {
        matches!(self, Self::Trusted(_) | Self::Exact)
    }

    /// The part of the run's progress that it stands for.
    pub fn progress(&self) -> (f64, f64) {
        match self {
            Self::Pilot { again: false } => (0.0, 0.02),
            Self::Pilot { again: true } => (0.02, 0.04),
            Self::Sample(_) | Self::Trusted(_) => (0.04, 0.12),
            Self::Exact => (0.12, 1.0),
        }
    }

    /// What follows a simulation that is over.
    pub fn next(&self, setup: &Setup, over: &Simulation) -> (Self, Option<Simulation>) {
        let exact = || (Self::Exact, Some(Simulation::new(setup, None)));
        let Some(miniature) = &over.miniature else { return (Self::Exact, None) };
        let trial = Trial { setup, miniature, total: &over.finished.total };
        let (pilot, sample) = sizes(setup);
        let on = |sms: u32, sharing: Vec<Sharing>| {
            let mut miniature = Miniature::new(&setup.device.figures, sms, sharing);
            miniature.is_sample = sms == sample;
            Some(Simulation::new(setup, Some(miniature)))
        };
        match self {
            Self::Pilot { .. } if (miniature.work as f64) < SHORT_WORK * miniature.share => exact(),
            Self::Pilot { again: false } if trial.shares_much() => {
                (Self::Pilot { again: true }, on(pilot, trial.sharing()))
            }
            Self::Pilot { again: false } => (Self::Sample(trial.outline()), on(sample, trial.sharing())),
            Self::Pilot { again: true } => (Self::Sample(trial.outline()), on(sample, miniature.sharing.clone())),
            Self::Sample(pilot) => trial.sampling_error(pilot).map_or_else(exact, |error| (Self::Trusted(error), None)),
            _ => (self.clone(), None),
        }
    }
}
