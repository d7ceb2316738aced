//! Blocks take the places that occupancy allows, and their warps take turns by the clock.
//!
//! The calendar's entries are the warps, then the blocks' places.

use super::barriers::Barriers;
use super::calendar::Calendar;
use super::npu_core::Core;
use super::values::{Mask, lanes_of};
use super::warp::Warp;
use crate::device::Figures;
use crate::ir::Launch;
use crate::memory::link::{Link, Time, cycles};
use std::ops::Range;

/// A place on an SM, and the block that is in it.
#[derive(Clone, Default)]
pub struct Block {
    pub sm: u16,
    /// Its number among all the places that the SMs have, with each SM's together.
    pub seat: u32,
    pub index: [u32; 3],
    /// Which of a sample's stretches it is in.
    pub stretch: u32,
    /// Its warps that have not ended. With none, the place's next turn gives it a new block.
    pub running: u32,
    /// Its start, and then the end of its latest warp.
    latest: Time,
    pub barriers: Barriers,
    pub core: Core,
}

impl Block {
    #[inline(always)]
    pub fn end_warp(&mut self, time: Time) {
        (self.running, self.latest) = (self.running - 1, self.latest.max(time));
        if self.running > 0 && self.barriers.are_used() {
            self.barriers.open_complete(self.running, time);
        }
    }
}

/// Part of a grid: so many blocks, in at least so many stretches, so that neighbours still share their data.
#[derive(Clone, Copy)]
pub struct Sampled {
    pub blocks: u64,
    pub stretches: u64,
}

/// Which blocks of a grid run, and how many warps of each: equal stretches, spread evenly over a range.
#[derive(Clone, Copy)]
pub struct Blocks {
    pub grid: [u32; 3],
    pub count: u64,
    pub warps: u32,
    pub stretch: u64,
    /// Where the first and the last stretch start. Those between start at multiples of their length.
    pub starts: (u64, u64),
}

impl Blocks {
    /// With the grid's first and last block among them.
    pub fn sample(launch: &Launch, sampled: Option<Sampled>, warps: u32) -> Self {
        let Sampled { blocks: count, stretches } = sampled.unwrap_or(Sampled { blocks: launch.blocks(), stretches: 1 });
        let (wanted, row) = (count.div_ceil(stretches), u64::from(launch.grid[0]));
        // Blocks share most within an aligned group of the grid's rows, or of its blocks.
        let step = if 3 * row <= count { row } else { 1 };
        let stretch = if stretches == 1 { count } else { step << (wanted / step).max(1).ilog2() };
        let last_stretch = (count - 1) % stretch + 1;
        Self { grid: launch.grid, count, warps, stretch, starts: (0, launch.blocks() - last_stretch) }
    }

    fn stretch_of(&self, turn: u64) -> u64 {
        if turn < self.stretch { 0 } else { turn / self.stretch }
    }

    fn index(&self, turn: u64) -> [u32; 3] {
        let ([x, y, _], (first, last)) = (self.grid.map(u64::from), self.starts);
        let mut number = first + turn;
        if turn >= self.stretch {
            let (stretch, last_stretch) = (self.stretch_of(turn), self.stretch_of(self.count - 1));
            let way = (u128::from(last - first) * u128::from(stretch) / u128::from(last_stretch)) as u64;
            let aligned = if stretch < last_stretch { way - way % self.stretch } else { way };
            number = first + aligned + turn % self.stretch;
        }
        if number < x { [number, 0, 0] } else { [number % x, number / x % y, number / x / y] }.map(|axis| axis as u32)
    }
}

/// Warps of the block in a place that take their turns: one that goes on, or all as they start.
pub struct Next {
    pub place: u32,
    pub warps: Range<usize>,
    pub starts: Option<Starts>,
}

/// The times at which a block's warps start.
pub struct Starts {
    next: Time,
    each: Time,
    earliest: Time,
}

impl Starts {
    #[inline(always)]
    pub fn next(&mut self) -> Time {
        let start = self.next.max(self.earliest);
        self.next += self.each;
        start
    }
}

pub struct Scheduler {
    pub launched: Blocks,
    pub started: u64,
    pub places: Vec<Block>,
    pub warps: Vec<Warp>,
    /// When the latest block so far ended.
    pub end: Time,
    pub calendar: Calendar,
    dispatcher: Link,
    warp_starters: Vec<Link>,
    dispatch_time: Time,
    block_start: Time,
    warp_start: Time,
    barrier_time: Time,
}

