//! Blocks take the places that occupancy allows, and their warps take turns by the clock.
//!
//! The calendar's entries are the warps, then the blocks' places.

use super::copy::Core;
use super::warp::{Stop, Warp};
use super::{Fault, Machine, World};
use crate::device::Occupancy;
use crate::ir::Launch;
use crate::memory::link::Time;

/// A place on an SM, and the block that is in it.
#[derive(Clone, Default)]
pub struct Block {
    pub sm: u16,
    /// Which of its SM's places this is.
    pub slot: u32,
    pub index: [u32; 3],
    /// The block has run, so the place's next turn gives it a new one.
    vacant: bool,
    running: u32,
    at_barrier: u32,
    /// The last warp to reach the barrier, and the latest time of any that waits or has ended.
    last_waiting: u32,
    latest: Time,
    pub core: Core,
}

fn total_blocks(launch: &Launch) -> u64 {
    launch.grid.iter().map(|&side| u64::from(side)).product()
}

/// The places that a launch fills, dealt round the SMs, and one more for scouting.
pub fn places(launch: &Launch, occupancy: Occupancy, sm_order: &[usize]) -> Vec<Block> {
    let all = (0..occupancy.blocks_per_sm)
        .flat_map(|slot| sm_order.iter().map(move |&sm| Block { sm: sm as u16, slot, ..Block::default() }));
    all.take(total_blocks(launch).min(1 << 20) as usize).chain([Block::default()]).collect()
}

impl Machine {
    pub fn total_blocks(&self) -> u64 {
        total_blocks(&self.launch)
    }

    /// The share of the blocks that have been given a place.
    pub fn share_started(&self) -> f64 {
        self.started_blocks as f64 / self.total_blocks() as f64
    }

    /// The share of the blocks that run at once.
    pub fn share_resident(&self) -> f64 {
        (self.blocks.len() - 1) as f64 / self.total_blocks() as f64
    }

    pub fn now(&self) -> Time {
        self.calendar.now()
    }

    /// Runs until `work` reaches `until`. Returns whether the launch is over.
    #[inline(never)]
    pub fn advance(&mut self, world: &mut World, until: u64) -> Result<bool, Fault> {
        while self.work < until {
            let Some(entry) = self.calendar.pop() else { return Ok(true) };
            let now = self.calendar.now();
            let Some(place) = entry.checked_sub(self.warps.len() as u32) else {
                let warp = self.restore(entry);
                self.take_turn(world, warp, now)?;
                continue;
            };
            let block = &mut self.blocks[place as usize];
            let (sm, start) = (usize::from(block.sm), block.latest);
            if block.vacant {
                self.dispatch(place, start);
                continue;
            }
            for number in 0..self.occupancy.warps_per_block {
                self.work += 1;
                let time = start.max(self.warp_starters[sm].reserve(now, self.costs.warp_start));
                let warp = self.start_warp(place, number, time);
                self.take_turn(world, warp, now)?;
            }
        }
        Ok(false)
    }

    /// Gives a free place the next block, if there is one.
    pub(super) fn dispatch(&mut self, place: u32, free: Time) {
        if self.started_blocks < self.total_blocks() {
            let start =
                free.max(self.dispatcher.reserve(self.calendar.now(), self.costs.dispatch)) + self.costs.block_start;
            self.assign(place, self.started_blocks, start);
            self.started_blocks += 1;
            self.calendar.push(self.warps.len() as u32 + place, start);
        }
    }

    pub(super) fn assign(&mut self, place: u32, number: u64, start: Time) {
        let [x, y, _] = self.launch.grid.map(u64::from);
        let block = &mut self.blocks[place as usize];
        let index = if number < x { [number, 0, 0] } else { [number % x, number / x % y, number / x / y] }
            .map(|axis| axis as u32);
        *block = Block {
            sm: block.sm,
            slot: block.slot,
            index,
            running: self.occupancy.warps_per_block,
            latest: start,
            ..Block::default()
        };
    }

    #[inline(always)]
    fn take_turn(&mut self, world: &mut World, mut warp: Warp, now: Time) -> Result<(), Fault> {
        let stop = self.run_warp(world, &mut warp, now)?;
        if !matches!(stop, Stop::End) {
            self.save(&mut warp);
        }
        let block = &mut self.blocks[warp.block as usize];
        match stop {
            Stop::Sleep => {
                self.calendar.push(warp.id, warp.time);
                return Ok(());
            }
            Stop::Barrier => (block.at_barrier, block.last_waiting) = (block.at_barrier + 1, warp.id),
            Stop::End => block.running -= 1,
        }
        block.latest = block.latest.max(warp.time);
        if block.running == 0 {
            block.vacant = true;
            self.end = self.end.max(block.latest);
            self.calendar.push(self.warps.len() as u32 + warp.block, block.latest);
        } else if block.at_barrier == block.running {
            return self.open_barrier(warp.block);
        }
        Ok(())
    }

    fn open_barrier(&mut self, place: u32) -> Result<(), Fault> {
        let (block, warps) = (&mut self.blocks[place as usize], self.occupancy.warps_per_block);
        if std::mem::take(&mut block.at_barrier) < warps {
            let waiting = self.warps[block.last_waiting as usize];
            return Err(self.missed_barrier(&waiting));
        }
        let time = block.latest + self.costs.barrier;
        for id in place * warps..(place + 1) * warps {
            self.warps[id as usize].time = time;
            self.calendar.push(id, time);
        }
        self.work += u64::from(warps);
        Ok(())
    }
}
