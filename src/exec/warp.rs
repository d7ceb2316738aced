//! One warp's state, apart from its registers.
//!
//! Lanes that branch apart are parked with the place where they go on, and the lanes that are
//! furthest behind always run. As the code is structured, that brings them together where C would.
//! `divergence` has the exception: lanes that wait for others.

use super::code::{Code, Pc, Step};
use super::divergence::Divergence;
use super::pipes::Cost;
use super::stuck::Watch;
use super::values::{Frame, Lanes, Mask, Value};
use crate::ir::Queue;
use crate::memory::link::Time;
use std::collections::VecDeque;

pub const NOWHERE: Pc = Pc::MAX;
/// Older groups than this many are taken as one.
const MOST_GROUPS: usize = 64;

#[derive(Clone, Default)]
pub struct Warp {
    pub time: Time,
    /// When its loads are back, and when shared memory has served it.
    pub loads: Time,
    pub shared: Time,
    /// Instructions that wait for those loads.
    pub owed: Cost,
    pub pc: Pc,
    /// Where the next parked lanes go on, or `NOWHERE`.
    pub rejoin: Pc,
    /// Those that have a thread, and those that run now.
    pub lanes: Mask,
    pub active: Mask,
    pub trips: u32,
    pub trips_in_batch: u32,
    /// Its place among all resident warps and in its block, and its block's place.
    pub id: u32,
    pub number: u16,
    pub place: u32,
    pub sm: u16,
    pub scheduler: u16,
    /// The lanes of its saved registers that are loose.
    pub loose: Vec<Lanes>,
    pub rare: Box<Rare>,
}

/// What most warps never touch.
#[derive(Clone, Default)]
pub struct Rare {
    /// The place and lanes of each parked group, with the earliest last.
    pub parked: Vec<(Pc, Mask)>,
    pub divergence: Divergence,
    queues: [Groups; 3],
    /// What its last barrier counted.
    pub counted: Value,
    pub watch: Watch,
}

/// When asynchronous work ends. What an earlier warp in this place left lies in the past.
#[derive(Clone, Default)]
pub struct Groups {
    /// All of it so far, as groups end in order.
    pub latest: Time,
    closed: VecDeque<Time>,
}

impl Groups {
    pub fn add(&mut self, end: Time) {
        self.latest = self.latest.max(end);
    }

    pub fn commit(&mut self) {
        if self.closed.len() == MOST_GROUPS {
            self.closed.pop_front();
        }
        self.closed.push_back(self.latest);
    }

    /// When at most so many groups are unfinished.
    pub fn finish_but(&mut self, unfinished: u32) -> Time {
        let finished = self.closed.len().saturating_sub(unfinished as usize);
        self.closed.drain(..finished).next_back().unwrap_or(0)
    }
}

impl Warp {
    #[inline(always)]
    pub fn start(&mut self, time: Time) {
        (self.time, self.active, self.pc, self.rejoin) = (time, self.lanes, 0, NOWHERE);
        (self.trips, self.trips_in_batch) = (0, 0);
    }

    #[inline(always)]
    pub fn fetch<'a>(&mut self, steps: &'a [Step]) -> &'a Step {
        let step = &steps[self.pc as usize];
        self.pc += 1;
        step
    }

    pub fn queue(&mut self, queue: Queue) -> &mut Groups {
        &mut self.rare.queues[queue as usize]
    }

    /// Sends some of the active lanes forward to `target`. At `end`, they have nothing left to do.
    #[inline(always)]
    pub fn jump(&mut self, lanes: Mask, target: Pc, end: Pc) {
        if lanes == self.active && target <= self.rejoin {
            self.pc = target;
        } else if lanes != 0 {
            self.park(lanes, target, end);
        }
    }

    fn park(&mut self, lanes: Mask, target: Pc, end: Pc) {
        self.active &= !lanes;
        if target != end {
            self.add_parked(lanes, target);
            self.rejoin = self.rejoin.min(target);
        }
        if self.active == 0 {
            self.pc = self.rejoin;
        }
    }

    pub fn add_parked(&mut self, lanes: Mask, target: Pc) {
        let parked = &mut self.rare.parked;
        let place = parked.partition_point(|group| group.0 > target);
        match parked.get_mut(place) {
            Some(group) if group.0 == target => group.1 |= lanes,
            _ => parked.insert(place, (target, lanes)),
        }
    }

    pub fn next_rejoin(&self) -> Pc {
        let parked = self.rare.parked.last().map_or(NOWHERE, |group| group.0);
        self.rare.divergence.held.iter().fold(parked, |earliest, held| earliest.min(held.until))
    }

    #[inline(never)]
    pub fn unpark(&mut self, code: &Code, frame: &mut Frame) {
        if self.rare.divergence.stowed.lanes != 0 {
            return self.unpark_stowed(code, frame);
        }
        self.active |= self.rare.parked.pop().map_or(0, |group| group.1);
        self.rejoin = self.rare.parked.last().map_or(NOWHERE, |group| group.0);
    }
}
