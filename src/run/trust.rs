//! Whether a run on a miniature stands for the whole chip's.

use super::miniature::{FIRST_TOUCHES, Miniature};
use super::sharing::{Seen, Sharing};
use super::simulation::Setup;
use crate::memory::tally::Count;
use crate::report::ledger::Ledger;
use crate::report::{AccessKind, Limit};

/// How far a pilot and a sample may differ, as a share.
pub const AGREEMENT: f64 = 0.12;
/// The sampling error that remains when they agree exactly.
pub const LEAST_ERROR: f64 = 0.03;
/// The most that a trusted sample has.
pub const SAMPLING_ERROR: f64 = LEAST_ERROR + AGREEMENT / 2.0;
/// Differences in DRAM traffic are measured against at least this many sectors.
const FEW_SECTORS: f64 = 4096.0;
/// These are shares of L2. So much stays there whole, with its copies, however it is shared.
const ALL_CACHED: f64 = 0.8;
/// Up to these, conflicts between a sample's stretches may be all that writes data back, or that fetches it again.
const WRITTEN_BY_CONFLICT: f64 = 0.75;
pub const FETCHED_BY_CONFLICT: f64 = 1.25;
/// So little stays there whatever else goes on.
pub const NEGLIGIBLE: f64 = 1.0 / 16.0;
/// A sample of a divided buffer touches at least so much of what the pilot did, and at most so much, for its share of the blocks.
const LEAST_OF_PILOT: f64 = 0.75;
const MOST_EXCESS: f64 = 1.25;

/// What a miniature found.
#[derive(Clone)]
pub struct Outline {
    time_ns: f64,
    sectors: f64,
    dram_sectors: f64,
    seen: Vec<Seen>,
}

/// A finished run on a miniature, with its accounts enlarged to the whole chip.
pub struct Trial<'a> {
    pub setup: &'a Setup,
    pub miniature: &'a Miniature,
    pub total: &'a Ledger,
}

