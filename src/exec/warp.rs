//! Runs one warp until it must wait.
//!
//! Lanes that branch apart are parked with the place where they go on, and the lanes that are
//! furthest behind always run. As the code is structured, that brings them together where C would.

use super::code::{Op, Pc};
use super::compile::INSTRUCTION;
use super::frame::{Frame, Lanes, Mask, Value};
use super::stuck::CHECK_EVERY;
use super::{Fault, Machine, World};
use crate::memory::link::{CYCLE, Time};

/// How far a warp may run ahead of the others before it gives way.
pub const LEAD: Time = 64 * CYCLE;

const NOWHERE: Pc = Pc::MAX;

#[derive(Clone, Copy, Default)]
pub struct Warp {
    pub time: Time,
    /// When its loads, its asynchronous copies and its accesses to shared memory are done.
    pub loads: Time,
    pub copies: Time,
    pub shared: Time,
    pub pc: Pc,
    /// Where the next parked lanes go on, or `NOWHERE`.
    rejoin: Pc,
    pub active: Mask,
    pub trips: u32,
    trips_in_batch: u32,
    /// Its place among all resident warps, and in its block.
    pub id: u32,
    pub number: u16,
    pub block: u32,
    pub sm: u16,
    /// Its saved registers include some that are spread.
    has_lanes: bool,
    /// It is in an endless loop.
    pub stuck: bool,
}

/// The part of a warp's state that is seldom touched.
#[derive(Clone, Default)]
pub struct Overflow {
    /// The place and lanes of each parked group, with the earliest last.
    parked: Vec<(Pc, Mask)>,
    lanes: Vec<Lanes>,
    /// A digest of its state on an earlier trip.
    pub earlier_state: u64,
}

pub enum Stop {
    /// Until `Warp::time`.
    Sleep,
    Barrier,
    End,
}

impl Frame {
    /// Does a step that is only arithmetic. Returns the lanes that divided by zero.
    #[inline(always)]
    pub(super) fn compute(&mut self, op: Op) -> Mask {
        match op {
            Op::Binary { op, int, to, a, b } => return self.binary(op, int, to, a, b),
            Op::Unary { op, int, to, a } => self.unary(op, int, to, a),
            Op::Select { to, condition, a, b } => self.select(to, condition, a, b),
            _ => {}
        }
        0
    }
}

impl Machine {
    #[inline(always)]
    pub(super) fn start_warp(&mut self, block: u32, number: u32, time: Time) -> Warp {
        self.code.zeroed.iter().for_each(|&reg| self.frame.set(reg, Value::default()));
        // What the last warp left here is never read, but would be saved along.
        self.code.saved.iter().for_each(|&reg| self.frame.values[reg as usize].spread = false);
        let id = block * self.occupancy.warps_per_block + number;
        let (active, sm) = (self.threads[number as usize].active, self.blocks[block as usize].sm);
        let warp = Warp { time, active, id, number: number as u16, block, sm, rejoin: NOWHERE, ..Warp::default() };
        self.arrays.start(&warp);
        warp
    }

    #[inline(always)]
    pub(super) fn save(&mut self, warp: &mut Warp) {
        let saved = &mut self.saved[warp.id as usize * self.code.saved.len()..];
        warp.has_lanes = false;
        for (&reg, slot) in self.code.saved.iter().zip(saved) {
            *slot = self.frame.get(reg);
            if slot.spread {
                self.overflow[warp.id as usize].lanes.push(self.frame.lanes[reg as usize]);
                warp.has_lanes = true;
            }
        }
        self.warps[warp.id as usize] = *warp;
    }

    #[inline(always)]
    pub(super) fn restore(&mut self, id: u32) -> Warp {
        let (warp, saved) = (self.warps[id as usize], &self.saved[id as usize * self.code.saved.len()..]);
        self.code.saved.iter().zip(saved).for_each(|(&reg, &value)| self.frame.set(reg, value));
        if warp.has_lanes {
            let spread = self.code.saved.iter().filter(|&&reg| self.frame.values[reg as usize].spread);
            for (&reg, lanes) in spread.zip(self.overflow[id as usize].lanes.drain(..)) {
                self.frame.lanes[reg as usize] = lanes;
            }
        }
        warp
    }

