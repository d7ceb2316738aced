//! Raw counts for one access to one buffer.

use super::Level;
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

#[derive(Clone, Debug)]
pub struct Tally([u64; COUNTS + LEVELS.len() * BINS]);

impl Default for Tally {
    fn default() -> Self {
        Self([0; _])
    }
}

impl Tally {
    #[inline(always)]
    pub fn record_latency(&mut self, level: Level, cycles: u64) {
        // A float's exponent is the octave, and its next two bits are the quarter.
        let quarters = |cycles: u64| ((cycles as i64 as f32).to_bits() >> 21) as usize;
        let bin = quarters(cycles).saturating_sub(quarters(16)).min(BINS - 1);
        self.0[COUNTS + level as usize * BINS + bin] += 1;
        self[Count::LatencyCycles] += cycles;
    }

    pub fn requests_in_bin(&self, level: Level, bin: usize) -> u64 {
        self.0[COUNTS + level as usize * BINS + bin]
    }

    pub fn add(&mut self, other: &Self) {
        for (count, more) in self.0.iter_mut().zip(other.0) {
            *count = count.saturating_add(more);
        }
    }

    pub fn scale(&mut self, counts: &[Count], factor: f64) {
        counts.iter().for_each(|&count| self[count] = (self[count] as f64 * factor).round() as u64);
    }

    /// Goes on as it has since `earlier`, for `factor` times as long again.
    pub fn extrapolate(&mut self, earlier: &Self, factor: f64) {
        for (count, earlier) in self.0.iter_mut().zip(earlier.0) {
            *count = count.saturating_add(((*count - earlier) as f64 * factor).round() as u64);
        }
    }
}

impl Index<Count> for Tally {
    type Output = u64;

    #[inline(always)]
    fn index(&self, count: Count) -> &u64 {
        &self.0[count as usize]
    }
}

impl IndexMut<Count> for Tally {
    #[inline(always)]
    fn index_mut(&mut self, count: Count) -> &mut u64 {
        &mut self.0[count as usize]
    }
}
