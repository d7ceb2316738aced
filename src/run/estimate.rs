//! An estimate: a pilot on a tiny [`Miniature`], then a sample on one three times as large.
//!
//! Figures that change with the size of the miniature would change again on the whole chip. The sample is trusted
//! only if the two agree, and otherwise the run is exact.

use super::miniature::Miniature;
use super::simulation::{Setup, Simulation};
use crate::memory::tally::Count;
use crate::report::AccessKind;

/// The sample has about one SM in so many.
const SAMPLED_SMS: u32 = 11;
/// A run with less work than this is over in about a tenth of a second.
const SHORT_WORK: f64 = 1.5e6;
/// How far the two may differ, as a share.
const AGREEMENT: f64 = 0.12;
/// The sampling error that remains when they agree exactly.
const LEAST_ERROR: f64 = 0.03;
/// Differences in DRAM traffic are measured against at least this many sectors.
const FEW_SECTORS: f64 = 131_072.0;

#[derive(Clone)]
pub enum Stage {
    /// `again` if a first pilot found data that all blocks share, for which this one's L2 has room.
    Pilot {
        again: bool,
    },
    Sample(Outline),
    /// With its sampling error, as a share.
    Trusted(f64),
    Exact,
}

/// What a miniature found.
#[derive(Clone)]
pub struct Outline {
    time_ns: f64,
    sectors: f64,
    dram_sectors: f64,
    /// For each buffer: the bytes that it touched, and the share of the blocks that did.
    touched: Vec<(f64, f64)>,
}

impl Outline {
    fn of(simulation: &Simulation, miniature: &Miniature) -> Self {
        let total = &simulation.finished.total;
        let sum = |count: Count| total.entries.values().map(|entry| entry.tally[count] as f64).sum::<f64>();
        Self {
            time_ns: total.time_ns,
            sectors: sum(Count::Sectors),
            dram_sectors: sum(Count::DramReads) + sum(Count::DramWrites),
            touched: miniature.touched.bytes().into_iter().zip(miniature.sampled.iter().copied()).collect(),
        }
    }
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
            let miniature = Miniature::new(&setup.device.figures, pilot, &vec![0.0; program.buffers.len()]);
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
        let (outline, (pilot, sample)) = (Outline::of(over, miniature), sizes(setup));
        match self {
            Self::Pilot { .. } if (miniature.work as f64) < SHORT_WORK * miniature.share => exact(),
            Self::Pilot { again } => {
                let shared = shared_bytes(setup, &outline);
                let crowds_l2 = shared.iter().sum::<f64>() > negligible_bytes(setup, miniature);
                let (stage, sms) = if crowds_l2 && !again {
                    (Self::Pilot { again: true }, pilot)
                } else {
                    (Self::Sample(outline), sample)
                };
                (stage, Some(Simulation::new(setup, Some(Miniature::new(&setup.device.figures, sms, &shared)))))
            }
            // Some block that was left out may do quite other work.
            Self::Sample(_) if miniature.misses_an_access => exact(),
            Self::Sample(pilot) => match disagreement(pilot, &outline) {
                error if error <= AGREEMENT && footprints_scale(setup, over, miniature, [pilot, &outline]) => {
                    (Self::Trusted(LEAST_ERROR + error / 2.0), None)
                }
                _ => exact(),
            },
            _ => (self.clone(), None),
        }
    }
}

/// For each buffer: what the blocks touched of it, if that is far more than their share.
fn shared_bytes(setup: &Setup, outline: &Outline) -> Vec<f64> {
    let buffers = setup.program.buffers.iter().zip(&outline.touched);
    buffers
        .map(|(buffer, &(bytes, share))| if bytes > 1.5 * share * buffer.bytes() as f64 { bytes } else { 0.0 })
        .collect()
}

/// So little fits a miniature's L2 however it is shared.
fn negligible_bytes(setup: &Setup, miniature: &Miniature) -> f64 {
    setup.device.figures.l2_mib.bytes() as f64 * miniature.share / 16.0
}

fn disagreement(pilot: &Outline, sample: &Outline) -> f64 {
    let apart = |a: f64, b: f64, least: f64| (a - b).abs() / b.max(least);
    let in_dram = apart(pilot.dram_sectors, sample.dram_sectors, FEW_SECTORS);
    apart(pilot.time_ns, sample.time_ns, 1.0).max(apart(pilot.sectors, sample.sectors, 1.0)).max(in_dram)
}

/// Whether each buffer is either shared by all blocks or divided among them. What lies between needs every block.
fn footprints_scale(setup: &Setup, over: &Simulation, miniature: &Miniature, [pilot, sample]: [&Outline; 2]) -> bool {
    let turnover = 2.0 * setup.device.figures.l2_mib.bytes() as f64;
    setup.program.buffers.iter().enumerate().all(|(number, buffer)| {
        let ((before, share_before), (bytes, share)) = (pilot.touched[number], sample.touched[number]);
        let is_divided = bytes <= 1.25 * share * buffer.bytes() as f64 && bytes / share >= 0.75 * before / share_before;
        // Atomics on a few lines queue, however many SMs there are.
        let mut entries = over.finished.total.entries.keys();
        let has_atomics = entries.any(|key| usize::from(key.owner) == number && key.kind == AccessKind::Atomic);
        match () {
            _ if bytes <= negligible_bytes(setup, miniature) => !has_atomics || (is_divided && bytes > 0.0),
            _ if miniature.shared[number] => bytes <= 1.15 * before || before >= turnover,
            _ => is_divided,
        }
    })
}