    #[inline(never)]
    pub(super) fn run_warp(&mut self, world: &mut World, warp: &mut Warp, now: Time) -> Result<Stop, Fault> {
        let horizon = if self.scouting { Time::MAX } else { now + LEAD };
        let mut cost = 0;
        loop {
            if warp.pc == warp.rejoin {
                self.unpark(warp);
            }
            let step = &self.code.steps[warp.pc as usize];
            warp.pc += 1;
            cost += u64::from(step.cost);
            match step.op {
                Op::Binary { .. } | Op::Unary { .. } | Op::Select { .. } => {
                    let faults = self.frame.compute(step.op) & warp.active;
                    if faults != 0 {
                        return Err(self.division_by_zero(warp, self.code.spans[warp.pc as usize - 1], faults));
                    }
                }
                Op::Move { to, from, blend: true } if warp.rejoin != NOWHERE => {
                    self.frame.blend(to, warp.active, from, to)
                }
                Op::Move { to, from, .. } => self.frame.copy(to, from),
                Op::ThreadIndex { to, axis, per_block } => {
                    let first = i64::from(self.blocks[warp.block as usize].index[axis as usize] * per_block);
                    let (value, lanes) = &self.threads[warp.number as usize].index[axis as usize];
                    if value.spread {
                        self.frame.lanes[to as usize] = lanes.map(|lane| first + lane);
                    }
                    self.frame.set(to, Value { base: first + value.base, ..*value });
                }
                Op::BlockIndex { to, axis } => {
                    self.frame.set(to, Value::uniform(self.blocks[warp.block as usize].index[axis as usize].into()));
                }
                Op::Shuffle { to, from, lane } => self.frame.shuffle(to, from, lane),
                Op::Ballot { to, condition } => {
                    let (tested, votes) = (self.frame.get(condition), self.frame.truth(condition) & warp.active);
                    let known = tested.unknown & warp.active == 0;
                    self.frame.set(to, if known { Value::uniform(votes.into()) } else { Value::unknown(tested.cause) });
                }
                Op::Access { site } => {
                    self.issue(warp, &mut cost, now);
                    self.access(world, warp, site as usize, now)?;
                }
                Op::Branch { condition, when, target } => {
                    if self.frame.get(condition).unknown & warp.active != 0 {
                        let end = self.skip_unknown_branch(warp, condition, &mut cost)?;
                        self.jump(warp, warp.active, end);
                        continue;
                    }
                    let truth = self.frame.truth(condition);
                    self.jump(warp, warp.active & if when { truth } else { !truth }, target);
                }
                Op::Jump { target } => self.jump(warp, warp.active, target),
                Op::Repeat { target, batch, waits } => {
                    self.work += 1;
                    warp.trips += 1;
                    let check = warp.trips.is_multiple_of(CHECK_EVERY);
                    if check && self.is_stuck(warp) {
                        warp.stuck = true;
                        return Err(self.endless_loop(warp));
                    }
                    (warp.pc, warp.trips_in_batch) = (target, warp.trips_in_batch + 1);
                    if warp.trips_in_batch >= batch || check {
                        cost += u64::from(INSTRUCTION);
                        self.issue(warp, &mut cost, now);
                        warp.time = warp.time.max(if waits { warp.loads } else { 0 }) + self.costs.loop_trip;
                        warp.trips_in_batch = 0;
                        if warp.time > horizon {
                            return Ok(Stop::Sleep);
                        }
                    }
                }
                Op::Wait { batched: true } if warp.trips_in_batch != 0 => {}
                Op::Wait { .. } | Op::AwaitCopies => {
                    let awaited = if matches!(step.op, Op::AwaitCopies) { warp.copies } else { warp.loads };
                    self.issue(warp, &mut cost, now);
                    warp.time = warp.time.max(awaited);
                    if warp.time > horizon {
                        return Ok(Stop::Sleep);
                    }
                }
                Op::Barrier | Op::End => {
                    let (stop, awaited) =
                        if matches!(step.op, Op::End) { (Stop::End, warp.loads) } else { (Stop::Barrier, warp.shared) };
                    self.issue(warp, &mut cost, now);
                    warp.time = warp.time.max(awaited);
                    return Ok(stop);
                }
                Op::Spend => {}
                Op::Copy { site, operands } => {
                    self.copy(world, warp, site as usize, operands, now)?;
                    if warp.time > horizon {
                        return Ok(Stop::Sleep);
                    }
                }
                Op::Reserve { count, tile_bytes, queue } => self.reserve(warp, count, tile_bytes, queue)?,
            }
        }
    }

    /// Pays for the instructions so far: they follow one another in the warp, and share the SM's issue slots.
    #[inline(always)]
    fn issue(&mut self, warp: &mut Warp, cost: &mut u64, now: Time) {
        let cost = std::mem::take(cost);
        if !self.scouting {
            let start = self.issue_slots[warp.sm as usize].reserve(now, cost * self.costs.issue);
            warp.time = start.max(warp.time + cost * self.costs.instruction);
        }
    }

    /// Sends some of the active lanes forward to `target`.
    #[inline(always)]
    fn jump(&mut self, warp: &mut Warp, lanes: Mask, target: Pc) {
        if lanes == warp.active && target <= warp.rejoin {
            warp.pc = target;
        } else if lanes != 0 {
            self.park(warp, lanes, target);
        }
    }

    fn park(&mut self, warp: &mut Warp, lanes: Mask, target: Pc) {
        warp.active &= !lanes;
        // Lanes that have nothing left to do are forgotten.
        if !matches!(self.code.steps[target as usize].op, Op::End) {
            let parked = &mut self.overflow[warp.id as usize].parked;
            let place = parked.partition_point(|group| group.0 > target);
            match parked.get_mut(place) {
                Some(group) if group.0 == target => group.1 |= lanes,
                _ => parked.insert(place, (target, lanes)),
            }
            warp.rejoin = parked[parked.len() - 1].0;
        }
        if warp.active == 0 {
            warp.pc = warp.rejoin;
        }
    }

    #[inline(never)]
    fn unpark(&mut self, warp: &mut Warp) {
        let parked = &mut self.overflow[warp.id as usize].parked;
        warp.active |= parked.pop().map_or(0, |group| group.1);
        warp.rejoin = parked.last().map_or(NOWHERE, |group| group.0);
    }
}
