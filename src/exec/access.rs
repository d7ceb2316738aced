//! One warp's access to global or local memory: find its buffer, coalesce it, and send it to the caches.

use super::footprint::{bank_passes, most_repeats};
use super::frame::{Lanes, Mask, Value, lanes_of};
use super::warp::Warp;
use super::{Fault, LOCAL_OWNER, Machine, World};
use crate::lang::program::{POINTER_BITS, pointer_to};
use crate::memory::Request;
use crate::memory::cache::Line;
use crate::memory::link::{CYCLE, Time};
use crate::memory::tally::Count;
use crate::report::AccessKind;
use crate::report::ledger::Sample;

/// A site and one buffer that it reaches.
pub struct Target {
    pub site: usize,
    /// The pointer to the buffer, its size, and its place in the device's memory.
    pub pointer: i64,
    pub bytes: u64,
    pub start: u64,
    pub sample: Option<Sample>,
    pub request: Request,
}

/// What a site's last run found, as the next one is likely to find the same.
#[derive(Clone, Copy)]
pub struct Memo {
    target: usize,
    /// The lanes' steps and mask, and the passes over the banks that these took.
    shape: (i64, i64, Mask),
    passes: u64,
}

impl Memo {
    pub const NONE: Self = Self { target: usize::MAX, shape: (0, 0, 0), passes: 0 };
}

