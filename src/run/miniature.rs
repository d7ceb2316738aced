//! A chip with a share of the SMs, bandwidth and L2, which runs that share of each launch's blocks in the same time.
//!
//! It sees every phase of every launch, a full L2, and what one launch leaves for the next. Data that blocks share
//! does not shrink with the sample: [`Sharing`] says what becomes of it.

use super::sharing::{Seen, Sharing};
use crate::device::{Figures, Occupancy};
use crate::exec::{Coverage, Machine, Sampled, Trail, World};
use crate::ir::{Launch, Program};
use crate::memory::Fold;
use crate::memory::tally::Count;
use crate::report::ledger::Ledger;

/// A launch with more waves than this is sampled in time too.
const MOST_WAVES: u64 = 1024;
/// DRAM reads up to this many times a footprint, which is counted from a sample of the lines, are all first touches.
pub const FIRST_TOUCHES: f64 = 1.12;

#[derive(Default)]
pub struct Miniature {
    pub sms: u32,
    /// Of the SMs, and of L2.
    pub share: f64,
    pub l2_share: f64,
    partitions: u32,
    /// These two are for each buffer. It is seen in the launch that visits it most.
    pub sharing: Vec<Sharing>,
    pub seen: Vec<Seen>,
    pub work: u64,
    /// How far the work of its blocks is from their share of the whole.
    pub misjudged_work: f64,
    /// Some block that it leaves out does quite other work.
    pub misses_a_block: bool,
    trail: Trail,
    /// What launches touched that left-out blocks of earlier ones may have brought to L2, on the whole chip.
    pub stray_bytes: f64,
}

impl Miniature {
    pub fn new(figures: &Figures, sms: u32, sharing: Vec<Sharing>) -> Self {
        let (share, seen) = (f64::from(sms) / f64::from(figures.sms), vec![Seen::default(); sharing.len()]);
        // Each partition has its own copy.
        let partitions = figures.l2_partitions;
        let for_common =
            sharing.iter().map(|it| it.room()).sum::<f64>() * f64::from(partitions) / figures.l2_mib.bytes() as f64;
        let l2_share = (for_common + share * (1.0 - for_common)).min(1.0);
        Self { sms, share, l2_share, partitions, sharing, seen, ..Self::default() }
    }

    /// Of a pilot: a pair in each partition.
    pub fn least_sms(partitions: u32) -> u32 {
        2 * partitions
    }

    pub fn folds(&self) -> Vec<Option<Fold>> {
        self.sharing.iter().map(|sharing| sharing.fold(self.share)).collect()
    }

    pub fn shrink(&self, figures: &mut Figures) {
        let slices_per_partition = f64::from(figures.l2_slices / figures.l2_partitions) * self.share;
        figures.l2_slices = (slices_per_partition.round() as u32).max(1) * figures.l2_partitions;
        // Whole slices are too few or too many, and their speed makes up for it.
        let surplus = f64::from(figures.l2_slices / figures.l2_partitions) / slices_per_partition;
        figures.l2_partial_write_cycles *= surplus;
        figures.l2_rewrite_cycles *= surplus;
        figures.sms = self.sms;
        figures.l2_usable *= self.l2_share;
        figures.block_dispatch_ns /= self.share;
        for rate in [
            &mut figures.sm_read_total_gbps,
            &mut figures.l2_gbps,
            &mut figures.l2_requests_per_ns,
            &mut figures.fabric_gbps,
            &mut figures.dram_read_gbps,
            &mut figures.dram_write_gbps,
        ] {
            *rate *= self.share;
        }
    }

    pub fn blocks(&self, launch: &Launch, occupancy: Occupancy) -> Sampled {
        // Rounding up keeps a last, partial wave.
        let share = (launch.blocks() as f64 * self.share - 1e-6).ceil() as u64;
        let blocks = share.clamp(1, MOST_WAVES * u64::from(self.sms * occupancy.blocks_per_sm));
        // A larger miniature has more stretches, and longer ones, so that what depends on either shows.
        Sampled { blocks, stretches: 3 + u64::from(self.sms / 2) }
    }

