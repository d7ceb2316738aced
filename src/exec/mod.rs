//! Runs a launch: a scheduler gives warps their turns, an interpreter runs them, and a load/store unit
//! sends their accesses to `memory`.
//!
//! Reuse between blocks that run together, hits on lines still in flight, the latency histogram and
//! the kernel's time all come from this one schedule.

mod barriers;
mod calendar;
mod census;
mod code;
mod compile;
mod divergence;
mod faults;
mod interpreter;
mod lengths;
mod load_store;
mod npu_core;
mod pipes;
mod scheduler;
mod scout;
mod spin;
mod stall;
mod stuck;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests;
mod threads;
mod unknown;
mod values;
mod warp;

pub use compile::Cut;
pub use faults::Fault;
pub use load_store::{Coverage, LOCAL_OWNER, Trail};
pub use scheduler::Sampled;
pub use stall::Watchdog;

use crate::device::{Device, Occupancy};
use crate::ir::{Builtin, Expr, Launch, Program, each_statement, fold};
use crate::memory::link::{Time, cycles};
use crate::memory::{Limit, Memory};
use crate::passes::slice::{self, Needs};
use crate::report::ledger::{Entry, Key};
use code::{Code, Site, SiteId};
use faults::Trouble;
use interpreter::{Interpreter, LEAD, Stop, Turn};
use scheduler::{Blocks, Next, Scheduler};
use std::sync::Arc;
use values::{Store, Value};
use warp::Warp;

/// Live values in all resident warps: of 16 bytes each, and of 256 where they are loose.
const MOST_SAVED: usize = 1 << 22;
const MOST_LOOSE: usize = 1 << 20;

/// Later instructions arrive while the first ones run.
const FETCHED_AHEAD: f64 = 512.0;

/// What lasts from launch to launch.
pub struct World {
    pub program: Arc<Program>,
    pub device: Device,
    pub memory: Memory,
    pub store: Store,
    pub now: Time,
    /// Each buffer's address, then local memory's.
    pub starts: Vec<u64>,
    /// For an estimate whose blocks stop early.
    pub cut: Option<Cut>,
    /// For each kernel.
    needs: Vec<Needs>,
    most_shapes: usize,
}

impl World {
    pub fn new(program: Arc<Program>, device: Device, memory: Memory, starts: Vec<u64>) -> Self {
        let slice = slice::slice(&program);
        let store = Store::new(program.clone(), slice.buffers);
        Self {
            program,
            device,
            memory,
            store,
            now: 0,
            starts,
            cut: None,
            needs: slice.kernels,
            most_shapes: values::MOST_SHAPES,
        }
    }

    /// Whether a kernel asks which SM it is on, or how many there are.
    pub fn counts_sms(&self) -> bool {
        let (mut asks, is_question) =
            (false, |expr: &Expr| matches!(expr, Expr::Builtin(Builtin::Sm | Builtin::SmCount, _)));
        for kernel in &self.program.kernels {
            each_statement(&kernel.body, &mut |stmt| {
                asks |= stmt.exprs().iter().any(|expr| fold::contains(expr, &is_question))
            });
        }
        asks
    }
}

/// All about a launch that stays as it is while it runs.
pub struct Plan {
    program: Arc<Program>,
    launch: Launch,
    pub occupancy: Occupancy,
    code: Code,
    starts: Vec<u64>,
    most_shapes: usize,
    is_sampled: bool,
}

/// One launch in progress.
pub struct Machine {
    pub plan: Arc<Plan>,
    scheduler: Scheduler,
    interpreter: Interpreter,
    /// The registers of the warps that are not running, and how many of them are loose.
    saved: Vec<Value>,
    loose: usize,
    /// Warps that started or stopped at a barrier.
    turns: u64,
}

