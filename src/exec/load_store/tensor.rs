//! The copy engine, which moves boxes of a tensor between L2 and shared memory while the warp goes on.

use super::LoadStore;
use super::arrays::pointer_to_copy;
use crate::device::Policy;
use crate::exec::code::{SiteId, TensorDirection};
use crate::exec::faults::{Outcome, Trouble};
use crate::exec::interpreter::Turn;
use crate::exec::values::{Frame, Mask, Reg, lanes_of};
use crate::ir::Queue;
use crate::memory::link::{Time, cycles};
use crate::report::AccessKind;

/// More than any SM's shared memory.
const MOST_BOX_BYTES: u64 = 1 << 20;
/// What `tensor_map` asks L2 to fetch for a miss.
const PROMOTION_BYTES: u32 = 128;

#[derive(Clone, Copy)]
struct Axis {
    size: i64,
    stride: i64,
    start: i64,
    length: i64,
}

impl Axis {
    /// The box's elements that lie inside the tensor.
    fn inside(self) -> std::ops::Range<i64> {
        self.start.max(0)..self.start.saturating_add(self.length).min(self.size)
    }
}

/// The offset of each run of bytes that a box has inside its tensor, and their common length.
fn rows(axes: &[Axis], element: i64) -> (Vec<i64>, i64) {
    let inner = axes[0].inside();
    let first = if inner.is_empty() { vec![] } else { vec![inner.start.wrapping_mul(element)] };
    let repeat = |rows: Vec<i64>, axis: &Axis| {
        let moved = |index: i64| rows.iter().map(move |row| row.wrapping_add(index.wrapping_mul(axis.stride)));
        axis.inside().flat_map(moved).collect()
    };
    (axes[1..].iter().fold(first, repeat), inner.end.saturating_sub(inner.start).saturating_mul(element))
}

impl LoadStore {
    /// The site's operands are an element's size, the offsets of the box and its barrier, and four for each axis.
    pub fn tensor_copy(
        &mut self,
        turn: &mut Turn,
        frame: &Frame,
        id: SiteId,
        direction: TensorDirection,
        base: Reg,
    ) -> Outcome<()> {
        let site = &turn.plan.code[id];
        let array = site.array.unwrap_or_default();
        // ptxas makes one store or prefetch for a warp whose lanes all ask for the same.
        let is_merged = matches!(site.kind, AccessKind::Store | AccessKind::Prefetch);
        let mut previous = None;
        for lane in lanes_of(turn.warp.active) {
            let operands = site.operands.iter().map(|&reg| frame.scalar(reg, lane)).collect::<Outcome<Vec<_>>>()?;
            let request = (frame.scalar(base, lane)?, operands.clone());
            if is_merged && previous.replace(request.clone()) == Some(request) {
                continue;
            }
            let (element, offset, barrier) = (operands[0], operands[1], operands[2]);
            let axes = operands[3..].as_chunks().0.iter().map(|&[size, stride, start, length]| Axis {
                size,
                stride,
                start,
                length,
            });
            let axes: Vec<_> = axes.collect();
            let bytes =
                axes.iter().fold(element.max(1) as u64, |bytes, axis| bytes.saturating_mul(axis.length.max(1) as u64));
            if bytes > MOST_BOX_BYTES {
                return Trouble::Overflow { what: "this copy moves", bytes, room: MOST_BOX_BYTES }.into();
            }
            let bytes = if axes.iter().all(|axis| axis.length > 0) { bytes } else { 0 };
            let last = offset.saturating_add(bytes as i64 - 1);
            if !matches!(direction, TensorDirection::ToL2) && last >= turn.plan.code.arrays[array].bytes as i64 {
                return Trouble::OutsideArray { lane, site: id, offset: last }.into();
            }

            let (pointer, (rows, length)) = (site.address(frame.scalar(base, lane)?), rows(&axes, element.max(1)));
            let number = self.target_at(turn, id, &[pointer], 0)?;
            self.cover_runs(
                turn,
                number,
                &rows.iter().map(|row| pointer.wrapping_add(*row)).collect::<Vec<_>>(),
                length as u64,
            )?;
            if axes.len() > 1 {
                let request = &mut self.targets[number].request;
                let fetch_bytes = request.policy().fetch_bytes.max(PROMOTION_BYTES);
                request.set_policy(Policy { fetch_bytes, ..request.policy() });
            }
            let at = turn.warp.time + cycles(turn.device.figures.tensor_copy_cycles);
            let done = self.send_runs(turn, number, at, true);
            match direction {
                TensorDirection::ToShared(barrier_array) => {
                    turn.block.barriers.deliver((barrier_array, barrier), 0, bytes as i64, done);
                    if turn.plan.code.arrays[array].kept && (offset as u64) < turn.plan.code.arrays[array].bytes {
                        // A box with rows may be swizzled on its way.
                        let to = pointer_to_copy(turn, array, 0) + offset;
                        match rows[..] {
                            [row] if length as u64 == bytes => turn.store.copy(to, pointer + row, bytes),
                            _ => turn.store.forget(to, bytes),
                        }
                    }
                }
                TensorDirection::ToGlobal => {
                    turn.warp.queue(Queue::TensorCopies).add(done);
                }
                TensorDirection::ToL2 => {}
            }
        }
        Ok(())
    }

