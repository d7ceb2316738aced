//! Coalescing: from the bytes that a warp's lanes touch to a list of lines and sectors.

use crate::exec::code::Site;
use crate::exec::values::{Lanes, Mask, lanes_of};
use crate::hint::Operation;
use crate::memory::cache::{Line, WHOLE_LINE};
use crate::memory::link::Time;
use crate::memory::{Touch, sectors_where};
use crate::report::AccessKind;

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
    /// How long it holds L1.
    pub held: Time,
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

/// How long L1 is held: by any request, for each pass over its banks, and for each line's tag.
#[derive(Clone, Copy)]
pub struct L1Costs {
    pub request: Time,
    pub pass: Time,
    pub tag: Time,
}

impl L1Costs {
    fn of(self, passes: u64, lines: usize) -> Time {
        (passes * self.pass).max(lines as u64 * self.tag).max(self.request)
    }
}

/// Finds the lanes that share a line.
pub struct Coalescer {
    pub costs: L1Costs,
    /// By a line's hash, the latest touch that may be on it. Touches are numbered on from request to request.
    latest: [u32; BUCKETS],
    first_number: u32,
}

impl Coalescer {
    pub fn new(costs: L1Costs) -> Self {
        Self { costs, latest: [0; BUCKETS], first_number: 0 }
    }

    /// Makes the footprint of an access at each lane's offset from `start`.
    #[inline(never)]
    pub fn coalesce(&mut self, into: &mut Footprint, site: &Site, start: i64, offsets: &Lanes, lanes: Mask) {
        let (touches, bytes) = (&mut into.touches, site.bytes);
        let addresses = lanes_of(lanes).map(|lane| start.wrapping_add(offsets[lane]));
        self.gather(touches, offsets.len(), addresses, bytes, site.kind == AccessKind::Store);
        let steps = || touches.windows(2).map(|pair| pair[1].line.wrapping_sub(pair[0].line) as i32);
        into.scattered = touches.len() > FEW_LINES && steps().any(|step| step < 0) && steps().any(|step| step > 0);
        into.useful_bytes = u64::from(lanes.count_ones()) * u64::from(bytes);
        into.passes = bank_passes(offsets, lanes, bytes, touches.len() == lanes.count_ones() as usize);
        // Measured: data on its way to shared memory takes no pass over the banks from other accesses.
        into.held = self.costs.of(if site.operation == Operation::AsyncCopy { 0 } else { into.passes }, touches.len());
    }

    /// The same in local memory, which interleaves the lanes word by word, so that one index across a warp is one line.
    #[inline(never)]
    pub fn interleave(&mut self, into: &mut Footprint, site: &Site, start: i64, offsets: &Lanes, lanes: Mask) {
        let (bytes, passes) = (site.bytes, u64::from(site.bytes.div_ceil(4)));
        let addresses = lanes_of(lanes).flat_map(|lane| {
            let (offset, in_line) = (offsets[lane], lane as i64 * 4 + offsets[lane] % 4);
            (offset / 4..(offset + i64::from(bytes) + 3) / 4).map(move |word| start + word * 128 + in_line)
        });
        self.gather(&mut into.touches, offsets.len() * (passes as usize + 1), addresses, bytes.min(4), true);
        (into.useful_bytes, into.scattered) = (u64::from(lanes.count_ones()) * u64::from(bytes), false);
        (into.passes, into.held) = (passes, self.costs.of(passes, into.touches.len()));
    }

    /// Makes the touches of `bytes` at each of at `most` so many addresses. None may cross a sector's end.
    #[inline(always)]
    fn gather(
        &mut self,
        into: &mut Vec<Touch>,
        most: usize,
        addresses: impl Iterator<Item = i64>,
        bytes: u8,
        store: bool,
    ) {
        into.resize(most, Touch::default());
        let (touches, first_number, mut count) = (&mut into[..most], self.first_number, 0);
        for address in addresses {
            let (line, sector) = ((address >> 7) as Line, (address >> 5 & 3) as usize);
            let latest = &mut self.latest[(line.wrapping_mul(0x9e37_79b9) >> 22) as usize % BUCKETS];
            let mut index = latest.wrapping_sub(first_number) as usize;
            if index < count && touches[index].line != line {
                index = touches.iter().take(count).position(|other| other.line == line).unwrap_or(count);
            }
            if index >= count {
                (index, count) = (count, count + 1);
                touches[index] = Touch { line, sectors: 1 << sector, ..Touch::default() };
            } else {
                touches[index].sectors |= 1 << sector;
            }
            *latest = first_number.wrapping_add(index as u32);
            if store {
                let touch = &mut touches[index];
                touch.bytes[sector] |= (((1u64 << bytes) - 1) << (address & 31)) as u32;
                touch.whole |= u8::from(touch.bytes[sector] == u32::MAX) << sector;
            }
        }
        into.truncate(count);
        self.first_number = first_number.wrapping_add(count as u32);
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
    let groups = addresses.chunks(width as usize).zip((0..32).step_by(width as usize));
    groups.map(|(group, first)| most_in_one_bank(group, active >> first, distinct)).sum()
}

/// The lanes count from the first address.
fn most_in_one_bank(addresses: &[i64], lanes: Mask, distinct: bool) -> u64 {
    let (lanes, mut counts) = (lanes & Mask::MAX >> (32 - addresses.len()), [0u8; 32]);
    let bank_of = |address: i64| (address >> 2 & 31) as usize;
    if distinct && lanes.trailing_ones() as usize == addresses.len() {
        addresses.iter().for_each(|&address| counts[bank_of(address)] += 1);
    } else {
        let (mut in_bank, mut latest) = ([0 as Mask; 32], None);
        for lane in lanes_of(lanes) {
            let (word, bank) = (addresses[lane] >> 2, bank_of(addresses[lane]));
            let is_new = || lanes_of(in_bank[bank]).all(|other| addresses[other] >> 2 != word);
            if distinct || latest.replace(word) != Some(word) && is_new() {
                in_bank[bank] |= 1 << lane;
                counts[bank] += 1;
            }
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