impl Target {
    #[inline(always)]
    pub fn issue(&mut self, warp: &Warp, at: Time, now: Time) -> &mut Request {
        (self.request.sm, self.request.at, self.request.now) = (warp.sm.into(), at, now);
        &mut self.request
    }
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
        if index.spread || !self.coalesce_rows(number, target, index, warp.active) {
            return self.access_by_lane(world, warp, number, now);
        }
        self.send(world, warp, target, warp.active, now);
        self.load_values(world, warp, target, warp.active)
    }

    /// The fast way: each row of lanes covers one run of bytes in the buffer that the site reached last.
    #[inline(always)]
    fn coalesce_rows(&mut self, number: usize, target: usize, index: Value, active: Mask) -> bool {
        let (site, Some(target)) = (&self.code.sites[number], self.targets.get(target)) else { return false };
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
    fn access_by_lane(&mut self, world: &mut World, warp: &mut Warp, number: usize, now: Time) -> Result<(), Fault> {
        let addresses = self.addresses(number);
        let (span, bytes, kind) =
            (self.code.sites[number].span, self.code.sites[number].bytes, self.code.sites[number].kind);
        let mut remaining = warp.active;
        // Lanes nearly always share a buffer, so this runs once.
        while remaining != 0 {
            let first = remaining.trailing_zeros() as usize;
            let number =
                self.target_at(world, number, addresses[first]).ok_or_else(|| self.wild_pointer(warp, span, first))?;
            let (target, mut lanes) = (&self.targets[number], remaining);
            self.footprint.clear();
            for lane in lanes_of(remaining) {
                let offset = addresses[lane].wrapping_sub(target.pointer);
                if (offset as u64).saturating_add(bytes.into()) <= target.bytes && offset & i64::from(bytes - 1) == 0 {
                    self.footprint.add_lane(target.start + offset as u64, bytes, kind == AccessKind::Store);
                } else if buffer_of(addresses[lane]) != buffer_of(target.pointer) {
                    lanes &= !(1 << lane);
                } else if kind != AccessKind::Prefetch {
                    return Err(self.bad_offset(warp, number, lane, offset, bytes));
                }
            }
            if remaining != warp.active && !self.scouting {
                // Still one instruction.
                self.targets[number].request.tally[Count::Repeats] += 1;
            }
            self.send(world, warp, number, lanes, now);
            self.load_values(world, warp, number, lanes)?;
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

    /// The site's target for the buffer that a pointer belongs to, if it belongs to any.
    pub(super) fn target_at(&mut self, world: &World, site: usize, pointer: i64) -> Option<usize> {
        let buffer = usize::try_from(buffer_of(pointer)).ok().filter(|&buffer| buffer < self.program.buffers.len())?;
        Some(self.target(world, site, buffer as u8))
    }

    fn target(&mut self, world: &World, number: usize, owner: u8) -> usize {
        let matches = |target: &Target| target.site == number && target.request.owner == owner;
        if !self.targets.get(self.memos[number].target).is_some_and(matches) {
            self.memos[number].target = self.targets.iter().position(matches).unwrap_or_else(|| {
                let (site, settings) = (&self.code.sites[number], &self.launch.settings);
                let buffer = self.program.buffers.get(usize::from(owner));
                let policy = buffer.map_or(world.device.local_policy(settings), |buffer| {
                    let hints = site.implied.iter().chain(&buffer.hints).chain(&site.hints).copied();
                    world.device.policy(hints, site.kind == AccessKind::Store, settings)
                });
                let start = world.starts[usize::from(owner).min(self.program.buffers.len())];
                self.targets.push(Target {
                    site: number,
                    pointer: pointer_to(owner.into()),
                    bytes: buffer.map_or(0, |buffer| buffer.length * u64::from(buffer.element_bytes)),
                    start,
                    sample: None,
                    request: Request::new(policy, owner, (start / 128) as Line),
                });
                self.targets.len() - 1
            });
        }
        self.memos[number].target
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
        self.send(world, warp, target, warp.active, now);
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

    /// Sends the footprint to the caches.
    fn send(&mut self, world: &mut World, warp: &mut Warp, number: usize, lanes: Mask, now: Time) {
        self.work += self.footprint.touches.len() as u64;
        if self.scouting {
            return;
        }
        let (site_number, lines) = (self.targets[number].site, self.footprint.touches.len() as u64);
        if self.targets[number].sample.as_ref().is_none_or(|sample| sample.active != Mask::MAX && sample.active < lanes)
        {
            self.sample(number, lanes);
        }
        // Scattered lanes are bound by their tags rather than their banks.
        let spread = self.frame.get(self.code.sites[site_number].index).spread;
        let passes = if spread {
            (u64::from(lanes.count_ones()) * u64::from(self.code.sites[site_number].bytes) / 128).min(lines)
        } else {
            self.bank_passes(site_number, lanes)
        };
        let held = (passes * self.costs.l1_pass).max(lines * self.costs.l1_tag).max(self.costs.l1_request);
        let at = warp.time.max(world.memory.occupy_l1(warp.sm.into(), now, held));

        let kind = self.code.sites[site_number].kind;
        let repeats = if kind == AccessKind::Atomic { most_repeats(&self.addresses(site_number), lanes) } else { 1 };
        let (site, touches) = (&self.code.sites[site_number], &self.footprint.touches[..]);
        let request = self.targets[number].issue(warp, at, now);
        request.scattered = spread && lines > 16;
        request.tally[Count::Requests] += 1;
        request.tally[Count::UsefulBytes] += u64::from(lanes.count_ones()) * u64::from(site.bytes);
        let written = match kind {
            AccessKind::Load => {
                let served = world.memory.load(request, touches);
                request.tally.record_latency(served.level, (served.at - warp.time) / CYCLE);
                let awaited = if site.asynchronous { &mut warp.copies } else { &mut warp.loads };
                *awaited = served.at.max(*awaited);
                served.at
            }
            AccessKind::Store => world.memory.store(request, touches),
            AccessKind::Atomic => world.memory.atomic(request, touches, repeats),
            AccessKind::Prefetch => {
                touches.iter().fold(at, |done, touch| done.max(world.memory.prefetch(request, touch.line)))
            }
        };
        self.end = self.end.max(written);
        if kind != AccessKind::Load {
            world.stored[usize::from(request.owner)] |= kind != AccessKind::Prefetch;
            warp.time = warp.time.max(written.saturating_sub(self.costs.store_queue));
            warp.loads = warp.loads.max(if site.awaited { written } else { 0 });
        }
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

/// Rounds to the nearest buffer, so that a negative index still names its own.
fn buffer_of(pointer: i64) -> i64 {
    (pointer.wrapping_add(1 << (POINTER_BITS - 1)) >> POINTER_BITS) - 1
}
