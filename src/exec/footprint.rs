//! Coalescing: from the bytes that a warp's lanes touch to a list of lines and sectors.

use super::frame::{Lanes, Mask, lanes_of};
use crate::memory::cache::{Line, WHOLE_LINE};
use crate::memory::{Touch, sectors_where};

const BUCKETS: usize = 1024;

pub struct Footprint {
    pub touches: Vec<Touch>,
    /// By a line's hash, where in `touches` it may be. Entries from earlier requests fail the check.
    latest: [u8; BUCKETS],
}

#[inline(always)]
fn bucket(line: Line) -> usize {
    (line.wrapping_mul(0x9e37_79b9) >> 22) as usize % BUCKETS
}

impl Footprint {
    pub fn new() -> Self {
        Self { touches: Vec::new(), latest: [0; BUCKETS] }
    }

    /// Adds the bytes from `start` up to `end`. With `merge`, they may share lines with those before.
    #[inline(always)]
    pub fn add_range(&mut self, start: u64, end: u64, store: bool, merge: bool) {
        if (start | end).is_multiple_of(128) && !merge {
            let whole = |line| Touch { line, sectors: WHOLE_LINE, whole: WHOLE_LINE, bytes: [u32::MAX; 4] };
            return ((start / 128) as Line..(end / 128) as Line).for_each(|line| self.touches.push(whole(line)));
        }
        for line in start / 128..end.div_ceil(128) {
            let (from, to) = (start.saturating_sub(line * 128) as u32, (end - line * 128).min(128) as u32);
            let sectors = (1 << to.div_ceil(32)) - (1 << (from / 32));
            let mut touch = Touch { line: line as Line, sectors, whole: sectors, bytes: [0; 4] };
            if store {
                let below = |bound: u32, sector: u32| ((1u64 << bound.saturating_sub(32 * sector).min(32)) - 1) as u32;
                touch.bytes = [0, 1, 2, 3].map(|sector| below(to, sector) & !below(from, sector));
                touch.whole = sectors_where(&touch.bytes, |bytes| bytes == u32::MAX);
            }
            if merge { self.merge(touch) } else { self.touches.push(touch) }
        }
    }

    /// Adds one lane's bytes, which lie within a sector.
    #[inline(always)]
    pub fn add_lane(&mut self, address: u64, bytes: u8) {
        let sector = (address / 32 % 4) as usize;
        let bytes = std::array::from_fn(|index| u32::from(index == sector) * (((1 << bytes) - 1) << (address % 32)));
        self.merge(Touch { line: (address / 128) as Line, sectors: 1 << sector, whole: 0, bytes });
    }

    #[inline(always)]
    fn merge(&mut self, touch: Touch) {
        let latest = &mut self.latest[bucket(touch.line)];
        let known = match self.touches.get(usize::from(*latest)) {
            Some(earlier) if earlier.line == touch.line => Some(usize::from(*latest)),
            Some(other) if bucket(other.line) == bucket(touch.line) => {
                self.touches.iter().position(|t| t.line == touch.line)
            }
            _ => None,
        };
        *latest = known.unwrap_or(self.touches.len()) as u8;
        let Some(earlier) = known.map(|index| &mut self.touches[index]) else { return self.touches.push(touch) };
        earlier.sectors |= touch.sectors;
        earlier.bytes = std::array::from_fn(|sector| earlier.bytes[sector] | touch.bytes[sector]);
        earlier.whole = sectors_where(&earlier.bytes, |bytes| bytes == u32::MAX);
    }
}

/// How many passes the 32 banks need for these addresses: the most distinct words that fall in one bank.
pub fn bank_passes(addresses: &Lanes, active: Mask) -> u64 {
    let (mut words, mut counts) = ([[0; 32]; 32], [0; 32]);
    for word in lanes_of(active).map(|lane| (addresses[lane] >> 2) as u32) {
        let bank = word as usize % 32;
        if !words[bank][..counts[bank]].contains(&word) {
            words[bank][counts[bank]] = word;
            counts[bank] += 1;
        }
    }
    counts.into_iter().max().unwrap_or(0) as u64
}

/// The most lanes that share one address.
pub fn most_repeats(addresses: &Lanes, active: Mask) -> u64 {
    let repeats =
        |lane: usize| lanes_of(active >> lane << lane).filter(|&other| addresses[other] == addresses[lane]).count();
    lanes_of(active).map(repeats).max().unwrap_or(1) as u64
}
