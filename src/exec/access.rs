//! One warp's access to global or local memory: find its buffer, coalesce it, and send it to the caches.

use super::code::Site;
use super::footprint::{bank_passes, most_repeats};
use super::frame::{Lanes, Mask, lanes_of};
use super::target::{Shape, Target, buffer_of};
use super::warp::Warp;
use super::{Fault, LOCAL_OWNER, Machine, World};
use crate::memory::link::{CYCLE, Time};
use crate::memory::tally::Count;
use crate::report::AccessKind;
use crate::report::ledger::Sample;

/// What a site's last run found, as the next one is likely to find the same.
#[derive(Clone, Copy)]
pub struct Memo {
    pub target: usize,
    /// The lanes' steps and mask, and the passes over the banks that these took.
    shape: (i64, i64, Mask),
    passes: u64,
}

impl Memo {
    pub const NONE: Self = Self { target: usize::MAX, shape: (0, 0, 0), passes: 0 };
}

impl Machine {
    #[inline(always)]
    pub(super) fn access(&mut self, world: &mut World, warp: &mut Warp, number: usize, now: Time) -> Result<(), Fault> {
        let site = &self.code.sites[number];
        if let Some(array) = site.array {
            return self.access_array(world, warp, number, array, now);
        }
        let index = self.frame.get(site.index);
        if index.unknown & warp.active != 0 {
            return Err(self.unknown_address(site.span, index.cause));
        }
        let target = self.memos[number].target;
        let moved = |last: &mut Target| last.move_touches(index, site.scale, warp.active);
        if index.spread
            || !(self.targets.get_mut(target).is_some_and(moved) || self.coalesce_rows(number, target, warp.active))
        {
            return self.access_by_lane(world, warp, number, now);
        }
        self.send(world, warp, target, now);
        self.load_values(world, warp, number, target, warp.active)
    }

    /// Succeeds if each row of lanes covers one run of bytes in the buffer that the site reached last.
    #[inline(never)]
    fn coalesce_rows(&mut self, site: usize, number: usize, active: Mask) -> bool {
        let (site, Some(target)) = (&self.code.sites[site], self.targets.get(number)) else { return false };
        let index = self.frame.get(site.index);
        let (bytes, store) = (u64::from(site.bytes), site.kind == AccessKind::Store);
        let (step, row_step) = (index.step.wrapping_mul(site.scale), index.row_step.wrapping_mul(site.scale));
        let mut row_start = index.base.wrapping_mul(site.scale).wrapping_add(site.offset).wrapping_sub(target.pointer);
        // A load's lanes may leave gaps, as long as they skip no sector.
        if step.unsigned_abs() > if store { bytes } else { 32 }
            || (row_start | step | row_step) as u64 & (bytes - 1) != 0
        {
            return false;
        }
        self.footprint.clear();
        let width = 1 << self.frame.row_bits;
        let mut rows = u64::from(active);
        while rows != 0 {
            let row = rows & ((1 << width) - 1);
            if row != 0 {
                let (first, last) = (row.trailing_zeros(), row.ilog2());
                let [a, b] = [first, last].map(|lane| row_start.wrapping_add(step * i64::from(lane)) as u64);
                if row >> first != (2 << (last - first)) - 1 || a.max(b).saturating_add(bytes) > target.bytes {
                    return false;
                }
                self.footprint.add_range(target.start + a.min(b), target.start + a.max(b) + bytes, store, width < 32);
            }
            (rows, row_start) = (rows >> width, row_start.wrapping_add(row_step));
        }
        self.adopt_footprint(number, active);
        true
    }

    /// Each lane's address, or its offset in an array.
    pub(super) fn addresses(&mut self, number: usize) -> Lanes {
        let site = &self.code.sites[number];
        let mut addresses = *self.frame.spread(site.index);
        addresses.iter_mut().for_each(|lane| *lane = lane.wrapping_mul(site.scale).wrapping_add(site.offset));
        addresses
    }