impl Scheduler {
    /// For blocks of so many `threads`. `first_wave` has the SM of each block, until all places are taken.
    pub fn new(figures: &Figures, launched: Blocks, threads: u32, first_wave: &[usize], now: Time) -> Self {
        let (sms, mut places, mut warps) = (figures.sms as usize, Vec::new(), Vec::new());
        let (mut taken, per_sm) = (vec![0; sms], first_wave.len().div_ceil(sms) as u32);
        for &sm in first_wave.iter().take(launched.count.min(1 << 20) as usize) {
            for number in 0..launched.warps {
                let scheduler =
                    sm as u32 * figures.schedulers + (taken[sm] * launched.warps + number) % figures.schedulers;
                let (id, place, sm) = (warps.len() as u32, places.len() as u32, sm as u16);
                warps.push(Warp {
                    id,
                    number: number as u16,
                    place,
                    lanes: Mask::MAX >> (32 - (threads - number * 32).min(32)),
                    sm,
                    scheduler: scheduler as u16,
                    ..Warp::default()
                });
            }
            places.push(Block { sm: sm as u16, seat: sm as u32 * per_sm + taken[sm], ..Block::default() });
            taken[sm] += 1;
        }
        let mut scheduler = Self {
            launched,
            started: 0,
            calendar: Calendar::new(warps.len() + places.len(), now),
            places,
            warps,
            end: now,
            dispatcher: Link::default(),
            warp_starters: vec![Link::default(); sms],
            dispatch_time: figures.nanoseconds(figures.block_dispatch_ns),
            block_start: cycles(figures.block_start_cycles),
            warp_start: cycles(figures.warp_start_cycles),
            barrier_time: cycles(figures.barrier_cycles),
        };
        (0..scheduler.places.len() as u32).for_each(|place| scheduler.dispatch(place, now));
        scheduler
    }

    #[inline(always)]
    pub fn now(&self) -> Time {
        self.calendar.now()
    }

    pub fn dispatcher_busy(&self) -> Time {
        self.dispatcher.busy()
    }

    /// Moves on to the earliest thing to do.
    #[inline(always)]
    pub fn next(&mut self) -> Option<Next> {
        loop {
            let entry = self.calendar.pop()? as usize;
            if let Some(warp) = self.warps.get(entry) {
                return Some(Next { place: warp.place, warps: entry..entry + 1, starts: None });
            }
            let place = (entry - self.warps.len()) as u32;
            let block = &self.places[place as usize];
            if block.running > 0 {
                return Some(self.start(place));
            }
            self.dispatch(place, block.latest);
        }
    }

    /// Gives a free place the next block, if there is one.
    fn dispatch(&mut self, place: u32, free: Time) {
        if self.started < self.launched.count {
            let start = free.max(self.dispatcher.reserve(self.calendar.now(), self.dispatch_time)) + self.block_start;
            let block = &mut self.places[place as usize];
            (block.index, block.running, block.latest) =
                (self.launched.index(self.started), self.launched.warps, start);
            block.stretch = self.launched.stretch_of(self.started) as u32;
            block.barriers.reset();
            block.core.reset();
            self.started += 1;
            self.calendar.push(self.warps.len() as u32 + place, start);
        }
    }

    #[inline(always)]
    fn start(&mut self, place: u32) -> Next {
        let (&Block { sm, latest, .. }, now) = (&self.places[place as usize], self.now());
        let (each, warps) = (self.warp_start, self.launched.warps);
        let next = self.warp_starters[usize::from(sm)].reserve(now, Time::from(warps) * each);
        let first = (place * warps) as usize;
        Next { place, warps: first..first + warps as usize, starts: Some(Starts { next, each, earliest: latest }) }
    }

    #[inline(always)]
    pub fn end_block(&mut self, place: u32) {
        let end = self.places[place as usize].latest;
        self.end = self.end.max(end);
        self.calendar.push(self.warps.len() as u32 + place, end);
    }

    /// Lets the warps go on whose barriers have opened.
    #[inline(never)]
    pub fn release(&mut self, place: u32) {
        while let Some(release) = self.places[place as usize].barriers.releases.pop() {
            for number in lanes_of(release.warps) {
                let warp = &mut self.warps[(place * self.launched.warps) as usize + number];
                (warp.time, warp.rare.counted) = (warp.time.max(release.at + self.barrier_time), release.count);
                self.calendar.push(warp.id, warp.time);
            }
        }
    }

    /// The warps that wait at a barrier.
    pub fn waiting(&self) -> impl Iterator<Item = &Warp> {
        let by_place = self.places.iter().zip(self.warps.chunks(self.launched.warps as usize));
        by_place.flat_map(|(block, warps)| block.barriers.waiting().map(move |number| &warps[number]))
    }

    pub fn running(&self) -> usize {
        self.places.iter().map(|block| block.running as usize).sum()
    }
}
