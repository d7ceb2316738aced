//! Finds a launch that cannot end, without waiting for thousands of warps to reach the limit of trips together.
//!
//! When no warp has ended for long, a block runs ahead by itself, without the caches, to see whether one ever does.

use super::code::{Code, Op, Pc};
use super::faults::Trouble;
use super::scheduler::Next;
use super::warp::Warp;
use super::{Fault, Machine, World};
use crate::collect::Collect;
use std::mem::swap;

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
    looks: u32,
}

impl Spell {
    /// True when the spell has lasted longer than `most`, and again each time that its length doubles.
    fn passes(&mut self, most: u64, progress: u64, now: u64) -> bool {
        if self.progress != Some(progress) {
            *self = Self { progress: Some(progress), start: now, looks: 0 };
        }
        let is_due = (now - self.start) >> self.looks > most;
        self.looks += u32::from(is_due);
        is_due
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

/// What becomes of a block that runs by itself.
enum Ahead {
    GetsOn,
    /// It may only lack what another block does, which proves nothing.
    MayWait,
    Stuck(Fault),
}

impl Machine {
    pub(super) fn warps_ended(&self) -> u64 {
        self.scheduler.started * u64::from(self.scheduler.launched.warps) - self.scheduler.running() as u64
    }

    /// Fails if a suspect's block is stuck and none gets on. One that does may be what the others wait for.
    fn find_progress(&mut self, world: &World, is_quiet: bool) -> Result<(), Fault> {
        let (mut verdict, mut tried) = (Ok(()), Vec::new());
        for (id, loop_end) in self.suspects() {
            let place = self.scheduler.warps[id as usize].place;
            if tried.contains(&place) {
                continue;
            }
            tried.push(place);
            match self.run_ahead(world, id, loop_end, is_quiet)? {
                Ahead::GetsOn => return Ok(()),
                Ahead::MayWait => {}
                Ahead::Stuck(fault) => verdict = verdict.and(Err(fault)),
            }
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

    /// Runs a suspect's block by itself. It gets on if a warp ends, if it leaves the suspect's loop, or in a quiet
    /// spell if a buffer that steers changes.
    fn run_ahead(&mut self, world: &World, id: u32, loop_end: Pc, is_quiet: bool) -> Result<Ahead, Fault> {
        let (mut fork, mut store) = (self.fork(world, self.scheduler.warps[id as usize].place)?, world.store.clone());
        let (running, mut gets_on, mut outcome) = (fork.scheduler.running(), false, Ok(false));
        self.lend_shapes(&mut fork);
        while !gets_on && matches!(outcome, Ok(false)) && fork.work() < MOST_WORK {
            outcome = fork.advance_on(&world.device, None, &mut store, fork.work() + LOOK_EVERY);
            let has_changed = is_quiet && store.buffer_changes != world.store.buffer_changes;
            gets_on = has_changed || fork.scheduler.running() < running;
        }
        fork.lend_shapes(self);

        // Only through a buffer that steers can one block hold up another.
        let blocks_talk = store.keeps_any();
        if gets_on || blocks_talk && !fork.awake().any(|warp| is_in_nest(&self.plan.code, warp.pc, loop_end)) {
            return Ok(Ahead::GetsOn);
        }
        // The run itself soon finds a true fault, or that all blocks wait. A search takes too long to come full circle.
        let blocks = (self.scheduler.running() / running) as u64;
        let searches = is_quiet && fork.all_are_idle(&store) && fork.work() * blocks > MOST_WORK;
        Ok(match outcome {
            Err(_) if blocks_talk && !searches && !fork.is_in_endless_loop() => Ahead::MayWait,
            Err(fault) if is_quiet => Ahead::Stuck(fault),
            _ => Ahead::Stuck(self.fault(&Trouble::Stalled { loop_end, is_quiet }, id)),
        })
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

/// Whether a warp is in the loop that ends at `end`, or directly in one around it.
fn is_in_nest(code: &Code, pc: Pc, end: Pc) -> bool {
    // A warp that fails at a loop's last step is just past it.
    let holds = |end: Pc, pc: Pc| matches!(code.steps[end as usize].op, Op::Repeat { target, .. } if (target..=end + 1).contains(&pc));
    holds(end, pc) || holds(end_of_loop(code, pc), end)
}
