//! Ascend's instructions: the scalar unit queues them, and the pipes send their copies to L2 when they are due.
//!
//! A core has one lane, the first.

use super::LoadStore;
use crate::device::Policy;
use crate::exec::code::SiteId;
use crate::exec::faults::{Outcome, Trouble};
use crate::exec::interpreter::{Stop, Turn};
use crate::exec::npu_core::{Instruction, Transfer};
use crate::exec::values::{Frame, Reg};
use crate::hint::OwnHints;
use crate::ir::{Pipe, PipeOp};
use crate::memory::link::{Time, cycles};

/// Copies in flight from one place in the kernel, unless a queue has more tiles or the buffer has room for fewer.
const DOUBLE_BUFFERED: usize = 2;
/// Small copies go out back to back until this much is in flight, as Huawei's timings show.
const SMALL_COPY_BYTES: u64 = 8192;
const MOST_TILES: i64 = 64;
/// What the vector unit takes at a time, and the cube unit.
const REPEAT_BYTES: u64 = 256;
const FRACTAL_MULTIPLY_ADDS: u64 = 16 * 16 * 16;

fn check_fits(what: &'static str, bytes: u64, room: u64) -> Outcome<()> {
    if bytes <= room { Ok(()) } else { Trouble::Overflow { what, bytes, room }.into() }
}

pub fn reserve(turn: &mut Turn, bytes: i64, tiles: i64) -> Outcome<()> {
    turn.block.core.tiles = turn.block.core.tiles.max(tiles.clamp(0, MOST_TILES) as usize);
    check_fits("the tiles take", bytes as u64, turn.device.figures.scratchpad_kib.bytes())
}

/// The site's operands are the bursts, their length, the gap between them, the cache mode and the tile's buffer.
pub fn queue_copy(turn: &mut Turn, frame: &Frame, id: SiteId, pipe: Pipe, index: Reg) -> Outcome<()> {
    let (site, figures) = (&turn.plan.code[id], &turn.device.figures);
    let pointer = site.address(frame.scalar(index, 0)?);
    let [bursts, length, gap, cache_mode, in_cube] =
        [0, 1, 2, 3, 4].map(|operand| frame.scalar(site.operands[operand], 0));
    let (bursts, length, gap, cache_mode) = (bursts?, length? as u64, gap?, cache_mode?);
    let bytes = (bursts as u64).saturating_mul(length);
    if bytes == 0 {
        return Ok(());
    }
    let room = if in_cube.unwrap_or(0) == 0 { figures.scratchpad_kib } else { figures.cube_buffer_kib }.bytes();
    check_fits("this copy moves", bytes, room)?;
    let fitting = |room: u64| (room / bytes) as usize;
    let depth = DOUBLE_BUFFERED.max(turn.block.core.tiles).max(fitting(SMALL_COPY_BYTES)).min(fitting(room));
    let transfer = Transfer { site: id, pc: turn.warp.pc, pointer, bursts, length, gap, cache_mode, depth };
    turn.block.core.issue(pipe, Instruction::Transfer(transfer), turn.warp.time);
    Ok(())
}

pub fn queue_instruction(turn: &mut Turn, pipe: Pipe, op: PipeOp, operand: i64) {
    let at = turn.warp.time;
    match op {
        PipeOp::Set => turn.block.core.set(pipe, operand, at),
        PipeOp::Wait => turn.block.core.wait(pipe, operand, at),
        PipeOp::Barrier if pipe == Pipe::Scalar => turn.block.core.wait_for_all(at),
        PipeOp::Barrier => turn.block.core.issue(pipe, Instruction::Barrier, at),
        PipeOp::Work => {
            let time = time_of_work(turn, pipe, operand.clamp(0, u32::MAX.into()) as u64);
            turn.block.core.issue(pipe, Instruction::Work(time), at);
        }
    }
}

fn time_of_work(turn: &Turn, pipe: Pipe, amount: u64) -> Time {
    let figures = &turn.device.figures;
    if pipe == Pipe::Vector {
        let repeats = amount.min(figures.scratchpad_kib.bytes()).div_ceil(REPEAT_BYTES);
        return cycles(figures.vector_cycles + repeats as f64 * figures.vector_repeat_cycles);
    }
    // Blocks that run at once, beyond the number of cube units, share them.
    let at_once = turn.plan.launch.grid[0].min(figures.sms);
    let sharers = (f64::from(at_once * figures.cores_per_cube) / f64::from(figures.sms)).max(1.0);
    cycles(amount.div_ceil(FRACTAL_MULTIPLY_ADDS) as f64 * figures.cube_cycles * sharers)
}

impl LoadStore {
    /// While the scalar unit is held, its warp wakes for each instruction that falls due, and repeats this step.
    pub fn run_pipes(&mut self, turn: &mut Turn) -> Outcome<Option<Stop>> {
        while let Some((start, pipe)) = turn.block.core.next() {
            let is_held = turn.block.core.holds_scalar_unit();
            if is_held {
                turn.warp.time = turn.warp.time.max(start);
            }
            if start > turn.horizon {
                turn.warp.pc -= u32::from(is_held);
                return Ok(is_held.then_some(Stop::Sleep));
            }
            if let Some(transfer) = turn.block.core.run(pipe, start) {
                let left = start.max(turn.now) + cycles(turn.device.figures.copy_cycles);
                let done = self.send_transfer(turn, &transfer, left).inspect_err(|_| turn.warp.pc = transfer.pc)?;
                turn.block.core.sent(pipe, &transfer, left, done);
            }
        }
        Ok(None)
    }

    fn send_transfer(&mut self, turn: &mut Turn, transfer: &Transfer, at: Time) -> Outcome<Time> {
        let &Transfer { site, pointer, bursts, length, gap, cache_mode, .. } = transfer;
        let (number, pitch) = (self.target_at(turn, site, &[pointer], 0)?, gap.saturating_add(length as i64));
        let pointers: Vec<_> = (0..bursts).map(|burst| pointer.saturating_add(pitch.saturating_mul(burst))).collect();
        self.cover_runs(turn, number, &pointers, length)?;
        let of_buffer = self.targets[number].request.policy();
        if cache_mode >= 0 && turn.plan.launch.settings.own_hints == OwnHints::Keep {
            self.targets[number].request.set_policy(Policy { l2_disable: cache_mode == 0, ..of_buffer });
        }
        let done = self.send_runs(turn, number, at, false);
        self.targets[number].request.set_policy(of_buffer);
        Ok(done)
    }
}
