//! Footprints that have been worked out before. Most requests are an earlier one, moved by whole lines.

use super::Access;
use super::footprint::{Coalescer, Footprint};
use crate::exec::code::Site;
use crate::exec::values::{Frame, Mask, Reg, Value, lanes_of};
use crate::hint::Operation;
use crate::memory::Touch;
use crate::memory::cache::Line;
use crate::report::AccessKind;
use std::num::NonZero;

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
            rest: self.form | byte_in_line << 48 | (index.shape().number() as u64) << 32 | u64::from(lanes),
        }
    }
}

#[derive(Clone, Default)]
pub struct Known {
    key: Key,
    pub footprint: Footprint,
    /// If it reads nothing but up to a quad of whole lines, from the first lane's address on.
    pub whole_lines: Option<NonZero<u32>>,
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

    #[cold]
    fn work_out(&mut self, key: Key, coalescer: &mut Coalescer, frame: &Frame, site: &Site, index: Reg) {
        let (first, lanes, bytes) = (frame.get(index).base, key.rest as Mask, i64::from(site.bytes));
        let offsets = frame.lanes(index).map(|lane| lane.wrapping_sub(first).wrapping_mul(site.scale));
        let in_line = offsets.map(|offset| offset.wrapping_add(site.address(first) & 127));
        coalescer.coalesce(&mut self.footprint, site, 0, &in_line, lanes);
        let active = || lanes_of(lanes).map(|lane| offsets[lane]);
        let (low, high) = (active().min().unwrap_or(0), active().max().unwrap_or(0));
        let is_aligned = lanes != 0 && lanes_of(lanes).all(|lane| in_line[lane] & (bytes - 1) == 0);
        self.span = if is_aligned { high.abs_diff(low).saturating_add(bytes as u64) } else { u64::MAX };
        (self.key, self.origin, self.low) = (key, 0, low);
        let touches = &self.footprint.touches;
        let is_whole =
            in_line[0] == 0 && site.operation != Operation::AsyncCopy && Touch::whole_lines(0).starts_with(touches);
        self.whole_lines = NonZero::new(touches.len() as u32).filter(|_| is_whole);
    }
}

pub struct KnownFootprints(Box<[Known; SLOTS]>);

impl KnownFootprints {
    pub fn new() -> Self {
        Self(vec![Known::default(); SLOTS].try_into().unwrap_or_else(|_| unreachable!()))
    }

    /// For an index that has a shape.
    #[inline(always)]
    pub(super) fn find(
        &mut self,
        finder: &mut Finder,
        coalescer: &mut Coalescer,
        frame: &Frame,
        access: Access,
    ) -> &mut Known {
        let Access { site, index, lanes } = access;
        let key = finder.key(site, frame.get(index), lanes);
        let last = usize::from(finder.slot) % SLOTS;
        if self.0[last].key == key {
            return &mut self.0[last];
        }
        finder.slot = key.slot();
        let known = &mut self.0[usize::from(finder.slot) % SLOTS];
        if known.key != key {
            known.work_out(key, coalescer, frame, site, index);
        }
        known
    }
}