impl Machine {
    pub fn new(
        world: &mut World,
        launch: &Launch,
        occupancy: Occupancy,
        sampled: Option<Sampled>,
    ) -> Result<Self, Fault> {
        let code = compile::compile(world, launch, occupancy);
        let (program, starts, most_shapes) = (world.program.clone(), world.starts.clone(), world.most_shapes);
        let plan = Plan {
            program,
            launch: launch.clone(),
            occupancy,
            code,
            starts,
            most_shapes,
            is_sampled: sampled.is_some(),
        };
        let blocks = Blocks::sample(launch, sampled, occupancy.warps_per_block);
        let first_wave = world.memory.placement.first_wave(occupancy.blocks_per_sm, blocks.count);
        let machine = Self::for_blocks(Arc::new(plan), &world.device, blocks, &first_wave, world.now)?;
        world.memory.begin_launch(&world.device.figures, occupancy.l1_bytes, &machine.busy_sms());
        world.store.forget_arrays();
        Ok(machine)
    }

    fn for_blocks(
        plan: Arc<Plan>,
        device: &Device,
        blocks: Blocks,
        first_wave: &[usize],
        now: Time,
    ) -> Result<Self, Fault> {
        let fetching = cycles(plan.code.instructions.min(FETCHED_AHEAD) * device.figures.instruction_fetch_cycles);
        let threads = plan.launch.block.iter().product();
        let scheduler = Scheduler::new(&device.figures, blocks, threads, first_wave, now + fetching);
        let saved = scheduler.warps.len() * plan.code.saved;
        if saved > MOST_SAVED {
            return Err(faults::too_many_values(&plan));
        }
        let interpreter = Interpreter::new(&plan, device);
        Ok(Self { plan, scheduler, interpreter, saved: vec![Value::default(); saved], loose: 0, turns: 0 })
    }

    /// Runs until the work reaches `until`. Returns whether the launch is over.
    pub fn advance(&mut self, world: &mut World, until: u64) -> Result<bool, Fault> {
        self.advance_on(&world.device, Some(&mut world.memory), &mut world.store, until)
    }

    #[inline(never)]
    fn advance_on(
        &mut self,
        device: &Device,
        mut memory: Option<&mut Memory>,
        store: &mut Store,
        until: u64,
    ) -> Result<bool, Fault> {
        while self.work() < until {
            let Some(next) = self.scheduler.next() else { return self.finish().map(|()| true) };
            self.take_turns(device, memory.as_deref_mut(), store, next)?;
        }
        Ok(false)
    }

    /// With nothing left to run, a warp that waits would wait for ever.
    fn finish(&self) -> Result<(), Fault> {
        self.scheduler.waiting().next().map_or(Ok(()), |warp| Err(self.fault(&Trouble::Deadlock, warp.id)))
    }

    #[inline(always)]
    fn take_turns(
        &mut self,
        device: &Device,
        memory: Option<&mut Memory>,
        store: &mut Store,
        Next { place, warps, mut starts }: Next,
    ) -> Result<(), Fault> {
        let Self { plan, scheduler, interpreter, .. } = self;
        let (now, block) = (scheduler.now(), &mut scheduler.places[place as usize]);
        let Some((warp, others)) = scheduler.warps[warps].split_first_mut() else { return Ok(()) };
        // With no caches to share there is no need to take turns, and an endless loop shows in one warp.
        let horizon = if memory.is_some() { now + LEAD } else { Time::MAX };
        let mut turn = Turn { plan, device, memory, store, block, warp, now, horizon };
        let (saved, mut others, mut idler) = (plan.code.saved, others.iter_mut(), None);
        loop {
            if let Some(starts) = &mut starts {
                self.turns += 1;
                turn.warp.start(starts.next());
                interpreter.frame.clear(saved);
            } else {
                self.loose -= turn.warp.loose.len();
                interpreter.frame.restore(&self.saved[turn.warp.id as usize * saved..][..saved], &mut turn.warp.loose);
            }
            match (interpreter.run(&mut turn), &mut *turn.warp) {
                (Err(trouble), &mut Warp { id, .. }) => return Err(self.fault(&trouble, id)),
                (Ok(Stop::End), warp) => turn.block.end_warp(warp.time),
                (Ok(stop), warp) => {
                    interpreter.frame.save(&mut self.saved[warp.id as usize * saved..][..saved], &mut warp.loose);
                    self.loose += warp.loose.len();
                    match stop {
                        _ if self.loose > MOST_LOOSE => return Err(faults::too_many_values(plan)),
                        Stop::Blocked => self.turns += 1,
                        _ => scheduler.calendar.push(warp.id, warp.time),
                    }
                    idler = if matches!(stop, Stop::Idle) { Some(warp.id) } else { idler };
                }
            }
            let Some(warp) = others.next() else { break };
            turn.warp = warp;
        }
        let (has_ended, releases_warps) = (turn.block.running == 0, !turn.block.barriers.releases.is_empty());
        if let Some(id) = idler.filter(|_| self.all_are_idle(store)) {
            return Err(self.fault(&Trouble::EndlessWait, id));
        }
        if has_ended {
            self.scheduler.end_block(place);
        } else if releases_warps {
            self.scheduler.release(place);
        }
        Ok(())
    }

