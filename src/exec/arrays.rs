//! Arrays declared in a kernel: their cost in shared memory, and the integers in those that feed an address.

use super::code::ArrayLayout;
use super::frame::{Lanes, Mask, lanes_of};
use super::warp::Warp;
use super::{Fault, Machine, World};
use crate::ir::Space;
use crate::memory::link::Time;
use crate::report::AccessKind;

/// The most that all resident threads' tracked arrays may hold together.
pub const MOST_TRACKED_BYTES: u64 = 128 << 20;

/// Set beside a byte whose value is computed.
const KNOWN: u16 = 0x100;

pub struct Arrays {
    layouts: Vec<ArrayLayout>,
    /// For each array, empty unless it is tracked: every block's copy, or every thread's.
    contents: Vec<Vec<u16>>,
    any_private: bool,
}

impl Arrays {
    pub fn new(layouts: &[ArrayLayout], blocks: usize, warps: usize) -> Option<Self> {
        let size = |layout: &ArrayLayout| {
            let copies = if layout.space == Space::Shared { blocks } else { warps * 32 };
            u64::from(layout.tracked) * layout.bytes * copies as u64
        };
        (layouts.iter().map(size).sum::<u64>() <= MOST_TRACKED_BYTES).then(|| Self {
            layouts: layouts.to_vec(),
            contents: layouts.iter().map(|layout| vec![0; size(layout) as usize]).collect(),
            any_private: layouts.iter().any(|layout| layout.tracked && layout.space != Space::Shared),
        })
    }

    /// One lane's view of an array.
    fn of_lane(&mut self, array: usize, warp: &Warp, lane: usize) -> &mut [u16] {
        let layout = self.layouts[array];
        let copy = if layout.space == Space::Shared { warp.block as usize } else { warp.id as usize * 32 + lane };
        let bytes = if layout.tracked { layout.bytes as usize } else { 0 };
        &mut self.contents[array][copy * bytes..][..bytes]
    }

    /// Makes the active lanes' view of an array unknown.
    pub fn forget(&mut self, array: usize, warp: &Warp) {
        let views = if self.layouts[array].space == Space::Shared { 1 } else { warp.active };
        lanes_of(views).for_each(|lane| self.of_lane(array, warp, lane).fill(0));
    }

    /// Clears what the last warp in this place left, and the last block if the warp is a block's first.
    #[inline(always)]
    pub fn start(&mut self, warp: &Warp) {
        if self.any_private || (warp.number == 0 && !self.layouts.is_empty()) {
            for array in 0..self.layouts.len() {
                if warp.number == 0 || self.layouts[array].space != Space::Shared {
                    self.forget(array, warp);
                }
            }
        }
    }
}

impl Machine {
    #[inline(never)]
    pub(super) fn access_array(
        &mut self,
        world: &mut World,
        warp: &mut Warp,
        number: usize,
        array: usize,
        now: Time,
    ) -> Result<(), Fault> {
        let (layout, site) = (self.code.arrays[array], &self.code.sites[number]);
        let (index, kind, bytes, weight) = (self.frame.get(site.index), site.kind, site.bytes, site.weight);
        let known = warp.active & !index.unknown;
        if layout.space == Space::Local && known != warp.active {
            return Err(self.unknown_address(site.span, index.cause));
        }
        // The usual access to shared memory is settled by its two ends.
        let ends =
            self.frame.range(index).filter(|_| !index.spread && !layout.tracked && layout.space == Space::Shared);
        let within = |index: i64| (index.wrapping_mul(site.scale).wrapping_add(site.offset) as u64) < layout.bytes;
        if !ends.is_some_and(|(least, greatest)| within(least) && within(greatest)) {
            let offsets = self.addresses(number);
            let outside = |&lane: &usize| (offsets[lane] as u64).saturating_add(bytes.into()) > layout.bytes;
            if let Some(lane) = lanes_of(known).find(outside) {
                let name = &self.program.kernels[self.launch.kernel].arrays[array].name;
                let (index, length) = (offsets[lane].div_euclid(bytes.into()), layout.bytes / u64::from(bytes));
                return Err(self.out_of_range(warp, self.code.sites[number].span, lane, name, index, length));
            }
            self.move_values(warp, number, array, &offsets, known);
            if layout.space == Space::Local {
                self.access_local(world, warp, number, layout.first_word, &offsets, now);
            }
        }
        if layout.space == Space::Shared && !self.scouting {
            let passes = self.bank_passes(number, warp.active).saturating_mul(weight).min(1 << 32);
            let atomic = 1 + u64::from(kind == AccessKind::Atomic);
            let done = world.memory.occupy_l1(warp.sm.into(), now, passes * atomic * self.costs.l1_pass);
            // A store waits for the loads before it, whose values it is likely to need.
            warp.time = done.max(warp.time).max(if kind == AccessKind::Load { 0 } else { warp.shared });
            warp.shared = warp.time + self.costs.shared_latency;
        }
        if kind == AccessKind::Atomic || (kind == AccessKind::Load && !layout.tracked) {
            self.load_unknown(number);
        }
        Ok(())
    }

    /// Loads or stores a tracked array's integers. Only the lanes in `known` have an address.
    fn move_values(&mut self, warp: &Warp, number: usize, array: usize, offsets: &Lanes, known: Mask) {
        let site = &self.code.sites[number];
        if !self.code.arrays[array].tracked {
            return;
        }
        if site.kind != AccessKind::Load {
            if known != warp.active {
                return self.arrays.forget(array, warp);
            }
            for lane in lanes_of(known) {
                self.arrays.of_lane(array, warp, lane)[offsets[lane] as usize..][..site.bytes.into()].fill(0);
            }
        }
        for field in &site.fields {
            let stored = self.frame.get(field.reg).unknown;
            let (mut values, mut unknown) = (*self.frame.spread(field.reg), Mask::MAX);
            for (lane, int) in lanes_of(known).filter_map(|lane| Some((lane, field.int?))) {
                let start = offsets[lane] as usize + usize::from(field.offset);
                let cells = self.arrays.of_lane(array, warp, lane)[start..].iter_mut().take(usize::from(int.bits / 8));
                if site.kind == AccessKind::Load {
                    let (value, all) = cells
                        .rev()
                        .fold((0, KNOWN), |(value, all), cell| (value << 8 | i64::from(*cell as u8), all & *cell));
                    values[lane] = int.wrap(value);
                    unknown &= !(Mask::from(all == KNOWN) << lane);
                } else if stored >> lane & 1 == 0 {
                    cells.zip(values[lane].to_le_bytes()).for_each(|(cell, byte)| *cell = KNOWN | u16::from(byte));
                }
            }
            if site.kind == AccessKind::Load {
                self.frame.set_lanes(field.reg, values, unknown, site.cause);
            }
        }
    }
}
