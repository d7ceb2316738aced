//! A program's steps in order, in the exact run or in one that stands in for it.

use super::explain::Timeline;
use super::finished::Finished;
use super::launch::Launch;
use super::stand_in::StandIn;
use crate::device::{Device, Figures, Occupancy};
use crate::diagnostic::Diagnostic;
use crate::exec::{Coverage, Fault, World};
use crate::ir::{Program, Settings, Start, Step};
use crate::memory::Memory;
use crate::report::ledger::Ledger;
use crate::report::{self, Explanation};
use std::sync::Arc;

/// Buffers start on this boundary, as the driver's large pages do.
const PAGE: u64 = 2 << 20;
/// Line numbers have 32 bits, and some are kept for local memory.
const MOST_BYTES: u64 = 500 << 30;
/// The budget that setting up a launch takes.
const LAUNCH_WORK: u64 = 5000;
/// The passes that come before the measured one in a steady start.
const WARM_UP_PASSES: u32 = 3;

/// A program that is known to fit its device.
pub struct Setup {
    pub program: Arc<Program>,
    pub device: Device,
    /// One for each launch.
    pub occupancies: Vec<Occupancy>,
    /// Each buffer's address, then local memory's.
    pub starts: Vec<u64>,
    explain: bool,
}

impl Setup {
    pub fn new(program: Program, device: Device, explain: bool) -> Result<Self, Diagnostic> {
        let mut occupancies = Vec::<Occupancy>::new();
        for launch in program.launches() {
            let (kernel, split) =
                (&program.kernels[launch.kernel], occupancies.last().map(|last| last.shared_config_bytes));
            super::notes::check_dialect(kernel, &device)?;
            occupancies.push(device.occupancy(kernel, launch, split)?);
        }
        let mut starts = vec![PAGE];
        for buffer in &program.buffers {
            let end = (starts[starts.len() - 1] + buffer.bytes()).next_multiple_of(PAGE);
            if end > MOST_BYTES {
                return Err(Diagnostic::error(
                    buffer.span,
                    "with this buffer, the buffers pass the limit of 500 GiB in all",
                ));
            }
            starts.push(end);
        }
        Ok(Self { program: Arc::new(program), device, occupancies, starts, explain })
    }
}

pub struct Simulation {
    pub world: World,
    pub stand_in: Option<StandIn>,
    pub finished: Finished,
    next_step: usize,
    current: Option<Launch>,
    /// The passes through the steps: how many are over, and how many there are. Only the last is reported.
    pass: u32,
    passes: u32,
    timeline: Option<Timeline>,
}

impl Simulation {
    pub fn new(setup: &Setup, stand_in: Option<StandIn>) -> Self {
        let (program, mut device) = (&setup.program, setup.device.clone());
        stand_in.iter().for_each(|stand_in| stand_in.shrink(&mut device.figures));
        let mut memory = Memory::new(&device.figures);
        if let (Start::Dirty, Some(first)) = (program.start, program.launches().next()) {
            let set_aside = set_aside_bytes(&device.figures, &first.settings);
            memory.start_dirty(&device.figures, device.local_policy(&first.settings), set_aside);
        }
        if setup.explain {
            memory.keep_history();
        }
        let mut world = World::new(program.clone(), device, memory, setup.starts.clone());
        stand_in.iter().for_each(|stand_in| stand_in.prepare(&mut world));
        Self {
            world,
            stand_in,
            finished: Finished::default(),
            next_step: 0,
            current: None,
            pass: 0,
            passes: if program.start == Start::Steady { WARM_UP_PASSES + 1 } else { 1 },
            timeline: setup.explain.then(Timeline::default),
        }
    }

    pub fn is_over(&self) -> bool {
        self.is_pass_over() && self.pass + 1 == self.passes
    }

    fn is_pass_over(&self) -> bool {
        self.current.is_none() && self.next_step == self.world.program.steps.len()
    }

    /// Returns the work that it did.
    pub fn advance(&mut self, setup: &Setup, budget: u64) -> Result<u64, Fault> {
        let Some(launch) = &mut self.current else {
            if self.is_pass_over() {
                self.begin_pass();
            } else {
                self.begin_step(setup)?;
            }
            return Ok(LAUNCH_WORK);
        };
        let until_moment = self.timeline.as_ref().map_or(budget, Timeline::work_until_next);
        let work = launch.advance(&mut self.world, budget.min(until_moment))?;
        if let Some(timeline) = &mut self.timeline {
            timeline.advance(work, launch, &self.world, self.finished.total.time_ns);
        }
        if let Some(launch) = self.current.take_if(|launch| launch.is_over()) {
            self.finish(&launch, setup);
        }
        Ok(work)
    }

