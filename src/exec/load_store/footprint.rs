//! Coalescing: from the bytes that a warp's lanes touch to a list of lines and sectors.

use crate::exec::values::{Lanes, Mask, lanes_of};
use crate::memory::cache::{Line, WHOLE_LINE};
use crate::memory::{Touch, sectors_where};

const BUCKETS: usize = 1024;
/// A request with more lines than this, in no order, is scattered.
const FEW_LINES: usize = 16;

/// One request's lines, and what else follows from its lanes' addresses.
#[derive(Clone, Default)]
pub struct Footprint {
    pub touches: Vec<Touch>,
    pub useful_bytes: u64,
    /// Over the banks of L1 or shared memory.
    pub passes: u64,
    pub scattered: bool,
}

impl Footprint {
    /// Adds the bytes from `start` up to `end`, which share no line with those before.
    pub fn add_range(&mut self, start: u64, end: u64) {
        self.useful_bytes += end - start;
        for line in start / 128..end.div_ceil(128) {
            let (from, to) = (start.saturating_sub(line * 128) as u32, (end - line * 128).min(128) as u32);
            let mut touch = Touch { line: line as Line, sectors: WHOLE_LINE, whole: WHOLE_LINE, bytes: [u32::MAX; 4] };
            if to - from < 128 {
                let below = |bound: u32, sector: u32| ((1u64 << bound.saturating_sub(32 * sector).min(32)) - 1) as u32;
                touch.bytes = [0, 1, 2, 3].map(|sector| below(to, sector) & !below(from, sector));
                touch.sectors = sectors_where(&touch.bytes, |bytes| bytes != 0);
                touch.whole = sectors_where(&touch.bytes, |bytes| bytes == u32::MAX);
            }
            self.touches.push(touch);
        }
    }

    pub fn clear(&mut self) {
        self.touches.clear();
        (self.useful_bytes, self.passes, self.scattered) = (0, 0, false);
    }
}

/// Finds the lanes that share a line.
pub struct Coalescer {
    /// By a line's hash, the latest touch that may be on it. Touches are numbered on from request to request.
    latest: [u32; BUCKETS],
    first_number: u32,
}

impl Coalescer {
    pub fn new() -> Self {
        Self { latest: [0; BUCKETS], first_number: 0 }
    }

    /// Makes the footprint of `bytes` at each lane's offset from `start`.
    #[inline(never)]
    pub fn coalesce(&mut self, into: &mut Footprint, start: i64, offsets: &Lanes, lanes: Mask, bytes: u8, store: bool) {
        let touches = &mut into.touches;
        touches.clear();
        lanes_of(lanes).for_each(|lane| self.add(touches, start.wrapping_add(offsets[lane]), bytes, store));
        self.finish(touches);
        let steps = || touches.windows(2).map(|pair| pair[1].line.wrapping_sub(pair[0].line) as i32);
        into.scattered = touches.len() > FEW_LINES && steps().any(|step| step < 0) && steps().any(|step| step > 0);
        into.useful_bytes = u64::from(lanes.count_ones()) * u64::from(bytes);
        into.passes = bank_passes(offsets, lanes, bytes, touches.len() == lanes.count_ones() as usize);
    }

    /// Adds one lane's bytes, which lie within a sector.
    #[inline(always)]
    pub fn add(&mut self, touches: &mut Vec<Touch>, address: i64, bytes: u8, store: bool) {
        let sector = (address >> 5 & 3) as usize;
        let touch = self.touch_on(touches, (address >> 7) as Line);
        touch.sectors |= 1 << sector;
        if store {
            touch.bytes[sector] |= (((1u64 << bytes) - 1) << (address & 31)) as u32;
            touch.whole |= u8::from(touch.bytes[sector] == u32::MAX) << sector;
        }
    }

    /// Ends a request.
    #[inline(always)]
    pub fn finish(&mut self, touches: &[Touch]) {
        self.first_number = self.first_number.wrapping_add(touches.len() as u32);
    }

    /// Adds an empty one if there is none yet.
    #[inline(always)]
    fn touch_on<'a>(&mut self, touches: &'a mut Vec<Touch>, line: Line) -> &'a mut Touch {
        let latest = &mut self.latest[(line.wrapping_mul(0x9e37_79b9) >> 22) as usize % BUCKETS];
        let index = latest.wrapping_sub(self.first_number) as usize;
        let known = match touches.get(index) {
            Some(earlier) if earlier.line == line => Some(index),
            Some(_) => touches.iter().position(|other| other.line == line),
            None => None,
        };
        let index = known.unwrap_or_else(|| {
            touches.push(Touch { line, ..Touch::default() });
            touches.len() - 1
        });
        *latest = self.first_number.wrapping_add(index as u32);
        &mut touches[index]
    }
}

/// How many passes the 32 banks need. `distinct` promises that no two lanes share a word.
///
/// Wide accesses go in groups of lanes that fill the banks once, or twice as many where neighbours share an address.
pub fn bank_passes(addresses: &Lanes, active: Mask, bytes: u8, distinct: bool) -> u64 {
    let shares_with = |partner: usize| {
        lanes_of(active).all(|lane| active >> (lane ^ partner) & 1 == 0 || addresses[lane] == addresses[lane ^ partner])
    };
    let paired = bytes > 4 && (shares_with(1) || shares_with(2));
    let width = (128 << u32::from(paired)) / u32::from(bytes.max(4));
    let group = |first: u32| active & ((u64::MAX >> (64 - width)) << first) as Mask;
    (0..32).step_by(width as usize).map(|first| most_in_one_bank(addresses, group(first), distinct)).sum()
}

fn most_in_one_bank(addresses: &Lanes, lanes: Mask, distinct: bool) -> u64 {
    let (mut in_bank, mut counts, mut latest) = ([0 as Mask; 32], [0u8; 32], None);
    for lane in lanes_of(lanes) {
        let (word, bank) = (addresses[lane] >> 2, (addresses[lane] >> 2 & 31) as usize);
        if distinct {
            counts[bank] += 1;
        } else if latest.replace(word) != Some(word)
            && lanes_of(in_bank[bank]).all(|other| addresses[other] >> 2 != word)
        {
            in_bank[bank] |= 1 << lane;
            counts[bank] += 1;
        }
    }
    counts.into_iter().max().unwrap_or(0).into()
}

/// The most lanes that share one address.
pub fn most_repeats(addresses: &Lanes, active: Mask) -> u64 {
    let repeats =
        |lane: usize| lanes_of(active >> lane << lane).filter(|&other| addresses[other] == addresses[lane]).count();
    lanes_of(active).map(repeats).max().unwrap_or(1) as u64
}
