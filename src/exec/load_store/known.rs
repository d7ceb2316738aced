//! Footprints that have been worked out before. Most requests are an earlier one, moved by whole lines.

use super::footprint::{Coalescer, Footprint};
use crate::exec::code::Site;
use crate::exec::values::{Frame, Mask, Reg, ShapeId, lanes_of};
use crate::memory::cache::Line;
use crate::report::AccessKind;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

const SLOTS: usize = 2048;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Key {
    scale: i64,
    lanes: Mask,
    shape: ShapeId,
    /// The first lane's byte in its line.
    phase: u8,
    bytes: u8,
    store: bool,
}

#[derive(Clone, Default)]
pub struct Known {
    key: Key,
    pub footprint: Footprint,
    /// The line of the first lane's address, as the touches stand.
    origin: Line,
    /// From the first lane's address to the first byte of any active lane, and past the last.
    low: i64,
    high: i64,
    aligned: bool,
}

impl Known {
    /// Whether all lanes are aligned and lie within so many bytes, if the first lane is at `offset`.
    #[inline(always)]
    pub fn fits(&self, offset: i64, bytes: u64) -> bool {
        let (first, end) = (offset.wrapping_add(self.low), offset.wrapping_add(self.high));
        self.aligned && 0 <= first && first < end && end as u64 <= bytes
    }

    #[inline(always)]
    pub fn move_to(&mut self, address: i64) {
        let line = (address >> 7) as Line;
        let distance = line.wrapping_sub(std::mem::replace(&mut self.origin, line));
        self.footprint.touches.iter_mut().for_each(|touch| touch.line = touch.line.wrapping_add(distance));
    }
}

#[derive(Default)]
pub struct KnownFootprints {
    slots: Vec<Known>,
}

impl KnownFootprints {
    /// For an index that has a shape. `slot` is where the site found its last one.
    #[inline(always)]
    pub fn find(
        &mut self,
        slot: &mut u16,
        coalescer: &mut Coalescer,
        site: &Site,
        frame: &Frame,
        index: Reg,
        lanes: Mask,
    ) -> &mut Known {
        let value = frame.get(index);
        let (phase, store) = (site.address(value.base) as u8 % 128, site.kind == AccessKind::Store);
        let key = Key { scale: site.scale, lanes, shape: value.shape, phase, bytes: site.bytes, store };
        if self.slots.get(usize::from(*slot)).is_none_or(|known| known.key != key) {
            *slot = self.look_up(key, coalescer, frame, index);
        }
        &mut self.slots[usize::from(*slot)]
    }

    #[inline(never)]
    fn look_up(&mut self, key: Key, coalescer: &mut Coalescer, frame: &Frame, index: Reg) -> u16 {
        self.slots.resize(SLOTS, Known::default());
        let slot = FxBuildHasher.hash_one(key) as usize % SLOTS;
        let known = &mut self.slots[slot];
        if known.key != key {
            let (first, phase) = (frame.get(index).base, i64::from(key.phase));
            let offsets = frame.lanes(index).map(|lane| lane.wrapping_sub(first).wrapping_mul(key.scale));
            let in_line = offsets.map(|offset| offset.wrapping_add(phase));
            coalescer.coalesce(&mut known.footprint, 0, &in_line, key.lanes, key.bytes, key.store);
            known.low = lanes_of(key.lanes).map(|lane| offsets[lane]).min().unwrap_or(0);
            known.high =
                lanes_of(key.lanes).map(|lane| offsets[lane].saturating_add(key.bytes.into())).max().unwrap_or(0);
            known.aligned = lanes_of(key.lanes).all(|lane| in_line[lane] & i64::from(key.bytes - 1) == 0);
            (known.key, known.origin) = (key, 0);
        }
        slot as u16
    }
}
