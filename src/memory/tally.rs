//! Raw counts for one access to one buffer.

use super::link::{CYCLE, Time};
use super::{Level, Served};
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug)]
pub enum Count {
    Requests,
    /// Requests that are the rest of one whose lanes point into several buffers.
    Repeats,
    Sectors,
    /// The part of `Requests` and `Sectors` that bulk copies made, which L1 does not see.
    BulkRequests,
    BulkSectors,
    UsefulBytes,
    L1Hits,
    /// Sectors that L2 sent to L1s, whether or not the coalescer merged their requests.
    L1Fills,
    L2Reads,
    L2ReadHits,
    L2Writes,
    L2Atomics,
    Fabric,
    FabricHits,
    DramReads,
    DramWrites,
    /// Of the sectors that loads asked for.
    FromFarL2,
    FromDram,
    LatencyCycles,
}

const COUNTS: usize = Count::LatencyCycles as usize + 1;

pub const LEVELS: [Level; 4] = [Level::L1, Level::L2, Level::FarL2, Level::Dram];
/// Four to an octave, from 16 cycles to 2^18.
pub const BINS: usize = 56;

/// The least latency that falls in a bin.
pub fn bin_start(bin: usize) -> u32 {
    (4 + bin as u32 % 4) << (bin / 4 + 2)
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    counts: [u64; COUNTS],
    /// Requests by level, from `first_bin` on. An unrolled kernel has thousands of tallies, each with few bins in use.
    bins: Vec<[u64; LEVELS.len()]>,
    first_bin: usize,
}

impl Tally {
    /// Of a load whose warp has waited `since` a time.
    #[inline(always)]
    pub fn record_latency(&mut self, Served { at, level }: Served, since: Time) {
        let cycles = (at - since) / CYCLE;
        // A float's exponent is the octave, and its next two bits are the quarter.
        let quarters = |cycles: u64| ((cycles as i64 as f32).to_bits() >> 21) as usize;
        let bin = quarters(cycles).wrapping_sub(quarters(16));
        match self.bins.get_mut(bin.wrapping_sub(self.first_bin)) {
            Some(levels) => levels[level as usize] += 1,
            None => self.bin(if cycles < 16 { 0 } else { bin.min(BINS - 1) })[level as usize] += 1,
        }
        self[Count::LatencyCycles] += cycles;
    }

    pub fn requests_in_bin(&self, level: Level, bin: usize) -> u64 {
        self.bins.get(bin.wrapping_sub(self.first_bin)).map_or(0, |levels| levels[level as usize])
    }

    #[inline(never)]
    fn bin(&mut self, bin: usize) -> &mut [u64; LEVELS.len()] {
        if bin.wrapping_sub(self.first_bin) >= self.bins.len() {
            self.make_room_for(bin);
        }
        &mut self.bins[bin - self.first_bin]
    }

    #[cold]
    fn make_room_for(&mut self, bin: usize) {
        let first = if self.bins.is_empty() { bin } else { self.first_bin };
        let (start, end) = (first.min(bin), (first + self.bins.len()).max(bin + 1));
        let mut bins = vec![[0; LEVELS.len()]; end - start];
        bins[first - start..][..self.bins.len()].copy_from_slice(&self.bins);
        (self.bins, self.first_bin) = (bins, start);
    }

    /// Changes each number by the same one of `other`.
    fn combine(&mut self, other: &Self, change: &dyn Fn(u64, u64) -> u64) {
        self.counts.iter_mut().zip(other.counts).for_each(|(count, theirs)| *count = change(*count, theirs));
        (other.first_bin..other.first_bin + other.bins.len()).for_each(|bin| _ = self.bin(bin));
        for (bin, levels) in (self.first_bin..).zip(&mut self.bins) {
            levels
                .iter_mut()
                .zip(LEVELS)
                .for_each(|(count, level)| *count = change(*count, other.requests_in_bin(level, bin)));
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.combine(other, &u64::saturating_add);
    }

    pub fn scale(&mut self, counts: &[Count], factor: f64) {
        counts.iter().for_each(|&count| self[count] = (self[count] as f64 * factor).round() as u64);
    }

    pub fn multiply(&mut self, factor: f64) {
        self.combine(&Self::default(), &|count, _| (count as f64 * factor).round() as u64);
    }
}

impl Index<Count> for Tally {
    type Output = u64;

    #[inline(always)]
    fn index(&self, count: Count) -> &u64 {
        &self.counts[count as usize]
    }
}

impl IndexMut<Count> for Tally {
    #[inline(always)]
    fn index_mut(&mut self, count: Count) -> &mut u64 {
        &mut self.counts[count as usize]
    }
}