    #[inline(never)]
    fn access_by_lane(&mut self, world: &mut World, warp: &mut Warp, site: usize, now: Time) -> Result<(), Fault> {
        let addresses = self.addresses(site);
        let Site { span, bytes, kind, .. } = self.code.sites[site];
        let mut remaining = warp.active;
        // Lanes nearly always share a buffer, so this runs once.
        while remaining != 0 {
            let first = remaining.trailing_zeros() as usize;
            let number =
                self.target_at(world, site, addresses[first]).ok_or_else(|| self.wild_pointer(warp, span, first))?;
            let (target, mut lanes) = (&self.targets[number], remaining);
            let (offsets, last) =
                (addresses.map(|address| address.wrapping_sub(target.pointer)), target.bytes as i64 - i64::from(bytes));
            let strays = |offset: i64| (offset | last.wrapping_sub(offset)) & i64::MIN | offset & i64::from(bytes - 1);
            let mut inside = remaining;
            if offsets.iter().fold(0, |any, &offset| any | strays(offset)) != 0 {
                for lane in lanes_of(remaining).filter(|&lane| strays(offsets[lane]) != 0) {
                    inside &= !(1 << lane);
                    if buffer_of(addresses[lane]) != buffer_of(target.pointer) {
                        lanes &= !(1 << lane);
                    } else if kind != AccessKind::Prefetch {
                        return Err(self.bad_offset(warp, number, lane, offsets[lane], bytes));
                    }
                }
            }
            self.footprint.set_lanes(target.start, &offsets, inside, bytes, kind == AccessKind::Store);
            if remaining != warp.active && !self.scouting {
                // Still one instruction.
                self.targets[number].request.tally[Count::Repeats] += 1;
            }
            self.adopt_footprint(number, lanes);
            self.send(world, warp, number, now);
            self.load_values(world, warp, site, number, lanes)?;
            remaining &= !lanes;
        }
        Ok(())
    }

    pub(super) fn bad_offset(&self, warp: &Warp, target: usize, lane: usize, offset: i64, bytes: u8) -> Fault {
        let target = &self.targets[target];
        let (span, buffer) =
            (self.code.sites[target.site].span, &self.program.buffers[usize::from(target.request.owner)]);
        if (offset as u64).saturating_add(bytes.into()) <= target.bytes {
            return self.misaligned(warp, span, lane, offset, bytes);
        }
        let index = offset.div_euclid(buffer.element_bytes.into());
        self.out_of_range(
            warp,
            span,
            lane,
            &buffer.name,
            if index < 0 { index } else { index.max(buffer.length as i64) },
            buffer.length,
        )
    }

    /// Local memory interleaves the lanes word by word, so that one index across a warp is one line.
    pub(super) fn access_local(
        &mut self,
        world: &mut World,
        warp: &mut Warp,
        number: usize,
        first_word: u64,
        offsets: &Lanes,
        now: Time,
    ) {
        let (target, bytes) = (self.target(world, number, LOCAL_OWNER), self.code.sites[number].bytes);
        let places = (self.blocks.len() - 1).div_ceil(self.issue_slots.len());
        let per_sm = places as u64 * u64::from(self.occupancy.warps_per_block);
        let in_sm =
            u64::from(self.blocks[warp.block as usize].slot * self.occupancy.warps_per_block) + u64::from(warp.number);
        let start = self.targets[target].start
            + ((u64::from(warp.sm) * per_sm + in_sm) * self.code.local_words + first_word) * 128;
        self.footprint.clear();
        for lane in lanes_of(warp.active) {
            let offset = offsets[lane] as u64;
            for word in offset / 4..(offset + u64::from(bytes)).div_ceil(4) {
                self.footprint.add_lane(start + word * 128 + lane as u64 * 4 + offset % 4, bytes.min(4), true);
            }
        }
        self.adopt_footprint(target, warp.active);
        self.send(world, warp, target, now);
    }

    /// How many passes a site's lanes need through the banks of L1 or shared memory.
    #[inline(always)]
    pub(super) fn bank_passes(&mut self, number: usize, active: Mask) -> u64 {
        let index = self.frame.get(self.code.sites[number].index);
        let shape = (index.step, index.row_step, active);
        if index.spread || self.memos[number].shape != shape {
            let passes = bank_passes(&self.addresses(number), active);
            self.memos[number] =
                Memo { shape: if index.spread { Memo::NONE.shape } else { shape }, passes, ..self.memos[number] };
        }
        self.memos[number].passes
    }

