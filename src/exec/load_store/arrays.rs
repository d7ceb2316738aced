//! Arrays declared in a kernel: shared memory's banks, local memory's lines, and the values in either.

use super::footprint::{bank_passes, most_repeats};
use super::{Access, LOCAL_OWNER, LoadStore, addresses, contents, send};
use crate::exec::code::SiteId;
use crate::exec::faults::{Outcome, Trouble};
use crate::exec::interpreter::Turn;
use crate::exec::values::{Frame, Lanes, Reg, Value, lanes_of};
use crate::ir::{self, POINTER_BITS, Space};
use crate::memory::link::Time;
use crate::report::AccessKind;

/// Where the store keeps a lane's copy of an array. All lanes of a block have the same copy of a shared one.
pub(super) fn pointer_to_copy(turn: &Turn, array: usize, lane: usize) -> i64 {
    let layout = turn.plan.code.arrays[array];
    let copy = match layout.space {
        Space::Shared => turn.warp.place.into(),
        _ => u64::from(turn.warp.id) * 32 + lane as u64,
    };
    (-(array as i64 + 1) << POINTER_BITS) + (copy * layout.bytes.next_multiple_of(8)) as i64
}

/// Makes the active lanes' view of an array unknown.
pub fn forget_array(turn: &mut Turn, array: usize) {
    let layout = turn.plan.code.arrays[array];
    for lane in lanes_of(if layout.space == Space::Shared { 1 } else { turn.warp.active }) {
        turn.store.forget(pointer_to_copy(turn, array, lane), layout.bytes);
    }
}

impl LoadStore {
    #[inline(never)]
    pub fn array(&mut self, turn: &mut Turn, frame: &mut Frame, id: SiteId, index: Reg) -> Outcome<()> {
        let (site, value, active) = (&turn.plan.code[id], frame.get(index), turn.warp.active);
        let layout = turn.plan.code.arrays[site.array.unwrap_or_default()];
        // The usual access: to shared memory, with a shape, and moving nothing that matters.
        if layout.space == Space::Shared
            && !layout.kept
            && !site.unseen
            && value.unknown_lanes() == 0
            && !value.is_loose()
        {
            let (access, finder) = (Access { site, index, lanes: active }, &mut self.habits[id.0 as usize].finder);
            let known = self.known.find(finder, &mut self.coalescer, frame, access);
            if known.fits(site.address(value.base), layout.bytes) && site.atomic.is_none() {
                let passes = known.footprint.passes;
                self.use_banks(turn, passes.saturating_mul(site.weight));
                site.fields.iter().for_each(|field| frame.set(field.reg, Value::unknown(site.cause)));
                return Ok(());
            }
        }
        self.array_by_lane(turn, frame, id, index)
    }

    fn array_by_lane(&mut self, turn: &mut Turn, frame: &mut Frame, id: SiteId, index: Reg) -> Outcome<()> {
        let (site, value, active) = (&turn.plan.code[id], frame.get(index), turn.warp.active);
        let array = site.array.unwrap_or_default();
        let (layout, offsets) = (turn.plan.code.arrays[array], addresses(frame, site, index));
        let access = Access { site, index, lanes: active & !value.unknown_lanes() };
        let bytes = if site.kind == AccessKind::Load { ir::surely_used(site.bytes) } else { site.bytes };
        let is_outside = |&lane: &usize| (offsets[lane] as u64).saturating_add(bytes.into()) > layout.bytes;
        if let Some(lane) = lanes_of(access.lanes).find(is_outside) {
            return Trouble::OutsideArray { lane, site: id, offset: offsets[lane] }.into();
        }
        let is_misaligned = |&lane: &usize| offsets[lane] % i64::from(site.bytes.clamp(1, 4)) != 0;
        if let Some(lane) = lanes_of(access.lanes).find(is_misaligned).filter(|_| layout.space == Space::Shared) {
            return Trouble::Misaligned { lane, offset: offsets[lane], bytes: site.bytes }.into();
        }
        match layout.space {
            _ if site.unseen => {}
            Space::Local if access.lanes != active => return Trouble::UnknownAddress(value).into(),
            Space::Local => self.local(turn, frame, id, access, &offsets),
            Space::Shared => {
                let passes = bank_passes(&offsets, access.lanes, site.bytes, false).max(1);
                // An atomic reads and writes, and lanes with one address take turns.
                let passes =
                    if site.atomic.is_some() { 1 + passes.max(most_repeats(&offsets, access.lanes)) } else { passes };
                self.use_banks(turn, passes.saturating_mul(site.weight));
            }
            Space::Registers | Space::Constant => {}
        }
        move_values(turn, frame, access, array, &offsets)?;
        if site.kind != AccessKind::Store {
            site.fields.iter().for_each(|field| frame.set(field.reg, frame.get(field.reg).tainted_by(value)));
        }
        Ok(())
    }

