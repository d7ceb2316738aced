//! Ascend's bulk copies between global memory and a core's scratchpad.
//!
//! A core queues copies without waiting for them, until a queue has no free tile.

use super::frame::Reg;
use super::warp::Warp;
use super::{Fault, Machine, World};
use crate::diagnostic::Diagnostic;
use crate::hint::OwnHints;
use crate::memory::link::{CYCLE, Time};
use crate::memory::tally::Count;
use crate::report::AccessKind;
use crate::report::ledger::Sample;
use std::collections::VecDeque;

/// Tiles in a queue, where the kernel sets none and the scratchpad has room for them.
const DOUBLE_BUFFERED: usize = 2;
/// Without a queue, small copies go out back to back until this much is in flight, as Huawei's timings show.
const SMALL_COPY_BYTES: u64 = 8192;

#[derive(Clone, Default)]
pub struct Core {
    reserved_bytes: u64,
    depth: Option<usize>,
    /// For each site, when its copies in flight end.
    in_flight: Vec<VecDeque<Time>>,
}

impl Machine {
    /// A core has one lane, which is the first.
    fn scalar(&mut self, warp: &Warp, reg: Reg) -> Result<i64, Fault> {
        let value = self.frame.get(reg);
        if value.unknown & 1 != 0 {
            return Err(self.unknown_address(self.code.spans[warp.pc as usize - 1], value.cause));
        }
        Ok(if value.spread { self.frame.spread(reg)[0] } else { value.base })
    }

    fn check_fits(&self, warp: &Warp, bytes: u64, what: &str) -> Result<(), Fault> {
        let most = self.costs.scratchpad_bytes;
        if bytes <= most {
            return Ok(());
        }
        let message = format!("{what} {bytes} bytes, which overflows the core's scratchpad of {most}");
        Err(Box::new(
            Diagnostic::error(self.code.spans[warp.pc as usize - 1], message)
                .with_help("use smaller tiles, or fewer buffers"),
        ))
    }

    pub(super) fn reserve(&mut self, warp: &Warp, count: Reg, tile_bytes: Reg, queue: bool) -> Result<(), Fault> {
        let (count, tile_bytes) = (self.scalar(warp, count)? as u64, self.scalar(warp, tile_bytes)? as u64);
        let core = &mut self.blocks[warp.block as usize].core;
        core.reserved_bytes =
            core.reserved_bytes.saturating_add(count.saturating_mul(tile_bytes.div_ceil(32).saturating_mul(32)));
        core.depth = core.depth.max(queue.then_some(count.clamp(1, 64) as usize));
        let reserved = core.reserved_bytes;
        self.check_fits(warp, reserved, "the tiles take")
    }

    #[inline(never)]
    pub(super) fn copy(
        &mut self,
        world: &mut World,
        warp: &mut Warp,
        number: usize,
        operands: Reg,
        now: Time,
    ) -> Result<(), Fault> {
        let site = &self.code.sites[number];
        let (span, store, index, scale, offset) =
            (site.span, site.kind == AccessKind::Store, site.index, site.scale, site.offset);
        let pointer = self.scalar(warp, index)?.wrapping_mul(scale).wrapping_add(offset);
        let [bursts, length, gap, mode] = [0, 1, 2, 3].map(|operand| self.scalar(warp, operands + operand));
        let (bursts, length, gap, mode) = (bursts? as u64, length? as u64, gap?, mode?);
        let mode = if self.launch.settings.own_hints == OwnHints::Keep { mode } else { -1 };
        if bursts == 0 || length == 0 {
            return Ok(());
        }
        self.check_fits(warp, bursts.saturating_mul(length), "this copy moves")?;

        let target = self.target_at(world, number, pointer).ok_or_else(|| self.wild_pointer(warp, span, 0))?;
        let (first, pitch) = (pointer.wrapping_sub(self.targets[target].pointer), gap.saturating_add(length as i64));
        let burst_offset = |burst: u64| first.saturating_add(pitch.saturating_mul(burst as i64));
        self.footprint.clear();
        for offset in (0..bursts).map(burst_offset) {
            let (start, end) = (self.targets[target].start, (offset as u64).saturating_add(length));
            if end > self.targets[target].bytes {
                return Err(self.bad_offset(
                    warp,
                    target,
                    0,
                    if offset < 0 { offset } else { end.min(i64::MAX as u64) as i64 - 1 },
                    1,
                ));
            }
            self.footprint.add_range(start + offset as u64, start + end, store, false);
        }
        self.work += self.footprint.touches.len() as u64;
        if self.scouting {
            return Ok(());
        }

        let target = &mut self.targets[target];
        self.footprint.hand_over(&mut target.touches);
        let offsets = std::array::from_fn(|burst| burst_offset(burst as u64));
        target.sample.get_or_insert(Sample {
            active: u32::MAX >> 32u64.saturating_sub(bursts),
            offsets,
            bytes: length as u32,
        });
        let own = target.request.policy;
        target.request.policy.l2_disable = if mode < 0 { own.l2_disable } else { mode == 0 };

        let core = &mut self.blocks[warp.block as usize].core;
        let fitting = |room: u64| (room / (bursts * length)) as usize;
        let unqueued = DOUBLE_BUFFERED.max(fitting(SMALL_COPY_BYTES)).min(fitting(self.costs.scratchpad_bytes));
        let depth = core.depth.unwrap_or(unqueued);
        // With one tile a queue, a copy out cannot overlap the copies in that feed it.
        warp.time = warp.time.max(if store && depth == 1 { warp.copies } else { 0 }) + self.costs.copy;
        let (request, touches) = target.issue(warp, warp.time, now);
        request.tally[Count::Requests] += 1;
        request.tally[Count::UsefulBytes] += bursts * length;
        let done = if store {
            world.memory.store(request, touches)
        } else {
            let served = world.memory.load(request, touches);
            request.tally.record_latency(served.level, (served.at - warp.time) / CYCLE);
            warp.copies = warp.copies.max(served.at);
            served.at
        };
        target.request.policy = own;
        world.stored[usize::from(target.request.owner)] |= store;
        self.end = self.end.max(done);

        core.in_flight.resize(self.code.sites.len(), VecDeque::new());
        let in_flight = &mut core.in_flight[number];
        in_flight.push_back(done);
        if in_flight.len() >= depth {
            warp.time = warp.time.max(in_flight.pop_front().unwrap_or(0));
        }
        Ok(())
    }
}