    /// Makes the footprint that some lanes left a target's next request.
    #[inline(always)]
    fn adopt_footprint(&mut self, number: usize, lanes: Mask) {
        let (target, lines) = (&mut self.targets[number], self.footprint.touches.len() as u64);
        self.footprint.hand_over(&mut target.touches);
        target.shape.movable = false;
        if self.scouting {
            return;
        }
        let (site, Site { index, bytes, kind, .. }) = (target.site, &self.code.sites[target.site]);
        let (index, useful_bytes) = (self.frame.get(*index), u64::from(lanes.count_ones() * u32::from(*bytes)));
        // A prefetch leaves out the lanes that are outside the buffer.
        let movable = !index.spread && *kind != AccessKind::Prefetch;
        target.request.scattered = index.spread && lines > 16;
        if target.sample.as_ref().is_none_or(|sample| sample.active < lanes) {
            self.sample(number, lanes);
        }
        // Scattered lanes are bound by their tags rather than their banks.
        let passes = if index.spread { (useful_bytes / 128).min(lines) } else { self.bank_passes(site, lanes) };
        let held = (passes * self.costs.l1_pass).max(lines * self.costs.l1_tag).max(self.costs.l1_request);
        self.targets[number].shape = Shape { index, lanes, movable, useful_bytes, held };
    }

    /// Sends a target's request to the caches.
    #[inline(always)]
    fn send(&mut self, world: &mut World, warp: &mut Warp, number: usize, now: Time) {
        let target = &mut self.targets[number];
        self.work += target.touches.len() as u64;
        if self.scouting {
            return;
        }
        let site = &self.code.sites[target.site];
        let at = warp.time.max(world.memory.occupy_l1(warp.sm.into(), now, target.shape.held));
        target.request.tally[Count::Requests] += 1;
        target.request.tally[Count::UsefulBytes] += target.shape.useful_bytes;
        let (request, touches) = target.issue(warp, at, now);
        if site.kind != AccessKind::Load {
            return self.send_other(world, warp, number);
        }
        let served = world.memory.load(request, touches);
        request.tally.record_latency(served.level, (served.at - warp.time) / CYCLE);
        let awaited = if site.asynchronous { &mut warp.copies } else { &mut warp.loads };
        *awaited = served.at.max(*awaited);
        self.end = self.end.max(served.at);
    }

    /// Sends a store, an atomic or a prefetch.
    #[inline(never)]
    fn send_other(&mut self, world: &mut World, warp: &mut Warp, number: usize) {
        let (site, lanes) = (self.targets[number].site, self.targets[number].shape.lanes);
        let Site { kind, awaited, .. } = self.code.sites[site];
        let repeats = if kind == AccessKind::Atomic { most_repeats(&self.addresses(site), lanes) } else { 1 };
        let Target { request, touches, .. } = &mut self.targets[number];
        let done = match kind {
            AccessKind::Store => world.memory.store(request, touches),
            AccessKind::Atomic => world.memory.atomic(request, touches, repeats),
            _ => touches.iter().fold(request.at, |done, touch| done.max(world.memory.prefetch(request, touch.line))),
        };
        self.end = self.end.max(done);
        world.stored[usize::from(request.owner)] |= kind != AccessKind::Prefetch;
        warp.time = warp.time.max(done.saturating_sub(self.costs.store_queue));
        warp.loads = warp.loads.max(if awaited { done } else { 0 });
    }

    /// Keeps one request, the fullest so far, for the picture of a warp's lanes.
    #[cold]
    fn sample(&mut self, number: usize, active: Mask) {
        let site = self.targets[number].site;
        let (addresses, bytes) = (self.addresses(site), self.code.sites[site].bytes);
        let target = &mut self.targets[number];
        let offset = |lane: usize| match target.request.owner {
            LOCAL_OWNER => addresses[lane].wrapping_div(4).wrapping_mul(128).wrapping_add(4 * lane as i64),
            _ => addresses[lane].wrapping_sub(target.pointer),
        };
        target.sample = Some(Sample { active, offsets: std::array::from_fn(offset), bytes: bytes.into() });
    }
}
