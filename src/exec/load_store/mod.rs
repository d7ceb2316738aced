//! The load/store unit: finds an access's buffer, coalesces its lanes, and sends the request to the caches.

mod arrays;
mod ascend;
mod coalesced;
mod contents;
mod footprint;
mod known;
mod target;
mod tensor;
mod touched;

pub use arrays::forget_array;
pub use ascend::{queue_copy, queue_instruction, reserve};
pub use touched::{Coverage, Trail};

use super::code::{Code, Site, SiteId};
use super::faults::{Outcome, Trouble};
use super::interpreter::Turn;
use super::values::{Frame, Lanes, Mask, Reg, lanes_of, lanes_where};
use crate::device::Figures;
use crate::hint::Operation;
use crate::ir::{Queue, buffer_of};
use crate::memory::link::{Time, cycles};
use crate::memory::tally::Count;
use crate::memory::{Memory, Request, Touch};
use crate::report::AccessKind;
use crate::report::ledger::{Entry, Key};
use coalesced::Coalesced;
use footprint::{Coalescer, Footprint, L1Costs, most_repeats};
use known::{Finder, KnownFootprints};
use rustc_hash::FxHashMap;
use target::Target;
use touched::Touched;

/// The number that local memory has among the buffers.
pub const LOCAL_OWNER: u8 = u8::MAX;
/// Line requests without the caches, after which a loop is taken to be endless.
const MOST_DRY_LINES: u64 = 1 << 27;

/// What a site found last, as it is likely to find the same again.
struct Habit {
    target: u32,
    finder: Finder,
    coalesced: Option<Coalesced>,
}

pub struct LoadStore {
    targets: Vec<Target>,
    target_numbers: FxHashMap<(SiteId, u8), u32>,
    /// For each site.
    habits: Vec<Habit>,
    coalescer: Coalescer,
    known: KnownFootprints,
    /// Of the last request that had no shape.
    footprint: Footprint,
    /// How long before a store is taken its warp may go on.
    store_queue: Time,
    /// Line requests so far, and the latest time at which one ends.
    pub lines: u64,
    pub end: Time,
    pub touched: Touched,
}

/// Each lane's address, or its offset in an array.
#[inline(always)]
fn addresses(frame: &Frame, site: &Site, index: Reg) -> Lanes {
    let mut lanes = frame.lanes(index);
    lanes.iter_mut().for_each(|lane| *lane = site.address(*lane));
    lanes
}

impl LoadStore {
    pub fn new(figures: &Figures, code: &Code) -> Self {
        let in_sm = |count: f64| cycles(count * code.slowdown);
        let costs = L1Costs {
            request: in_sm(figures.l1_request_cycles),
            pass: in_sm(128.0 / figures.l1_bytes_per_cycle),
            tag: in_sm(figures.l1_tag_cycles),
        };
        let habit = |site| Habit { target: u32::MAX, finder: Finder::new(site), coalesced: None };
        Self {
            targets: Vec::new(),
            target_numbers: FxHashMap::default(),
            habits: code.sites.iter().map(habit).collect(),
            coalescer: Coalescer::new(costs),
            known: KnownFootprints::new(),
            footprint: Footprint::default(),
            store_queue: cycles(figures.store_queue_cycles),
            lines: 0,
            end: 0,
            touched: Touched::default(),
        }
    }

    #[inline(always)]
    pub fn global(&mut self, turn: &mut Turn, frame: &mut Frame, id: SiteId, index: Reg) -> Outcome<()> {
        if self.load_coalesced(turn, id, frame.get(index)) {
            return Ok(());
        }
        self.global_shaped(turn, frame, id, index)
    }