    fn finish(&mut self, launch: &Launch, setup: &Setup) {
        let (counted, coverage) = (launch.accounts(&self.world), launch.machine.coverage());
        self.stand_in
            .iter_mut()
            .for_each(|stand_in| stand_in.record(&counted, &coverage, &launch.machine, &self.world));
        let mut ledger = self.accounts(launch, counted, &coverage);
        let mut between =
            setup.program.steps[self.next_step..].iter().take_while(|step| !matches!(step, Step::Launch(_)));
        if between.any(|step| matches!(step, Step::FlushL2)) {
            ledger.write_back_all();
        }
        self.world.now = launch.end(&self.world);
        self.finished.push(launch.report(&ledger, &setup.program), &ledger);
    }

    fn begin_pass(&mut self) {
        (self.pass, self.next_step, self.finished) = (self.pass + 1, 0, Finished::default());
        self.timeline = self.timeline.as_ref().map(|_| Timeline::default());
        self.world.memory.forget_counts();
        self.world.store.reset();
    }

    fn begin_step(&mut self, setup: &Setup) -> Result<(), Fault> {
        let (figures, memory) = (&self.world.device.figures, &mut self.world.memory);
        self.next_step += 1;
        match &setup.program.steps[self.next_step - 1] {
            Step::FlushL2 => memory.flush_l2(),
            Step::ResetPersisting => memory.l2_mut().limit_persisting(0),
            Step::Launch(launch) => {
                memory.l2_mut().set_aside(figures, set_aside_bytes(figures, &launch.settings));
                let occupancy = setup.occupancies[self.finished.launches.len()];
                let sampled = self.stand_in.as_ref().map(|stand_in| stand_in.blocks(launch, occupancy));
                self.current = Some(Launch::new(&mut self.world, launch, occupancy, sampled)?);
            }
        }
        Ok(())
    }

    /// Of a launch on the whole chip, from what was counted.
    fn accounts(&self, launch: &Launch, mut ledger: Ledger, coverage: &[Coverage]) -> Ledger {
        if let Some(stand_in) = &self.stand_in {
            stand_in.enlarge(&mut ledger, coverage, launch.machine.share_sampled(), &self.world.program);
        }
        ledger.add_overhead(self.world.device.figures.launch_ns);
        ledger
    }

    /// From 0 to 1.
    pub fn progress(&self, setup: &Setup) -> f64 {
        let done = self.finished.launches.len() as f64 + self.current.as_ref().map_or(0.0, Launch::progress);
        (f64::from(self.pass) + (done / setup.occupancies.len().max(1) as f64).min(0.999)) / f64::from(self.passes)
    }

    /// The launches so far, and their accounts together.
    pub fn results(&self, setup: &Setup) -> (Vec<report::Launch>, Ledger) {
        let (mut launches, mut total) = (self.finished.launches.clone(), self.finished.total.clone());
        if let Some(launch) = &self.current {
            let ledger = self.accounts(launch, launch.accounts(&self.world), &launch.machine.coverage());
            launches.push(launch.report(&ledger, &setup.program));
            total.add(&ledger);
        }
        (launches, total)
    }

    /// The whole time at the present pace, if all that is still to run is more of the present launch.
    pub fn forecast_ns(&self, setup: &Setup, so_far_ns: f64) -> Option<f64> {
        let remaining = self.current.as_ref()?.remaining_ns(&self.world)?;
        let mut to_come = setup.program.launches().skip(self.finished.launches.len());
        let present = to_come.next()?;
        let is_alike = to_come.all(|later| {
            (later.kernel, later.grid, later.block, &later.arguments)
                == (present.kernel, present.grid, present.block, &present.arguments)
        });
        let (earlier, count) = (self.finished.total.time_ns, setup.occupancies.len() - self.finished.launches.len());
        let each = so_far_ns - earlier + remaining;
        (is_alike && self.pass + 1 == self.passes && self.stand_in.is_none()).then_some(earlier + count as f64 * each)
    }

    pub fn explanation(&self, total: &Ledger) -> Option<Explanation> {
        let mut explanation = self.timeline.as_ref()?.explanation(&self.world, &self.world.program, total)?;
        self.stand_in.iter().for_each(|stand_in| stand_in.enlarge_explanation(&mut explanation));
        Some(explanation)
    }
}

fn set_aside_bytes(figures: &Figures, settings: &Settings) -> u64 {
    let asked = settings.l2_set_aside.map_or(figures.default_set_aside_mib.bytes(), |(bytes, _)| bytes);
    asked.min(figures.max_set_aside_mib.bytes())
}
