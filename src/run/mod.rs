//! A whole run, from a pattern's text to its report, in steps that a caller can spread over time.

mod causes;
mod explain;
mod finished;
mod launch;
mod notes;

use crate::device::{Device, Figures, Occupancy};
use crate::diagnostic::Diagnostic;
use crate::exec::World;
use crate::ir::{Program, Settings, Start, Step};
use crate::lang;
use crate::memory::Memory;
use crate::options::Options;
use crate::passes;
use crate::passes::own_hints::{OwnHint, own_hints};
use crate::report::ledger::Ledger;
use crate::report::{Report, Rewrite};
use explain::Timeline;
use finished::Finished;
use launch::Launch;
use std::sync::Arc;

/// Buffers start on this boundary, as the driver's large pages do.
const PAGE: u64 = 2 << 20;
/// Line numbers have 32 bits, and some are kept for local memory.
const MOST_BYTES: u64 = 500 << 30;
/// The budget that setting up a launch takes.
const LAUNCH_WORK: u64 = 5000;
/// The passes that come before the measured one in a steady start.
const WARM_UP_PASSES: u32 = 3;

/// Runs a pattern to its end.
///
/// ```
/// let source = "buffer float a[32];
///               __global__ void read(const float* a) { float v = a[threadIdx.x]; }
///               read<<<1, 32>>>(a);";
/// let report = warmline::simulate(source, &warmline::Options::default()).unwrap();
/// assert_eq!(report.total.counters.l1_load_sectors, 4.0);
/// ```
pub fn simulate(source: &str, options: &Options) -> Result<Report, Vec<Diagnostic>> {
    let mut run = Run::new(source, options)?;
    while !run.step(u32::MAX).map_err(|fault| vec![fault])? {}
    Ok(run.report())
}

/// A run in progress. The same text and options give the same report, however it is stepped.
pub struct Run {
    program: Arc<Program>,
    own_hints: Vec<OwnHint>,
    rewrites: Vec<Rewrite>,
    notes: notes::Notes,
    world: World,
    /// One for each launch.
    occupancies: Vec<Occupancy>,
    estimate: bool,
    next_step: usize,
    current: Option<Launch>,
    /// The passes through the steps: how many are over, and how many there are. Only the last is reported.
    pass: u32,
    passes: u32,
    finished: Finished,
    sampled: bool,
    timeline: Option<Timeline>,
    fault: Option<Diagnostic>,
}

impl Run {
    pub fn new(source: &str, options: &Options) -> Result<Self, Vec<Diagnostic>> {
        let program = lang::compile(source, options)?;
        let sources = program.sources.clone();
        Self::start(program, options).map_err(|error| vec![error.locate(&sources)])
    }

    fn start(mut program: Program, options: &Options) -> Result<Self, Diagnostic> {
        let device = Device::select(options, program.device.as_ref())?;
        // These speak of the text, and so come before the passes.
        let (own_hints, notes) = (own_hints(&program), notes::on_program(&program, &device));
        let rewrites = Rewrite::list(passes::compile(&mut program), &program);
        let mut occupancies = Vec::<Occupancy>::new();
        for launch in program.launches() {
            let kernel = &program.kernels[launch.kernel];
            notes::check_dialect(kernel, &device)?;
            occupancies.push(device.occupancy(
                kernel,
                launch,
                occupancies.last().map(|last| last.shared_config_bytes),
            )?);
        }
        let mut starts = vec![PAGE];
        for buffer in &program.buffers {
            starts.push(
                (starts[starts.len() - 1] + buffer.length * u64::from(buffer.element_bytes)).next_multiple_of(PAGE),
            );
            if starts[starts.len() - 1] > MOST_BYTES {
                return Err(Diagnostic::error(
                    buffer.span,
                    "with this buffer, the buffers pass the limit of 500 GiB in all",
                ));
            }
        }
        let mut memory = Memory::new(&device.figures);
        if let (Start::Dirty, Some(first)) = (program.start, program.launches().next()) {
            let set_aside = set_aside_bytes(&device.figures, &first.settings);
            memory.start_dirty(&device.figures, device.local_policy(&first.settings), set_aside);
        }
        let passes = if program.start == Start::Steady { WARM_UP_PASSES + 1 } else { 1 };
        if options.explain {
            memory.keep_history();
        }
        let program = Arc::new(program);
        Ok(Self {
            own_hints,
            notes,
            rewrites,
            world: World::new(program.clone(), device, memory, starts),
            program,
            occupancies,
            estimate: options.estimate,
            next_step: 0,
            current: None,
            pass: 0,
            passes,
            finished: Finished::default(),
            sampled: false,
            timeline: options.explain.then(Timeline::default),
            fault: None,
        })
    }

    pub fn device(&self) -> &Device {
        &self.world.device
    }