impl Trial<'_> {
    pub fn outline(&self) -> Outline {
        Outline {
            time_ns: self.total.time_ns,
            sectors: self.total.sum(Count::Sectors),
            dram_sectors: self.total.dram_sectors(),
            seen: self.miniature.seen.clone(),
        }
    }

    /// How the blocks seem to share each buffer.
    pub fn sharing(&self) -> Vec<Sharing> {
        self.buffers().map(|buffer| Sharing::guess(self.miniature.seen[buffer], self.size(buffer))).collect()
    }

    /// Whether they share enough to change what the miniature found.
    pub fn shares_much(&self) -> bool {
        let all = self.sharing().into_iter().zip(&self.miniature.seen);
        let shared = all.filter(|(sharing, _)| *sharing != Sharing::Divided).map(|(_, seen)| seen.coverage.bytes);
        shared.sum::<f64>() > self.negligible_bytes()
    }

    /// As a share of the time, unless the sample cannot be trusted.
    pub fn sampling_error(&self, pilot: &Outline) -> Option<f64> {
        let (sample, apart) = (self.outline(), |a: f64, b: f64, least: f64| (a - b).abs() / b.max(least));
        let fetches_once = self.buffers().all(|buffer| self.is_fetched_once(buffer));
        let is_all_cached = fetches_once && self.extent() * self.partitions() <= ALL_CACHED * self.l2_bytes();
        let in_dram = if is_all_cached { 0.0 } else { apart(pilot.dram_sectors, sample.dram_sectors, FEW_SECTORS) };
        let in_time = apart(pilot.time_ns, sample.time_ns, 1.0);
        let disagreement = in_time.max(apart(pilot.sectors, sample.sectors, 1.0)).max(in_dram);

        let misses_reuse = self.is_much_of_dram(self.miniature.stray_bytes);
        let is_doubtful = self.is_biased() || misses_reuse || self.has_conflicts(&sample) || disagreement > AGREEMENT;
        let scales = |buffer: usize| self.bears_out_sharing(buffer, pilot.seen[buffer], is_all_cached);
        (!is_doubtful && self.buffers().all(scales)).then_some(LEAST_ERROR + disagreement / 2.0)
    }

    /// Whether the blocks that were left out do other work than the sample's.
    fn is_biased(&self) -> bool {
        self.miniature.misses_a_block || self.miniature.misjudged_work > LEAST_ERROR * self.miniature.work as f64
    }

    fn is_much_of_dram(&self, bytes: f64) -> bool {
        bytes / 32.0 > AGREEMENT * self.total.dram_sectors().max(FEW_SECTORS)
    }

    /// The share of a buffer's lines that the whole chip would find in L2 because far-off blocks brought them.
    /// It grows with the blocks until L2 is full.
    fn unseen_hits(&self, buffer: usize) -> f64 {
        let Seen { coverage, share } = self.miniature.seen[buffer];
        let growth = (2.0 * self.l2_bytes() / 128.0 / coverage.lines).min(1.0 / share);
        if coverage.shared > 0.0 { (growth * coverage.shared / coverage.lines).min(1.0) } else { 0.0 }
    }

    /// What nearly fits L2 leaves it by conflicts, and a sample's stretches fill the sets less evenly than the whole.
    fn has_conflicts(&self, sample: &Outline) -> bool {
        let fullness = self.buffers().map(|buffer| self.footprint(buffer)).sum::<f64>() / self.l2_bytes();
        let is_refetched =
            |buffer: usize| self.miniature.sharing[buffer] == Sharing::Divided && !self.is_fetched_once(buffer);
        let writes_back = self.total.sum(Count::DramWrites) > 2.0 * AGREEMENT * sample.dram_sectors.max(FEW_SECTORS);
        fullness <= WRITTEN_BY_CONFLICT && writes_back
            || fullness <= FETCHED_BY_CONFLICT && self.buffers().any(is_refetched)
    }

    /// A buffer that is shared in none of the known ways needs every block.
    fn bears_out_sharing(&self, buffer: usize, in_pilot: Seen, is_all_cached: bool) -> bool {
        let (seen, size) = (self.miniature.seen[buffer], self.size(buffer));
        let is_divided = (LEAST_OF_PILOT * in_pilot.excess(size)..=MOST_EXCESS).contains(&seen.excess(size));
        match self.miniature.sharing[buffer] {
            Sharing::Divided if self.is_much_of_dram(self.unseen_hits(buffer) * self.footprint(buffer)) => false,
            Sharing::Divided if is_divided && !seen.is_common(size) => true,
            _ if self.crowds_a_slice(buffer) => false,
            Sharing::Random(lines) => seen.coverage.is_random(lines),
            _ if !self.is_fetched_once(buffer) || self.has_unsure_first_touches(buffer) => false,
            // Atomics on a few lines queue, however many SMs there are.
            _ if seen.coverage.bytes <= self.negligible_bytes() => !self.has_atomics(buffer),
            Sharing::Divided => false,
            common => {
                let is_in_most_sms = seen.coverage.visits >= seen.coverage.lines * f64::from(self.miniature.sms / 2);
                is_all_cached || common.is_all_seen(seen, size) && is_in_most_sms
            }
        }
    }

    /// Whether fetching a buffer's data again adds little to the run's DRAM reads.
    fn is_fetched_once(&self, buffer: usize) -> bool {
        // A buffer of a few lines may have none among those that are noted.
        let first_touches = self.footprint(buffer).max(self.size(buffer).min(self.negligible_bytes()));
        let again = self.total.sum_for(buffer as u8, Count::DramReads) - FIRST_TOUCHES * first_touches / 32.0;
        again < LEAST_ERROR * self.total.sum(Count::DramReads).max(FEW_SECTORS)
    }

    /// The whole chip touches at least what the sample did, and at most its extent. Whether that range is much of DRAM's traffic.
    fn has_unsure_first_touches(&self, buffer: usize) -> bool {
        let (Seen { coverage, share }, footprint) = (self.miniature.seen[buffer], self.footprint(buffer));
        let most = coverage.extent().min(coverage.bytes / share);
        let doubt = (most - footprint).max(footprint - coverage.bytes) / footprint;
        self.is_much_of_dram(doubt * 32.0 * self.total.sum_for(buffer as u8, Count::DramReads))
    }

    /// Whether a buffer has so few lines that they lie unevenly on the whole chip's slices, and the fullest sets the time.
    fn crowds_a_slice(&self, buffer: usize) -> bool {
        let (figures, traffic) = (&self.setup.device.figures, [Count::L2Reads, Count::L2Writes, Count::L2Atomics]);
        let runs = (self.miniature.seen[buffer].coverage.lines * 128.0 / f64::from(figures.l2_slice_bytes)).max(1.0);
        // The fullest slice has about two runs more than the mean, and copies of as many from each other partition.
        let surplus = 2.0 * f64::from(figures.l2_slices) / runs;
        let own: f64 = traffic.iter().map(|&count| self.total.sum_for(buffer as u8, count)).sum();
        let all: f64 = traffic.iter().map(|&count| self.total.sum(count)).sum();
        let busy_ns = self.total.busy_ns.get(&Limit::L2).map_or(0.0, |busy| busy * (1.0 + surplus * own / all));
        busy_ns > (1.0 + AGREEMENT / 2.0) * self.total.time_ns
    }

    fn has_atomics(&self, buffer: usize) -> bool {
        self.total.entries.keys().any(|key| usize::from(key.owner) == buffer && key.kind == AccessKind::Atomic)
    }

    /// The bytes that the whole chip touches.
    fn footprint(&self, buffer: usize) -> f64 {
        let (seen, sharing) = (self.miniature.seen[buffer], self.miniature.sharing[buffer]);
        if seen.share > 0.0 { sharing.footprints(seen, self.size(buffer), self.miniature.share, 0.0)[1] } else { 0.0 }
    }

    /// So little fits the miniature's L2 however it is shared.
    fn negligible_bytes(&self) -> f64 {
        NEGLIGIBLE * self.l2_bytes() * self.miniature.share
    }

    /// The most that the whole run may touch.
    fn extent(&self) -> f64 {
        self.miniature.seen.iter().map(|seen| seen.coverage.extent()).sum()
    }

    fn buffers(&self) -> impl Iterator<Item = usize> {
        0..self.setup.program.buffers.len()
    }

    fn size(&self, buffer: usize) -> f64 {
        self.setup.program.buffers[buffer].bytes() as f64
    }

    fn l2_bytes(&self) -> f64 {
        self.setup.device.figures.l2_mib.bytes() as f64
    }

    fn partitions(&self) -> f64 {
        self.setup.device.figures.l2_partitions.into()
    }
}
