//! An estimate's stages. A launch whose blocks loop long is first tried as an [`Abridgement`].
//!
//! Any other has a pilot on a tiny [`Miniature`], then a sample on one three times as large. Figures that change with
//! the size of the miniature would change again on the whole chip. Where `trust` finds such a change, or another reason
//! for doubt, the run is exact.

use super::abridgement::{Abridgement, Verdict};
use super::miniature::Miniature;
use super::sharing::Sharing;
use super::simulation::{Setup, Simulation};
use super::stand_in::StandIn;
use super::trust::{Outline, Trial};

/// The sample has about one SM in so many.
const SAMPLED_SMS: u32 = 11;
/// A run with less work than this is over in about a tenth of a second.
const SHORT_WORK: f64 = 1.5e6;

pub enum Stage {
    Abridged,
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
    let least = Miniature::least_sms(figures.l2_partitions);
    (least, ((figures.sms / SAMPLED_SMS + least / 2) / least).max(2) * least)
}

fn on_miniature(setup: &Setup, sms: u32, sharing: Vec<Sharing>) -> Simulation {
    Simulation::new(setup, Some(StandIn::Miniature(Box::new(Miniature::new(&setup.device.figures, sms, sharing)))))
}

impl Stage {
    /// The first stage of an estimate.
    pub fn begin(setup: &Setup) -> (Self, Simulation) {
        let (stage, simulation) = Self::unabridged(setup);
        // Blocks and trips that are left out would not store what others read.
        if simulation.world.store.keeps_any() || simulation.world.counts_sms() {
            return if matches!(stage, Self::Exact) { (stage, simulation) } else { Self::exact(setup) };
        }
        Abridgement::plan(setup).map_or((stage, simulation), |plan| Self::abridged(setup, Box::new(plan)))
    }

    /// A pilot, if the chip and some launch are large enough to shrink.
    fn unabridged(setup: &Setup) -> (Self, Simulation) {
        let (sms, (pilot, sample)) = (setup.device.figures.sms, sizes(setup));
        if sms < 4 * sample || setup.program.launches().all(|launch| launch.blocks() < u64::from(sms / 2)) {
            return Self::exact(setup);
        }
        (Self::Pilot { again: false }, on_miniature(setup, pilot, vec![Sharing::Divided; setup.program.buffers.len()]))
    }

    fn abridged(setup: &Setup, abridgement: Box<Abridgement>) -> (Self, Simulation) {
        (Self::Abridged, Simulation::new(setup, Some(StandIn::Abridgement(abridgement))))
    }

    pub fn exact(setup: &Setup) -> (Self, Simulation) {
        (Self::Exact, Simulation::new(setup, None))
    }

    /// The share of the progress still to be made that its simulation stands for.
    pub fn weight(&self, simulation: &Simulation) -> f64 {
        match (self, &simulation.stand_in) {
            (_, Some(StandIn::Abridgement(abridgement))) => abridgement.weight(),
            (_, None) => 1.0,
            (Self::Pilot { .. }, _) => 0.02,
            _ => 0.08,
        }
    }

    /// What follows a simulation that is over. With no new one, its result is the run's.
    pub fn next(&self, setup: &Setup, over: &Simulation) -> (Self, Option<Simulation>) {
        let (stage, simulation) = match &over.stand_in {
            None => return (Self::Exact, None),
            Some(StandIn::Abridgement(abridgement)) => match abridgement.verdict(setup, &over.finished.total) {
                Verdict::Next(next) => Self::abridged(setup, next),
                Verdict::Trusted(error) => return (Self::Trusted(error), None),
                Verdict::Doubtful => Self::unabridged(setup),
            },
            Some(StandIn::Miniature(miniature)) => {
                let (trial, (pilot, sample)) = (Trial { setup, miniature, total: &over.finished.total }, sizes(setup));
                match self {
                    Self::Pilot { .. } if (miniature.work as f64) < SHORT_WORK * miniature.share => Self::exact(setup),
                    Self::Pilot { again: false } if trial.shares_much() => {
                        (Self::Pilot { again: true }, on_miniature(setup, pilot, trial.sharing()))
                    }
                    Self::Pilot { again } => {
                        let sharing = if *again { miniature.sharing.clone() } else { trial.sharing() };
                        (Self::Sample(trial.outline()), on_miniature(setup, sample, sharing))
                    }
                    Self::Sample(pilot) if let Some(error) = trial.sampling_error(pilot) => {
                        return (Self::Trusted(error), None);
                    }
                    _ => Self::exact(setup),
                }
            }
        };
        (stage, Some(simulation))
    }
}
