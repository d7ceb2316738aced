//! Footprints that have been worked out before. Most requests are an earlier one, moved by whole lines.

use super::Times;
use super::footprint::{Coalescer, Footprint};
use crate::exec::code::Site;
use crate::exec::values::{Frame, Mask, Reg, Value, lanes_of};
use crate::hint::Operation;
use crate::memory::cache::Line;
use crate::memory::link::Time;
use crate::report::AccessKind;

const SLOTS: usize = 2048;

/// All that decides a footprint, packed so that it compares quickly.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Key {
    scale: i64,
    rest: u64,
}

impl Key {
    /// A product's top bits depend on all of its factors' bits.
    #[inline(always)]
    fn slot(self) -> u16 {
        let mix = |bits: u64| bits.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mix(mix(self.scale as u64) ^ self.rest ^ self.rest >> 29) >> (64 - SLOTS.ilog2())) as u16
    }
}

/// One site's way to its footprints.
#[derive(Clone, Copy)]
pub struct Finder {
    /// The site's part of a key's `rest`.
    form: u64,
    /// Where it found the last one.
    slot: u16,
}

impl Finder {
    pub fn new(site: &Site) -> Self {
        let [is_store, is_copy] =
            [site.kind == AccessKind::Store, site.operation == Operation::AsyncCopy].map(u64::from);
        Self { form: u64::from(site.bytes) << 57 | is_store << 56 | is_copy << 55, slot: 0 }
    }

    #[inline(always)]
    fn key(self, site: &Site, index: Value, lanes: Mask) -> Key {
        let byte_in_line = site.address(index.base) as u64 % 128;
        Key {
            scale: site.scale,
            rest: self.form | byte_in_line << 48 | (index.shape.number() as u64) << 32 | u64::from(lanes),
        }
    }
}

#[derive(Clone, Default)]
pub struct Known {
    key: Key,
    pub footprint: Footprint,
    /// How long it holds L1.
    pub held: Time,
    /// The line of the first lane's address, as the touches stand.
    origin: Line,
    /// From the first lane's address to the first byte of any active lane.
    low: i64,
    /// From there to past the last. It fits nowhere if a lane is misaligned.
    span: u64,
}

impl Known {
    /// Whether all lanes are aligned and lie within so many bytes, if the first lane is at `offset`.
    #[inline(always)]
    pub fn fits(&self, offset: i64, bytes: u64) -> bool {
        bytes.checked_sub(self.span).is_some_and(|room| offset.wrapping_add(self.low) as u64 <= room)
    }

    #[inline(always)]
    pub fn move_to(&mut self, address: i64) {
        let line = (address >> 7) as Line;
        let distance = line.wrapping_sub(std::mem::replace(&mut self.origin, line));
        // Most have one line, for which an unrolled loop is slow.
        match &mut self.footprint.touches[..] {
            [only] => only.line = only.line.wrapping_add(distance),
            all => all.iter_mut().for_each(|touch| touch.line = touch.line.wrapping_add(distance)),
        }
    }

    fn work_out(&mut self, key: Key, coalescer: &mut Coalescer, site: &Site, frame: &Frame, index: Reg) {
        let (first, lanes, bytes) = (frame.get(index).base, key.rest as Mask, i64::from(site.bytes));
        let offsets = frame.lanes(index).map(|lane| lane.wrapping_sub(first).wrapping_mul(site.scale));
        let in_line = offsets.map(|offset| offset.wrapping_add(site.address(first) & 127));
        coalescer.coalesce(&mut self.footprint, 0, &in_line, lanes, site.bytes, site.kind == AccessKind::Store);
        let active = || lanes_of(lanes).map(|lane| offsets[lane]);
        let (low, high) = (active().min().unwrap_or(0), active().max().unwrap_or(0));
        let is_aligned = lanes != 0 && lanes_of(lanes).all(|lane| in_line[lane] & (bytes - 1) == 0);
        self.span = if is_aligned { high.abs_diff(low).saturating_add(bytes as u64) } else { u64::MAX };
        (self.key, self.origin, self.low) = (key, 0, low);
    }
}

pub struct KnownFootprints {
    slots: Box<[Known; SLOTS]>,
    coalescer: Coalescer,
    times: Times,
}

impl KnownFootprints {
    pub fn new(times: Times) -> Self {
        let slots = vec![Known::default(); SLOTS].try_into().unwrap_or_else(|_| unreachable!());
        Self { slots, coalescer: Coalescer::new(), times }
    }

    /// For an index that has a shape.
    #[inline(always)]
    pub fn find(&mut self, finder: &mut Finder, site: &Site, frame: &Frame, index: Reg, lanes: Mask) -> &mut Known {
        let (key, mut slot) = (finder.key(site, frame.get(index), lanes), usize::from(finder.slot) % SLOTS);
        if self.slots[slot].key != key {
            finder.slot = key.slot();
            slot = usize::from(finder.slot) % SLOTS;
            if self.slots[slot].key != key {
                self.work_out(slot, key, site, frame, index);
            }
        }
        &mut self.slots[slot]
    }

    #[cold]
    fn work_out(&mut self, slot: usize, key: Key, site: &Site, frame: &Frame, index: Reg) {
        let known = &mut self.slots[slot];
        known.work_out(key, &mut self.coalescer, site, frame, index);
        known.held = self.times.in_l1(site, &known.footprint);
    }
}
