//! Finds a launch that cannot end, without waiting for thousands of warps to reach the limit of trips together.
//!
//! When no warp has ended for long, a block runs ahead by itself, without the caches, to see whether one ever does.

use super::code::{Code, Op, Pc};
use super::faults::Trouble;
use super::scheduler::Next;
use super::warp::Warp;
use super::{Fault, Machine, World};
use crate::collect::Collect;
use std::mem::{replace, swap};

/// These three are amounts of work: between looks, without progress before a block runs ahead, and that it then gets.
const LOOK_EVERY: u64 = 1 << 18;
const PATIENCE: u64 = 1 << 24;
pub const MOST_WORK: u64 = 1 << 27;
/// To the buffers that steer, while no warp ends.
pub const MOST_CHANGES: u64 = 1 << 26;

#[derive(Default)]
pub struct Watchdog {
    looked_at: u64,
    /// The work since a warp ended or a buffer that steers changed, and such changes since a warp ended.
    quiet: Spell,
    restless: Spell,
}

/// How much of something goes by while a count of progress stands still.
#[derive(Default)]
struct Spell {
    progress: Option<u64>,
    start: u64,
    is_known: bool,
}

impl Spell {
    /// True once in a spell, when it has lasted longer than `most`.
    fn passes(&mut self, most: u64, progress: u64, now: u64) -> bool {
        if self.progress != Some(progress) {
            *self = Self { progress: Some(progress), start: now, is_known: false };
        }
        now - self.start > most && !replace(&mut self.is_known, true)
    }
}

impl Watchdog {
    /// The work at which it next has to `look`.
    pub fn due(&self) -> u64 {
        self.looked_at + LOOK_EVERY
    }

    pub fn look(&mut self, machine: &mut Machine, world: &World) -> Result<(), Fault> {
        let (ended, changes) = (machine.warps_ended(), world.store.buffer_changes);
        self.looked_at = machine.work();
        if self.quiet.passes(PATIENCE, ended + changes, self.looked_at) {
            machine.find_progress(world, true)?;
        }
        if self.restless.passes(MOST_CHANGES, ended, changes) {
            machine.find_progress(world, false)?;
        }
        Ok(())
    }
}

impl Machine {
    pub(super) fn warps_ended(&self) -> u64 {
        self.scheduler.started * u64::from(self.scheduler.launched.warps) - self.scheduler.running() as u64
    }

    /// Fails if no suspect's block gets on by itself. One that does may be what the others wait for.
    fn find_progress(&mut self, world: &World, is_quiet: bool) -> Result<(), Fault> {
        let (mut verdict, mut tried) = (Ok(()), Vec::new());
        for (id, loop_end) in self.suspects() {
            let place = self.scheduler.warps[id as usize].place;
            if tried.contains(&place) {
                continue;
            }
            tried.push(place);
            let fault = match self.run_ahead(world, place, is_quiet) {
                Ok(true) => return Ok(()),
                Err(fault) if is_quiet => fault,
                _ => self.fault(&Trouble::Stalled { loop_end, is_quiet }, id),
            };
            verdict = verdict.and(Err(fault));
            if !world.store.keeps_any() {
                break;
            }
        }
        verdict
    }

    /// One warp for each loop that any is in, with the loop's last step. Those known to wait for others come last.
    fn suspects(&self) -> Vec<(u32, Pc)> {
        let (code, mut suspects) = (&self.plan.code, Vec::new());
        let mut is_seen = vec![false; code.steps.len()];
        for is_idle in [false, true] {
            for warp in self.awake().filter(|warp| warp.rare.watch.idle_at.is_some() == is_idle) {
                if !is_seen[warp.pc as usize] {
                    let end = end_of_loop(code, warp.pc);
                    suspects.extend((!is_seen[end as usize]).then_some((warp.id, end)));
                    (is_seen[warp.pc as usize], is_seen[end as usize]) = (true, true);
                }
            }
        }
        suspects
    }

    /// The warps that have neither ended nor stopped at a barrier.
    fn awake(&self) -> impl Iterator<Item = &Warp> {
        self.scheduler.warps.iter().filter(|warp| {
            let block = &self.scheduler.places[warp.place as usize];
            block.running > 0
                && warp.pc <= self.plan.code.end()
                && block.barriers.waiting().all(|number| number != usize::from(warp.number))
        })
    }

    /// Whether, from here on and by itself, a block ends a warp or, if that is enough, changes a buffer that steers.
    fn run_ahead(&mut self, world: &World, place: u32, change_is_enough: bool) -> Result<bool, Fault> {
        let (mut fork, mut store) = (self.fork(world, place)?, world.store.clone());
        let (running, mut gets_on) = (fork.scheduler.running(), Ok(false));
        self.lend_shapes(&mut fork);
        while matches!(gets_on, Ok(false)) && fork.work() < MOST_WORK {
            let outcome = fork.advance_on(&world.device, None, &mut store, fork.work() + LOOK_EVERY);
            let has_changed = change_is_enough && store.buffer_changes != world.store.buffer_changes;
            gets_on = if has_changed || fork.scheduler.running() < running { Ok(true) } else { outcome };
        }
        fork.lend_shapes(self);
        gets_on
    }

    /// A launch of which only the block in this place is left, as it is now.
    fn fork(&self, world: &World, place: u32) -> Result<Self, Fault> {
        let (own, saved) = (&self.scheduler, self.plan.code.saved);
        let sms = own.places.iter().map(|block| usize::from(block.sm)).collect_vec();
        let mut fork = Self::for_blocks(self.plan.clone(), &world.device, own.launched, &sms, self.now())?;
        let scheduler = &mut fork.scheduler;
        while let Some(Next { place, .. }) = scheduler.next() {
            scheduler.places[place as usize].running = 0;
        }
        scheduler.started = own.launched.count;
        scheduler.places[place as usize] = own.places[place as usize].clone();
        for warp in own.warps.iter().filter(|warp| warp.place == place) {
            let registers = warp.id as usize * saved..(warp.id as usize + 1) * saved;
            fork.saved[registers.clone()].copy_from_slice(&self.saved[registers]);
            fork.loose += warp.loose.len();
            scheduler.warps[warp.id as usize] = warp.clone();
        }
        self.awake().filter(|warp| warp.place == place).for_each(|warp| scheduler.calendar.push(warp.id, warp.time));
        Ok(fork)
    }

    /// Saved registers name their shapes by the numbers that the frame gave them.
    fn lend_shapes(&mut self, other: &mut Self) {
        swap(&mut self.interpreter.frame, &mut other.interpreter.frame);
        swap(&mut self.interpreter.threads, &mut other.interpreter.threads);
    }
}

/// Of the innermost loop around a step, or else of the kernel.
fn end_of_loop(code: &Code, pc: Pc) -> Pc {
    let goes_back = |&end: &Pc| matches!(code.steps[end as usize].op, Op::Repeat { target, .. } if target <= pc);
    (pc..code.end()).find(goes_back).unwrap_or(code.end())
}