    #[inline(never)]
    fn global_shaped(&mut self, turn: &mut Turn, frame: &mut Frame, id: SiteId, index: Reg) -> Outcome<()> {
        let (site, value, active) = (&turn.plan.code[id], frame.get(index), turn.warp.active);
        let habit = &mut self.habits[id.0 as usize];
        if value.unknown_lanes() & active == 0
            && !value.is_loose()
            && let Some(target) = self.targets.get_mut(habit.target as usize)
        {
            let access = Access { site, index, lanes: active };
            let known = self.known.find(&mut habit.finder, &mut self.coalescer, frame, access);
            let offset = site.address(value.base).wrapping_sub(target.pointer);
            if known.fits(offset, target.bytes) {
                if let Some(coalesced) = Coalesced::of(site, value, active, known, habit.target, target)
                    && turn.memory.as_deref().is_some_and(Memory::has_l1)
                {
                    habit.coalesced = Some(coalesced);
                }
                known.move_to(target.start.wrapping_add(offset));
                self.lines += known.footprint.touches.len() as u64;
                if turn.plan.is_sampled && turn.memory.is_some() {
                    self.touched.note(target.request.owner, turn.block, &known.footprint.touches);
                }
                self.end = self.end.max(send(turn, frame, self.store_queue, access, target, &known.footprint));
                return contents::move_values(turn, frame, access, target);
            }
        }
        self.global_by_lane(turn, frame, id, index)
    }

    #[inline(never)]
    fn global_by_lane(&mut self, turn: &mut Turn, frame: &mut Frame, id: SiteId, index: Reg) -> Outcome<()> {
        let (site, mut remaining) = (&turn.plan.code[id], turn.warp.active);
        if frame.get(index).unknown_lanes() & remaining != 0 {
            return Trouble::UnknownAddress(frame.get(index)).into();
        }
        // Lanes nearly always share a buffer, so this runs once.
        while remaining != 0 {
            let mut offsets = addresses(frame, site, index);
            let number = self.target_at(turn, id, &offsets, remaining.trailing_zeros() as usize)?;
            let target = &mut self.targets[number];
            offsets.iter_mut().for_each(|offset| *offset = offset.wrapping_sub(target.pointer));
            let (own, inside) = sort_lanes(site, target, &offsets, remaining)?;
            self.coalescer.coalesce(&mut self.footprint, site, target.start, &offsets, inside);
            self.lines += self.footprint.touches.len() as u64;
            if turn.plan.is_sampled && turn.memory.is_some() {
                self.touched.note(target.request.owner, turn.block, &self.footprint.touches);
            }
            // It is still one instruction.
            target.request.tally[Count::Repeats] += u64::from(remaining != turn.warp.active);
            let access = Access { site, index, lanes: own };
            self.end = self.end.max(send(turn, frame, self.store_queue, access, target, &self.footprint));
            contents::move_values(turn, frame, access, target)?;
            remaining &= !own;
        }
        Ok(())
    }

    /// The site's target for the buffer that a lane points into.
    fn target_at(&mut self, turn: &Turn, site: SiteId, pointers: &[i64], lane: usize) -> Outcome<usize> {
        match usize::try_from(buffer_of(pointers[lane])) {
            Ok(buffer) if buffer < turn.plan.program.buffers.len() => Ok(self.target(turn, site, buffer as u8)),
            _ => Trouble::WildPointer { lane }.into(),
        }
    }

    fn target(&mut self, turn: &Turn, site: SiteId, owner: u8) -> usize {
        let habit = &mut self.habits[site.0 as usize];
        if self.targets.get(habit.target as usize).is_none_or(|target| target.request.owner != owner) {
            habit.target = *self.target_numbers.entry((site, owner)).or_insert_with(|| {
                self.targets.push(Target::new(turn, site, owner));
                self.targets.len() as u32 - 1
            });
        }
        habit.target as usize
    }

    pub fn buffer_reached(&self, site: SiteId) -> Option<usize> {
        self.targets.get(self.habits[site.0 as usize].target as usize).map(Target::buffer)
    }

    pub fn has_reached(&self, site: SiteId) -> bool {
        self.habits[site.0 as usize].target != u32::MAX
    }

    pub fn is_overworked(&self, turn: &Turn) -> bool {
        turn.memory.is_none() && self.lines > MOST_DRY_LINES
    }

