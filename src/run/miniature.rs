//! A chip with a share of the SMs, bandwidth and L2, which runs that share of each launch's blocks in the same time.
//!
//! It sees every phase of every launch, a full L2, and what one launch leaves for the next. Data that all blocks
//! share does not shrink with the sample, so L2 keeps room for all of it, and its first touches are not scaled.

use crate::device::{Figures, Occupancy};
use crate::exec::{Machine, Sampled, Touched};
use crate::ir::{Launch, Program};
use crate::memory::tally::{Count, Tally};
use crate::report::Explanation;
use crate::report::ledger::Ledger;

/// A launch with more waves than this is sampled in time too.
const MOST_WAVES: u64 = 1024;
/// A footprint, which is counted from a sample of the lines, may be off by this factor.
const FOOTPRINT_ERROR: f64 = 1.03;

pub struct Miniature {
    sms: u32,
    /// Of the SMs, and of L2.
    pub share: f64,
    l2_share: f64,
    /// For each buffer, whether all blocks share it.
    pub shared: Vec<bool>,
    /// What the launches so far touched, and for each buffer the least share of a launch's blocks that touched it.
    pub touched: Touched,
    pub sampled: Vec<f64>,
    pub work: u64,
    pub misses_an_access: bool,
}

impl Miniature {
    /// `shared_bytes` has, for each buffer, how much of it all blocks share.
    pub fn new(figures: &Figures, sms: u32, shared_bytes: &[f64]) -> Self {
        let share = f64::from(sms) / f64::from(figures.sms);
        // Each partition has its own copy.
        let for_shared =
            shared_bytes.iter().sum::<f64>() * f64::from(figures.l2_partitions) / figures.l2_mib.bytes() as f64;
        Self {
            sms,
            share,
            l2_share: (for_shared + share * (1.0 - for_shared)).min(1.0),
            shared: shared_bytes.iter().map(|&bytes| bytes > 0.0).collect(),
            touched: Touched::default(),
            sampled: vec![1.0; shared_bytes.len()],
            work: 0,
            misses_an_access: false,
        }
    }

    pub fn shrink(&self, figures: &mut Figures) {
        let slices_per_partition = f64::from(figures.l2_slices / figures.l2_partitions) * self.share;
        figures.l2_slices = (slices_per_partition.round() as u32).max(1) * figures.l2_partitions;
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

    /// Which of a launch's blocks it runs.
    pub fn blocks(&self, launch: &Launch, occupancy: Occupancy) -> Sampled {
        // Rounding up keeps a last, partial wave.
        let share = (launch.blocks() as f64 * self.share - 1e-6).ceil() as u64;
        let blocks = share.clamp(1, MOST_WAVES * u64::from(self.sms * occupancy.blocks_per_sm));
        // A larger miniature has more stretches, and longer ones, so that what depends on either shows.
        Sampled { blocks, stretches: 3 + u64::from(self.sms / 2) }
    }

    pub fn record(&mut self, machine: &Machine) {
        let touched = machine.touched();
        for (sampled, bytes) in self.sampled.iter_mut().zip(touched.bytes()) {
            *sampled = sampled.min(if bytes > 0.0 { machine.share_sampled() } else { 1.0 });
        }
        self.touched.add(touched);
        self.work += machine.work();
        self.misses_an_access |= machine.has_unreached_access();
    }

    /// Makes a launch's accounts those of all its blocks on the whole chip.
    pub fn enlarge(&self, ledger: &mut Ledger, machine: &Machine, program: &Program) {
        let (factor, touched) = (1.0 / machine.share_sampled(), machine.touched().bytes());
        let mut reads = [0.0; 256];
        for (key, entry) in &mut ledger.entries {
            reads[usize::from(key.owner)] += 32.0 * entry.tally[Count::DramReads] as f64;
            entry.tally.extrapolate(&Tally::default(), factor - 1.0);
        }
        // However many blocks touch a sector, only one is the first.
        let footprint = |owner: usize| match program.buffers.get(owner) {
            Some(_) if self.shared[owner] => touched[owner],
            Some(buffer) if factor * touched[owner] > FOOTPRINT_ERROR * buffer.bytes() as f64 => buffer.bytes() as f64,
            _ => factor * touched[owner],
        };
        for (key, entry) in &mut ledger.entries {
            let owner = usize::from(key.owner);
            if reads[owner] > 0.0 && touched[owner] > 0.0 {
                let is_all_first = reads[owner] < FOOTPRINT_ERROR.powi(4) * touched[owner];
                let first_touches = if is_all_first { 1.0 } else { touched[owner] / reads[owner] };
                let counted_again = first_touches * (1.0 - footprint(owner) / (factor * touched[owner]));
                for count in [Count::DramReads, Count::FromDram] {
                    entry.tally[count] = (entry.tally[count] as f64 * (1.0 - counted_again)).round() as u64;
                }
            }
        }
        for (owner, dirty) in ledger.dirty_sectors.iter_mut().enumerate() {
            let most = program.buffers.get(owner).map_or(u64::MAX, |buffer| buffer.bytes().div_ceil(32));
            let is_shared = self.shared.get(owner) == Some(&true);
            *dirty = if is_shared { *dirty } else { ((*dirty as f64 / self.share).round() as u64).min(most) };
        }
        let longer = (factor * self.share).max(1.0);
        ledger.time_ns *= longer;
        ledger.busy_ns.values_mut().for_each(|busy| *busy *= longer);
        ledger.background_fabric_sectors *= factor.min(1.0 / self.share);
    }

    pub fn enlarge_explanation(&self, explanation: &mut Explanation) {
        explanation.evictions.iter_mut().for_each(|eviction| eviction.lines /= self.share);
        let held = explanation.timeline.iter_mut().flat_map(|moment| moment.l2_bytes.values_mut());
        held.for_each(|bytes| *bytes /= self.l2_share);
    }
}