    /// Whether every running warp waits, in a loop or at a barrier, for another.
    #[cold]
    fn all_are_idle(&self, store: &Store) -> bool {
        let in_loops = self.scheduler.warps.iter().filter(|warp| warp.rare.watch.idle_at == Some(store.changes));
        in_loops.count() + self.scheduler.waiting().count() >= self.scheduler.running()
    }

    /// Line requests, loop trips and warps' turns so far.
    #[inline(always)]
    pub fn work(&self) -> u64 {
        self.turns + self.interpreter.trips + self.interpreter.load_store.lines
    }

    pub fn now(&self) -> Time {
        self.scheduler.now()
    }

    /// The latest time at which anything started so far ends.
    pub fn end(&self) -> Time {
        self.scheduler.end.max(self.interpreter.load_store.end)
    }

    /// The share of the blocks that have been given a place.
    pub fn share_started(&self) -> f64 {
        self.scheduler.started as f64 / self.scheduler.launched.count as f64
    }

    /// The share of the grid's blocks that run at all.
    pub fn share_sampled(&self) -> f64 {
        self.scheduler.launched.count as f64 / self.plan.launch.blocks() as f64
    }

    /// Whether a kernel in C++ has an access that no warp has made. Compiled kernels have many, in their loops' remainders.
    pub fn has_unreached_access(&self) -> bool {
        let is_unreached =
            |(id, site): (u32, &Site)| site.array.is_none() && !self.interpreter.load_store.has_reached(SiteId(id));
        !self.plan.program.kernels[self.plan.launch.kernel].optimised
            && (0..).zip(&self.plan.code.sites).any(is_unreached)
    }

    /// For each buffer. Empty unless the launch is sampled.
    pub fn coverage(&self) -> Vec<Coverage> {
        self.interpreter.load_store.touched.coverage(self.plan.program.buffers.len())
    }

    /// Adds a sampled launch to those before it. Returns the bytes that it touched in their gaps.
    pub fn extend(&self, trail: &mut Trail, coverage: &[Coverage]) -> f64 {
        trail.extend(&self.interpreter.load_store.touched, coverage)
    }

    /// What each access has done so far.
    pub fn entries(&self) -> impl Iterator<Item = (Key, Entry)> {
        self.interpreter.load_store.entries(&self.plan.code)
    }

    /// The busy time of the block dispatcher, and of the busiest of each of the SMs' pipes.
    pub fn busy(&self) -> impl Iterator<Item = (Limit, Time)> {
        let mut pipes = self.interpreter.pipes.busy();
        for (limit, busy) in &mut pipes {
            *busy += self.scheduler.places.iter().map(|block| block.core.busy(*limit)).max().unwrap_or(0);
        }
        pipes.into_iter().chain([(Limit::BlockLaunch, self.scheduler.dispatcher_busy())])
    }

    pub fn busy_sms(&self) -> Vec<usize> {
        let sms = || self.scheduler.places.iter().map(|block| usize::from(block.sm));
        let mut is_busy = vec![false; sms().max().map_or(0, |last| last + 1)];
        sms().for_each(|sm| is_busy[sm] = true);
        (0..is_busy.len()).filter(|&sm| is_busy[sm]).collect()
    }
}