    /// Does about `budget` line requests' worth of work. Returns whether the run is over.
    pub fn step(&mut self, budget: u32) -> Result<bool, Diagnostic> {
        let mut budget = u64::from(budget.max(1));
        while budget > 0 && self.fault.is_none() && !self.is_over() {
            match self.advance(budget) {
                Ok(work) => budget = budget.saturating_sub(work),
                Err(fault) => self.fault = Some(fault.locate(&self.program.sources)),
            }
        }
        self.fault.clone().map_or(Ok(self.is_over()), Err)
    }

    fn is_over(&self) -> bool {
        self.is_pass_over() && self.pass + 1 == self.passes
    }

    fn is_pass_over(&self) -> bool {
        self.current.is_none() && self.next_step == self.program.steps.len()
    }

    /// Returns the work that it did.
    fn advance(&mut self, budget: u64) -> Result<u64, Box<Diagnostic>> {
        let Some(launch) = &mut self.current else {
            if self.is_pass_over() {
                self.begin_pass();
            } else {
                self.begin_step()?;
            }
            return Ok(LAUNCH_WORK);
        };
        let until_moment = self.timeline.as_ref().map_or(budget, Timeline::work_until_next);
        let work = launch.advance(&mut self.world, budget.min(until_moment))?;
        if let Some(timeline) = &mut self.timeline {
            timeline.advance(work, launch, &self.world, self.finished.total.time_ns);
        }
        if launch.is_over() {
            let mut ledger = launch.projected(&self.world);
            let mut between =
                self.program.steps[self.next_step..].iter().take_while(|step| !matches!(step, Step::Launch(_)));
            if between.any(|step| matches!(step, Step::FlushL2)) {
                ledger.write_back_all();
            }
            self.sampled |= launch.is_cut_short();
            self.world.now = launch.end(&self.world);
            self.finished.push(launch.report(&ledger, &self.program), &ledger);
            self.current = None;
        }
        Ok(work)
    }

    fn begin_pass(&mut self) {
        (self.pass, self.next_step, self.finished) = (self.pass + 1, 0, Finished::default());
        self.timeline = self.timeline.as_ref().map(|_| Timeline::default());
        self.world.memory.forget_counts();
    }

    fn begin_step(&mut self) -> Result<(), Box<Diagnostic>> {
        let (figures, l2) = (&self.world.device.figures, self.world.memory.l2_mut());
        self.next_step += 1;
        match &self.program.steps[self.next_step - 1] {
            Step::FlushL2 => self.world.memory.flush_l2(),
            Step::ResetPersisting => l2.limit_persisting(0),
            Step::Launch(launch) => {
                l2.set_aside(figures, set_aside_bytes(figures, &launch.settings));
                let (occupancy, sample) =
                    (self.occupancies[self.finished.launches.len()], self.estimate.then_some(self.occupancies.len()));
                self.current = Some(Launch::new(&mut self.world, launch, occupancy, sample)?);
            }
        }
        Ok(())
    }

    /// The report so far. Until the run is over, its figures are scaled up to the whole.
    pub fn report(&self) -> Report {
        let (mut launches, mut total, mut done) =
            (self.finished.launches.clone(), self.finished.total.clone(), self.finished.launches.len() as f64);
        if let Some(launch) = &self.current {
            let ledger = launch.projected(&self.world);
            launches.push(launch.report(&ledger, &self.program));
            total.add(&ledger);
            done += launch.progress();
        }
        let planned = self.occupancies.len() as f64;
        if !launches.is_empty() {
            total.extrapolate(&Ledger::default(), planned / launches.len() as f64 - 1.0);
        }
        let passes_done = f64::from(self.pass) + (done / planned.max(1.0)).min(0.999);
        launches.iter_mut().for_each(|launch| launch.summary.time_margin = self.world.device.time_error);
        let summary = total.summary(&self.program.buffers).of_launches(&launches);
        Report {
            model: crate::MODEL,
            device: self.world.device.id.clone(),
            estimated: self.sampled || !self.is_over(),
            what_if: self.notes.what_if,
            progress: if self.is_over() { 1.0 } else { passes_done / f64::from(self.passes) },
            diagnostics: self
                .program
                .diagnostics
                .iter()
                .cloned()
                .chain(self.notes.diagnostics.iter().cloned())
                .chain(self.finished.note())
                .chain(notes::on_assumed_floats(&self.program, self.world.store.assumed))
                .map(|note| note.locate(&self.program.sources))
                .collect(),
            launches,
            accesses: total.accesses(&self.program),
            own_hints: self.own_hints.clone(),
            rewrites: self.rewrites.clone(),
            explanation: self
                .timeline
                .as_ref()
                .and_then(|timeline| timeline.explanation(&self.world, &self.program, &total)),
            total: summary,
        }
    }
}

fn set_aside_bytes(figures: &Figures, settings: &Settings) -> u64 {
    let asked = settings.l2_set_aside.map_or(figures.default_set_aside_mib.bytes(), |(bytes, _)| bytes);
    asked.min(figures.max_set_aside_mib.bytes())
}
