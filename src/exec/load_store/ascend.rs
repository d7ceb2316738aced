//! Ascend's bulk copies between global memory and a core's scratchpad.
//!
//! A core queues copies without waiting for them, until a queue has no free tile. It has one lane, the first.

use super::LoadStore;
use crate::exec::code::SiteId;
use crate::exec::faults::{Outcome, Trouble};
use crate::exec::interpreter::Turn;
use crate::exec::values::{Frame, Reg};
use crate::hint::OwnHints;
use crate::memory::link::{Time, cycles};
use crate::report::AccessKind;
use std::collections::VecDeque;

/// Tiles in a queue, where the kernel sets none and the scratchpad has room for them.
const DOUBLE_BUFFERED: usize = 2;
/// Without a queue, small copies go out back to back until this much is in flight, as Huawei's timings show.
const SMALL_COPY_BYTES: u64 = 8192;

#[derive(Clone, Default)]
pub struct Core {
    reserved_bytes: u64,
    depth: Option<usize>,
    /// When its copies in are done.
    copied_in: Time,
    /// For each site, when its copies in flight end.
    in_flight: Vec<VecDeque<Time>>,
}

impl Core {
    #[inline(always)]
    pub fn reset(&mut self) {
        (self.reserved_bytes, self.depth) = (0, None);
        self.in_flight.clear();
    }
}

fn check_fits(turn: &Turn, what: &'static str, bytes: u64) -> Outcome<()> {
    let room = turn.device.figures.scratchpad_kib.bytes();
    if bytes <= room { Ok(()) } else { Trouble::Overflow { what, bytes, room }.into() }
}

pub fn reserve(turn: &mut Turn, count: i64, tile_bytes: i64, queue: bool) -> Outcome<()> {
    let (core, tile_bytes) = (&mut turn.block.core, (tile_bytes as u64).div_ceil(32).saturating_mul(32));
    core.reserved_bytes = core.reserved_bytes.saturating_add((count as u64).saturating_mul(tile_bytes));
    core.depth = core.depth.max(queue.then_some(count.clamp(1, 64) as usize));
    check_fits(turn, "the tiles take", turn.block.core.reserved_bytes)
}

impl LoadStore {
    /// The site's operands are the bursts, their length, the gap between them and the cache mode.
    pub fn copy(&mut self, turn: &mut Turn, frame: &Frame, id: SiteId, index: Reg) -> Outcome<()> {
        let (site, figures) = (&turn.plan.code[id], &turn.device.figures);
        let (pointer, is_store) = (site.address(frame.scalar(index, 0)?), site.kind == AccessKind::Store);
        let [bursts, length, gap, mode] = [0, 1, 2, 3].map(|operand| frame.scalar(site.operands[operand], 0));
        let (bursts, length, gap, mode) = (bursts? as u64, length? as u64, gap?, mode?);
        if bursts == 0 || length == 0 {
            return Ok(());
        }
        check_fits(turn, "this copy moves", bursts.saturating_mul(length))?;
        let (number, pitch) = (self.target_at(turn, id, &[pointer], 0)?, gap.saturating_add(length as i64));
        let pointers: Vec<_> =
            (0..bursts as i64).map(|burst| pointer.saturating_add(pitch.saturating_mul(burst))).collect();
        self.cover_runs(turn, number, &pointers, length)?;

        let fitting = |room: u64| (room / (bursts * length)) as usize;
        let unqueued = DOUBLE_BUFFERED.max(fitting(SMALL_COPY_BYTES)).min(fitting(figures.scratchpad_kib.bytes()));
        let depth = turn.block.core.depth.unwrap_or(unqueued);
        // With one tile a queue, a copy out cannot overlap the copies in that feed it.
        let fed = if is_store && depth == 1 { turn.block.core.copied_in } else { 0 };
        turn.warp.time = turn.warp.time.max(fed) + cycles(figures.copy_cycles);
        let of_buffer = self.targets[number].request.policy;
        if mode >= 0 && turn.plan.launch.settings.own_hints == OwnHints::Keep {
            self.targets[number].request.policy.l2_disable = mode == 0;
        }
        let done = self.send_runs(turn, number, turn.warp.time, false);
        self.targets[number].request.policy = of_buffer;

        let core = &mut turn.block.core;
        core.copied_in = core.copied_in.max(if is_store { 0 } else { done });
        core.in_flight.resize(turn.plan.code.sites.len(), VecDeque::new());
        let in_flight = &mut core.in_flight[id.0 as usize];
        in_flight.push_back(done);
        if in_flight.len() >= depth {
            turn.warp.time = turn.warp.time.max(in_flight.pop_front().unwrap_or(0));
        }
        Ok(())
    }
}