    #[inline(always)]
    pub fn use_banks(&self, turn: &mut Turn, passes: u64) {
        let done = self.hold_l1(turn, passes);
        turn.warp.shared = turn.warp.shared.max(done);
    }

    /// Moves bytes through shared memory's banks without conflicts, and returns when that ends.
    pub fn stream_shared(&self, turn: &mut Turn, bytes: u64) -> Time {
        self.hold_l1(turn, bytes.div_ceil(128))
    }

    #[inline(always)]
    fn hold_l1(&self, turn: &mut Turn, passes: u64) -> Time {
        let held = passes.min(1 << 32) * self.coalescer.costs.pass;
        turn.memory.as_deref_mut().map_or(0, |memory| memory.occupy_l1(turn.warp.sm.into(), turn.now, held))
    }

    fn local(&mut self, turn: &mut Turn, frame: &Frame, id: SiteId, access: Access, offsets: &Lanes) {
        let (code, number) = (&turn.plan.code, self.target(turn, id, LOCAL_OWNER));
        let first_word = code.arrays[access.site.array.unwrap_or_default()].first_word;
        let warp = u64::from(turn.block.seat * turn.plan.occupancy.warps_per_block) + u64::from(turn.warp.number);
        let (target, footprint) = (&mut self.targets[number], &mut self.footprint);
        let start = target.start + ((warp * code.local_words + first_word) * 128) as i64;
        self.coalescer.interleave(footprint, access.site, start, offsets, access.lanes);
        self.lines += footprint.touches.len() as u64;
        self.end = self.end.max(send(turn, frame, self.store_queue, access, target, footprint));
    }

    /// `cp.async`: a load from global memory, and a store to shared memory that the warp does not wait for.
    pub fn async_load(
        &mut self,
        turn: &mut Turn,
        frame: &mut Frame,
        [from, to]: [SiteId; 2],
        [source, index, read]: [Reg; 3],
    ) -> Outcome<()> {
        self.global(turn, frame, from, source)?;
        let code = &turn.plan.code;
        let array = code[to].array.unwrap_or_default();
        if code.arrays[array].kept {
            let (pointers, offsets) = (addresses(frame, &code[from], source), addresses(frame, &code[to], index));
            let is_inside = |&lane: &usize| (offsets[lane] as u64) < code.arrays[array].bytes;
            for lane in lanes_of(turn.warp.active & !frame.get(index).unknown_lanes()).filter(is_inside) {
                let (start, bytes) = (pointer_to_copy(turn, array, 0) + offsets[lane], code[to].bytes);
                turn.store.copy(start, pointers[lane], bytes.into());
                match frame.scalar(read, lane) {
                    Ok(read) => (read.max(0)..bytes.into()).for_each(|at| turn.store.write(start + at, 1, Some(0))),
                    Err(_) => turn.store.forget(start, bytes.into()),
                }
            }
        }
        Ok(())
    }
}

fn move_values(turn: &mut Turn, frame: &mut Frame, access: Access, array: usize, offsets: &Lanes) -> Outcome<()> {
    let (site, plan) = (access.site, turn.plan);
    if let Some(given) = &plan.program.kernels[plan.launch.kernel].arrays[array].contents {
        let word = |offset: i64, _| {
            Some(i64::from_le_bytes(std::array::from_fn(|byte| {
                given.get(offset as usize + byte).copied().unwrap_or(0)
            })))
        };
        site.fields.iter().for_each(|&field| contents::read(frame, field, access, offsets, word));
        return Ok(());
    }
    if !plan.code.arrays[array].kept {
        site.fields.iter().for_each(|field| frame.set(field.reg, Value::unknown(site.cause)));
        return Ok(());
    }
    let pointers = std::array::from_fn(|lane| pointer_to_copy(turn, array, lane).wrapping_add(offsets[lane]));
    if site.kind == AccessKind::Load {
        for &field in &site.fields {
            contents::read(frame, field, access, &pointers, |pointer, bytes| turn.store.read(pointer, bytes));
        }
        return Ok(());
    }
    contents::write(turn.store, frame, access, &pointers)?;
    if access.lanes != turn.warp.active {
        forget_array(turn, array);
    }
    Ok(())
}
