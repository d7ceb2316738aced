//! What cutting a loop short changes, from runs with and without the cut, and whether that can be made up for.

use super::miniature::FIRST_TOUCHES;
use super::simulation::Setup;
use super::trust::{AGREEMENT, FETCHED_BY_CONFLICT, LEAST_ERROR, NEGLIGIBLE};
use crate::exec::Coverage;
use crate::ir::Buffer;
use crate::memory::tally::{Count, Tally};
use crate::report::Limit;
use crate::report::ledger::{Key, Ledger, ratio};

/// How far the cut may move what L1 fetches, or the mix of buffers in L2, as a share.
const MOST_DISTORTION: f64 = 2.0 * AGREEMENT;
/// Changes in what L1 fetches are measured against at least this share of the sectors.
const FEW_FILLS: f64 = 1.0 / 6.0;
/// A run that moves less than this share of its data through DRAM lives on what an earlier pass left in L2.
const MOSTLY_CACHED: f64 = 0.5;

/// A run's accounts as they were counted, and what its last launch touched.
#[derive(Clone, Default)]
pub struct Counted {
    ledger: Ledger,
    coverage: Vec<Coverage>,
    launches: f64,
}

impl Counted {
    pub fn add(&mut self, ledger: &Ledger, coverage: &[Coverage]) {
        self.ledger.add(ledger);
        self.coverage = coverage.to_vec();
        self.launches += 1.0;
    }

    /// The share of the DRAM traffic that is for fetching a buffer more than so many times in a launch.
    fn fetched_beyond(&self, buffer: usize, times: u64) -> f64 {
        let expected = FIRST_TOUCHES * times as f64 * self.launches * self.coverage[buffer].bytes / 32.0;
        (self.ledger.sum_for(buffer as u8, Count::DramReads) - expected) / self.ledger.dram_sectors().max(1.0)
    }

    fn per_sector(&self, figure: &dyn Fn(&Ledger) -> f64) -> f64 {
        figure(&self.ledger) / self.ledger.sum(Count::Sectors)
    }
}

#[derive(Clone, Default)]
pub struct Calibration {
    /// How many times more a whole block does.
    ratio: f64,
    /// Of the blocks, those that go on after their loop.
    pub share_finishing: f64,
    pub whole: Counted,
    pub short: Counted,
    pub waves: Counted,
    pub chip: Counted,
    /// Whether the latest run never reached some access of a kernel in C++.
    pub misses_an_access: bool,
}

impl Calibration {
    pub fn new(ratio: f64) -> Self {
        Self { ratio, ..Self::default() }
    }

    /// How many times more there is of a figure in whole blocks than in the same blocks cut short.
    fn growth(&self, figure: &dyn Fn(&Ledger) -> f64) -> Option<f64> {
        ratio(figure(&self.whole.ledger), figure(&self.short.ledger))
    }

    /// The same for a time, and for each sector.
    fn slowdown(&self, time: &dyn Fn(&Ledger) -> f64) -> f64 {
        ratio(self.whole.per_sector(time), self.waves.per_sector(time)).unwrap_or(1.0)
    }

    /// An access that no short block makes comes after the loop.
    fn growth_of_access(&self, key: &Key) -> f64 {
        let sectors = |ledger: &Ledger| ledger.entries.get(key).map_or(0.0, |entry| entry.tally[Count::Sectors] as f64);
        self.growth(&sectors).unwrap_or(1.0 / self.share_finishing)
    }

    /// Makes the accounts of the chip's run those of whole blocks.
    pub fn enlarge(&self, ledger: &mut Ledger, buffers: &[Buffer]) {
        let counted = ledger.clone();
        for (key, entry) in ledger.entries.iter_mut().filter(|(key, _)| **key != Key::unprompted(key.owner)) {
            entry.tally.multiply(self.growth_of_access(key));
        }
        for owner in 0..=u8::MAX {
            // Write-backs, and what is left dirty, go with the stores.
            let stores =
                |ledger: &Ledger| ledger.sum_for(owner, Count::L2Writes) + ledger.sum_for(owner, Count::L2Atomics);
            let growth = ratio(stores(ledger), stores(&counted)).unwrap_or(self.ratio);
            ledger.entries.get_mut(&Key::unprompted(owner)).into_iter().for_each(|entry| entry.tally.multiply(growth));
            if let Some(dirty) = ledger.dirty_sectors.get_mut(usize::from(owner)) {
                *dirty = (*dirty as f64 * growth).round() as u64;
            }
        }
        for owner in 0..buffers.len() as u8 {
            // First touches grow less than accesses do, where a cut falls inside a line or every trip reads the same.
            let reads = |ledger: &Ledger| ledger.sum_for(owner, Count::DramReads);
            if let Some(factor) = self.growth(&reads).and_then(|growth| ratio(growth * reads(&counted), reads(ledger)))
            {
                let scale = |tally: &mut Tally| tally.scale(&[Count::DramReads, Count::FromDram], factor.min(1.0));
                ledger.tallies_for(owner).for_each(scale);
            }
        }
        ledger.scale_times(ratio(ledger.sum(Count::Sectors), counted.sum(Count::Sectors)).unwrap_or(self.ratio));
        ledger.time_ns *= self.slowdown(&|ledger| ledger.time_ns);
        for (limit, busy) in ledger.busy_ns.iter_mut() {
            if !matches!(limit, Limit::L2 | Limit::Fabric | Limit::Dram) {
                *busy *= self.slowdown(&|ledger| ledger.busy_ns.get(limit).copied().unwrap_or(0.0));
            }
            ledger.time_ns = ledger.time_ns.max(*busy);
        }
    }