    /// What each access has done so far.
    pub fn entries(&self, code: &Code) -> impl Iterator<Item = (Key, Entry)> {
        self.targets.iter().filter(|target| !code[target.site].unseen).map(|target| {
            let key = Key { span: code[target.site].span, kind: code[target.site].kind, owner: target.request.owner };
            (key, Entry { tally: target.request.tally.clone(), sample: target.sample.as_deref().cloned() })
        })
    }
}

/// Some lanes of a warp at a site.
#[derive(Clone, Copy)]
struct Access<'a> {
    site: &'a Site,
    index: Reg,
    lanes: Mask,
}

/// Of `lanes`, those that point at the target's buffer, and those of them that lie inside it. Only a prefetch may stray.
#[inline(always)]
fn sort_lanes(site: &Site, target: &Target, offsets: &Lanes, lanes: Mask) -> Outcome<(Mask, Mask)> {
    // `cp.async` may stop short at a buffer's end, and fill up with zeros.
    let least = if site.operation == Operation::AsyncCopy { 1 } else { site.bytes };
    let (last, bytes) = (target.bytes as i64 - i64::from(least), site.bytes);
    let strays = |offset: i64| (offset | last.wrapping_sub(offset)) & i64::MIN | offset & i64::from(bytes - 1);
    if offsets.iter().fold(0, |any, &offset| any | strays(offset)) == 0 {
        return Ok((lanes, lanes));
    }
    let own = lanes & lanes_where(offsets, |offset| buffer_of(offset) == -1);
    let inside = own & lanes_where(offsets, |offset| strays(offset) == 0);
    match lanes_of(own & !inside).map(|lane| (lane, offsets[lane])).next() {
        _ if site.kind == AccessKind::Prefetch => Ok((own, inside)),
        None => Ok((own, inside)),
        Some((lane, offset)) if (0..=last).contains(&offset) => Trouble::Misaligned { lane, offset, bytes }.into(),
        Some((lane, offset)) => Trouble::OutsideBuffer { lane, buffer: target.buffer(), offset }.into(),
    }
}

/// Sends a request to the caches, and returns when it is done.
#[inline(always)]
fn send(
    turn: &mut Turn,
    frame: &Frame,
    store_queue: Time,
    access: Access,
    target: &mut Target,
    footprint: &Footprint,
) -> Time {
    let (Access { site, index, lanes }, warp, touches) = (access, &mut *turn.warp, &footprint.touches[..]);
    let Some(memory) = turn.memory.as_deref_mut().filter(|_| !site.unseen) else { return 0 };
    let at = warp.time.max(memory.occupy_l1(warp.sm.into(), turn.now, footprint.held));
    let wants_sample = target.wants_sample();
    let request = target.issue(warp.sm, footprint, at, turn.now);
    let done = match site.kind {
        AccessKind::Load => {
            let served = memory.load(request, touches);
            request.tally.record_latency(served, warp.time);
            served.at
        }
        AccessKind::Store => memory.store(request, touches),
        _ => send_rare(memory, request, touches, frame, access),
    };
    match site.operation {
        Operation::AsyncCopy => warp.queue(Queue::Copies).add(done),
        _ if site.awaited => warp.loads = warp.loads.max(done),
        _ => warp.time = warp.time.max(done.saturating_sub(store_queue)),
    }
    if wants_sample {
        target.consider(footprint, &addresses(frame, site, index), lanes, site.bytes.into());
    }
    done
}

/// An atomic or a prefetch.
#[inline(never)]
fn send_rare(memory: &mut Memory, request: &mut Request, touches: &[Touch], frame: &Frame, access: Access) -> Time {
    let Access { site, index, lanes } = access;
    match site.kind {
        AccessKind::Atomic if touches.len() == lanes.count_ones() as usize => memory.atomic(request, touches, 1),
        AccessKind::Atomic => memory.atomic(request, touches, most_repeats(&addresses(frame, site, index), lanes)),
        _ => touches.iter().fold(request.at, |done, touch| done.max(memory.prefetch(request, touch.line))),
    }
}