    pub fn record(&mut self, coverage: &[Coverage], machine: &Machine, world: &World) {
        for (seen, &coverage) in self.seen.iter_mut().zip(coverage) {
            if coverage.visits > seen.coverage.visits {
                *seen = Seen { coverage, share: machine.share_sampled() };
            }
        }
        self.work += machine.work();
        self.misses_a_block |= machine.has_unreached_access();
        let is_pilot = self.sms == Self::least_sms(self.partitions);
        if !is_pilot && !self.misses_a_block {
            self.look_beyond(coverage, machine, world);
        }
    }

    /// Notes what the blocks that a launch left out would change.
    fn look_beyond(&mut self, coverage: &[Coverage], machine: &Machine, world: &World) {
        match machine.bias(world) {
            Some(bias) => self.misjudged_work += bias * machine.work() as f64,
            None => self.misses_a_block = true,
        }
        if world.program.launches().nth(1).is_some() {
            let strays = machine.extend(&mut self.trail, coverage) / machine.share_sampled();
            self.stray_bytes += strays.min(world.device.figures.l2_mib.bytes() as f64);
        }
    }

    /// Makes a launch's accounts those of all its blocks on the whole chip.
    pub fn enlarge(&self, ledger: &mut Ledger, coverage: &[Coverage], share_sampled: f64, program: &Program) {
        let factor = 1.0 / share_sampled;
        ledger.scale_counts(factor);
        for (owner, &coverage) in coverage.iter().enumerate().filter(|(_, it)| it.bytes > 0.0) {
            let (seen, size) = (Seen { coverage, share: share_sampled }, program.buffers[owner].bytes() as f64);
            let fetched = 32.0 * ledger.sum_for(owner as u8, Count::DramReads) / factor;
            let [here, on_chip] = self.sharing[owner].footprints(seen, size, self.share, fetched);
            let first_touches =
                FirstTouches { owner: owner as u8, bytes: here * factor, factor: on_chip / factor / here };
            first_touches.scale_in_dram(ledger);
            if let Sharing::Common { .. } = self.sharing[owner] {
                first_touches.scale_in_l2(ledger, self.partitions.into());
            }
        }
        for (owner, dirty) in ledger.dirty_sectors.iter_mut().enumerate() {
            let most = program.buffers.get(owner).map_or(u64::MAX, |buffer| buffer.bytes().div_ceil(32));
            let share = if let Some(Sharing::Common { .. }) = self.sharing.get(owner) { 1.0 } else { self.share };
            *dirty = ((*dirty as f64 / share).round() as u64).min(most);
        }
        ledger.scale_times((factor * self.share).max(1.0));
        ledger.background_fabric_sectors *= factor.min(1.0 / self.share);
    }
}

/// However many blocks touch a sector, only one is the first. So a buffer's first touches scale by a factor of their own.
struct FirstTouches {
    owner: u8,
    bytes: f64,
    factor: f64,
}

impl FirstTouches {
    /// The factor for so many misses, in caches that hold so many copies.
    fn of_misses(&self, sectors: f64, copies: f64) -> f64 {
        let first = copies * self.bytes / 32.0;
        let share = if sectors < FIRST_TOUCHES * first { 1.0 } else { first / sectors };
        1.0 + share * (self.factor - 1.0)
    }

    fn scale_in_dram(&self, ledger: &mut Ledger) {
        let factor = self.of_misses(ledger.sum_for(self.owner, Count::DramReads), 1.0);
        ledger.tallies_for(self.owner).for_each(|tally| tally.scale(&[Count::DramReads, Count::FromDram], factor));
    }

    fn scale_in_l2(&self, ledger: &mut Ledger, partitions: f64) {
        let misses = ledger.sum_for(self.owner, Count::L2Reads) - ledger.sum_for(self.owner, Count::L2ReadHits);
        let factor = self.of_misses(misses, partitions);
        for tally in ledger.tallies_for(self.owner).filter(|tally| tally[Count::L2Reads] > 0) {
            let misses = (tally[Count::L2Reads] - tally[Count::L2ReadHits]) as f64;
            tally[Count::L2ReadHits] = tally[Count::L2Reads].saturating_sub((misses * factor).round() as u64);
            tally.scale(&[Count::Fabric, Count::FabricHits, Count::FromFarL2], factor);
        }
    }
}