    /// By what share the cut changes the time.
    fn correction(&self) -> f64 {
        (self.slowdown(&|ledger| ledger.time_ns) - 1.0).abs()
    }

    /// Whether short blocks behave like whole ones.
    pub fn is_faithful(&self) -> bool {
        let fills = |counted: &Counted| counted.per_sector(&|ledger| ledger.sum(Count::L1Fills));
        let (whole, short) = (fills(&self.whole), fills(&self.short));
        self.correction() <= AGREEMENT && (whole - short).abs() <= MOST_DISTORTION * short.max(FEW_FILLS)
    }

    /// As a share of the time, unless the chip's run, whose reported accounts came to `total`, cannot be trusted.
    pub fn sampling_error(&self, setup: &Setup, total: &Ledger) -> Option<f64> {
        let mut enlarged = self.chip.ledger.clone();
        self.enlarge(&mut enlarged, &setup.program.buffers);
        let sees_all = !self.misses_an_access && self.agrees_on_later_accesses(&enlarged) && !self.later_trips_spread();
        let is_sound = sees_all && !self.has_conflicts(setup, total) && self.data_shrinks_with_l2(setup, &enlarged);
        is_sound.then(|| 2.0 * LEAST_ERROR + self.correction() / 4.0)
    }

    /// An access that no short block makes is taken to follow the loop, in all blocks alike. Whole blocks must bear that out.
    fn agrees_on_later_accesses(&self, enlarged: &Ledger) -> bool {
        let whole = &self.whole.ledger;
        let requests =
            |ledger: &Ledger, key: &Key| ledger.entries.get(key).map_or(0, |entry| entry.tally[Count::Requests]);
        let growth = enlarged.sum(Count::Requests) / whole.sum(Count::Requests);
        let mut later =
            whole.entries.keys().chain(enlarged.entries.keys()).filter(|key| requests(&self.short.ledger, key) == 0);
        later.all(|key| {
            let expected = growth * requests(whole, key) as f64;
            (requests(enlarged, key) as f64 - expected).abs() <= LEAST_ERROR * expected
        })
    }

    /// Whether the trips after the cut touch more of some buffer than as many early ones would.
    fn later_trips_spread(&self) -> bool {
        let all_bytes: f64 = self.whole.coverage.iter().map(|coverage| coverage.bytes).sum();
        (0..=u8::MAX).zip(self.whole.coverage.iter().zip(&self.short.coverage)).any(|(owner, (whole, short))| {
            let growth = self.growth(&|ledger| ledger.sum_for(owner, Count::Sectors));
            growth.is_some_and(|growth| whole.bytes - growth * short.bytes > AGREEMENT * all_bytes)
        })
    }

    /// Whether the chip fetches some buffer more than so many times in a launch.
    pub fn fetches_more_often_than(&self, times: u64) -> bool {
        (0..self.chip.coverage.len()).any(|buffer| self.chip.fetched_beyond(buffer, times) > LEAST_ERROR)
    }

    /// What nearly fits L2 leaves it by conflicts, and a small L2 has other conflicts than the whole.
    fn has_conflicts(&self, setup: &Setup, total: &Ledger) -> bool {
        let (figures, coverage) = (&setup.device.figures, &self.chip.coverage);
        let room = figures.l2_mib.bytes() as f64 / f64::from(figures.l2_partitions) / self.ratio;
        let is_refetched = |buffer: usize| {
            coverage[buffer].bytes <= FETCHED_BY_CONFLICT * room && self.chip.fetched_beyond(buffer, 1) > AGREEMENT
        };
        let footprint = self.ratio * coverage.iter().map(|coverage| coverage.bytes).sum::<f64>();
        let moved = 32.0 * total.dram_sectors();
        moved > 0.0 && moved < MOSTLY_CACHED * footprint || (0..coverage.len()).any(is_refetched)
    }

    /// It does not where a loop comes back to its data, where much is read before the loop, or where blocks share what they read after it.
    fn data_shrinks_with_l2(&self, setup: &Setup, enlarged: &Ledger) -> bool {
        let counted = &self.chip.ledger;
        let negligible = NEGLIGIBLE * setup.device.figures.l2_mib.bytes() as f64 / self.ratio;
        let mut misweighted = 0.0;
        for (owner, (whole, chip)) in (0..=u8::MAX).zip(self.whole.coverage.iter().zip(&self.chip.coverage)) {
            let in_dram =
                |ledger: &Ledger| ledger.sum_for(owner, Count::DramReads) + ledger.sum_for(owner, Count::DramWrites);
            let is_read_later = self.short.ledger.sum_for(owner, Count::Sectors) == 0.0;
            let is_shared = chip.visits > (1.0 + MOST_DISTORTION) * chip.lines;
            if is_read_later
                && is_shared
                && enlarged.sum_for(owner, Count::DramReads) > LEAST_ERROR * enlarged.dram_sectors()
            {
                return false;
            }
            if chip.bytes > negligible {
                let growth = enlarged.sum_for(owner, Count::Sectors) / counted.sum_for(owner, Count::Sectors);
                if chip.bytes * growth > (1.0 + MOST_DISTORTION) * whole.extent() {
                    return false;
                }
                misweighted += (in_dram(counted) * self.ratio - in_dram(enlarged)).abs();
            }
        }
        misweighted <= MOST_DISTORTION * enlarged.dram_sectors()
    }
}