    /// Makes the next request of runs of bytes that start at these pointers.
    pub(super) fn cover_runs(&mut self, turn: &mut Turn, number: usize, pointers: &[i64], length: u64) -> Outcome<()> {
        let target = &mut self.targets[number];
        let writes = matches!(turn.plan.code[target.site].kind, AccessKind::Store | AccessKind::Atomic);
        self.footprint.clear();
        for &pointer in pointers {
            let offset = pointer.wrapping_sub(target.pointer);
            let end = (offset as u64).saturating_add(length);
            if end > target.bytes {
                let offset = if offset < 0 { offset } else { end.min(i64::MAX as u64) as i64 - 1 };
                return Trouble::OutsideBuffer {
                    lane: turn.warp.active.trailing_zeros() as usize,
                    buffer: target.buffer(),
                    offset,
                }
                .into();
            }
            self.footprint.add_range((target.start + offset) as u64, target.start as u64 + end);
            if writes && turn.store.begin_write(target.buffer()) {
                turn.store.forget(pointer, length);
            }
        }
        self.lines += self.footprint.touches.len() as u64;
        if turn.plan.is_sampled && turn.memory.is_some() {
            self.touched.note(target.request.owner, turn.block, &self.footprint.touches);
        }
        if target.sample.is_none() && !pointers.is_empty() {
            let shown = Mask::MAX >> 32usize.saturating_sub(pointers.len());
            let firsts = std::array::from_fn(|run| pointers.get(run).copied().unwrap_or(0));
            target.consider(&self.footprint, &firsts, shown, length as u32);
        }
        Ok(())
    }

    /// Sends what `cover_runs` made, and returns when it is done. It passes L1 by, and if `bulk` L1's counters too.
    pub(super) fn send_runs(&mut self, turn: &mut Turn, number: usize, at: Time, bulk: bool) -> Time {
        let (target, touches) = (&mut self.targets[number], &self.footprint.touches[..]);
        let Some(memory) = turn.memory.as_deref_mut().filter(|_| !touches.is_empty()) else { return at };
        let kind = turn.plan.code[target.site].kind;
        let request = target.issue(turn.warp.sm, &self.footprint, at, turn.now);
        let done = match kind {
            AccessKind::Load => {
                let served =
                    if bulk { memory.bulk_load(request, touches) } else { memory.load_from_l2(request, touches) };
                request.tally.record_latency(served, at);
                served.at
            }
            AccessKind::Store if bulk => memory.bulk_store(request, touches),
            AccessKind::Store => memory.store_to_l2(request, touches),
            AccessKind::Atomic => memory.atomic(request, touches, 1),
            AccessKind::Prefetch => {
                touches.iter().fold(at, |done, touch| done.max(memory.prefetch(request, touch.line)))
            }
        };
        self.end = self.end.max(done);
        done.max(at)
    }
}
