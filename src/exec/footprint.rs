//! Coalescing: from the bytes that a warp's lanes touch to a list of lines and sectors.

use super::frame::{Lanes, Mask, lanes_of};
use crate::memory::cache::{Line, WHOLE_LINE};
use crate::memory::{Touch, sectors_where};

const BUCKETS: usize = 1024;

pub struct Footprint {
    pub touches: Vec<Touch>,
    /// By a line's hash, the latest touch that may be on it. Touches are numbered on from request to request.
    latest: [u32; BUCKETS],
    first_number: u32,
}

#[inline(always)]
fn bucket(line: Line) -> usize {
    (line.wrapping_mul(0x9e37_79b9) >> 22) as usize % BUCKETS
}

impl Footprint {
    pub fn new() -> Self {
        Self { touches: Vec::new(), latest: [0; BUCKETS], first_number: 0 }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.first_number = self.first_number.wrapping_add(self.touches.len() as u32);
        self.touches.clear();
    }

    #[inline(always)]
    pub fn hand_over(&mut self, touches: &mut Vec<Touch>) {
        self.first_number = self.first_number.wrapping_add(self.touches.len() as u32);
        std::mem::swap(&mut self.touches, touches);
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

    /// Starts anew with the bytes at each lane's offset from `start`.
    #[inline(never)]
    pub fn set_lanes(&mut self, start: u64, offsets: &Lanes, lanes: Mask, bytes: u8, store: bool) {
        self.clear();
        lanes_of(lanes).for_each(|lane| self.add_lane(start + offsets[lane] as u64, bytes, store));
    }

    /// Adds one lane's bytes, which lie within a sector.
    #[inline(always)]
    pub fn add_lane(&mut self, address: u64, bytes: u8, store: bool) {
        let sector = (address / 32 % 4) as usize;
        let touch = self.touch_on((address / 128) as Line);
        touch.sectors |= 1 << sector;
        if store {
            touch.bytes[sector] |= ((1 << bytes) - 1) << (address % 32);
            touch.whole |= u8::from(touch.bytes[sector] == u32::MAX) << sector;
        }
    }

    #[inline(always)]
    fn merge(&mut self, touch: Touch) {
        let all = self.touch_on(touch.line);
        all.sectors |= touch.sectors;
        all.bytes = std::array::from_fn(|sector| all.bytes[sector] | touch.bytes[sector]);
        all.whole = sectors_where(&all.bytes, |bytes| bytes == u32::MAX);
    }

    /// Adds an empty one if there is none yet.
    #[inline(always)]
    fn touch_on(&mut self, line: Line) -> &mut Touch {
        let latest = &mut self.latest[bucket(line)];
        let index = latest.wrapping_sub(self.first_number) as usize;
        let known = match self.touches.get(index) {
            Some(earlier) if earlier.line == line => Some(index),
            Some(_) => self.touches.iter().position(|other| other.line == line),
            None => None,
        };
        let index = known.unwrap_or_else(|| {
            self.touches.push(Touch { line, ..Touch::default() });
            self.touches.len() - 1
        });
        *latest = self.first_number.wrapping_add(index as u32);
        &mut self.touches[index]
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
