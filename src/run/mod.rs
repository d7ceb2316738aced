//! A whole run, from a pattern's text to its report, in steps that a caller can spread over time.

mod abridgement;
mod calibration;
mod causes;
mod estimate;
mod explain;
mod finished;
mod launch;
mod miniature;
mod notes;
mod sharing;
mod simulation;
mod stand_in;
mod trust;

use crate::device::Device;
use crate::diagnostic::Diagnostic;
use crate::ir::Program;
use crate::lang;
use crate::options::Options;
use crate::passes;
use crate::passes::own_hints::{OwnHint, own_hints};
use crate::report::{Report, Rewrite};
use estimate::Stage;
use simulation::{Setup, Simulation};
pub(crate) use trust::SAMPLING_ERROR;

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
    setup: Setup,
    own_hints: Vec<OwnHint>,
    notes: notes::Notes,
    rewrites: Vec<Rewrite>,
    stage: Stage,
    simulation: Simulation,
    /// The progress that earlier simulations stand for.
    earlier: f64,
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
        let setup = Setup::new(program, device, options.explain)?;
        let (stage, simulation) = if options.estimate { Stage::begin(&setup) } else { Stage::exact(&setup) };
        Ok(Self { setup, own_hints, notes, rewrites, stage, simulation, earlier: 0.0, fault: None })
    }

    pub fn device(&self) -> &Device {
        &self.setup.device
    }

    /// Does about `budget` line requests' worth of work. Returns whether the run is over.
    pub fn step(&mut self, budget: u32) -> Result<bool, Diagnostic> {
        let mut budget = u64::from(budget.max(1));
        while budget > 0 && self.fault.is_none() && !self.simulation.is_over() {
            match self.simulation.advance(&self.setup, budget) {
                Ok(work) => budget = budget.saturating_sub(work),
                // The exact run meets the fault where the chip would.
                Err(_) if self.simulation.stand_in.is_some() => {
                    self.go_on(Stage::Exact, Some(Simulation::new(&self.setup, None)));
                }
                Err(fault) => self.fault = Some(fault.locate(&self.setup.program.sources)),
            }
            if self.simulation.is_over() {
                let (stage, simulation) = self.stage.next(&self.setup, &self.simulation);
                self.go_on(stage, simulation);
            }
        }
        self.fault.clone().map_or(Ok(self.simulation.is_over()), Err)
    }

    fn go_on(&mut self, stage: Stage, simulation: Option<Simulation>) {
        if let Some(simulation) = simulation {
            (self.earlier, self.simulation) = (self.progress_at(1.0), simulation);
        }
        self.stage = stage;
    }

    /// The run's progress when its present simulation has come so far.
    fn progress_at(&self, share: f64) -> f64 {
        self.earlier + (1.0 - self.earlier) * self.stage.weight(&self.simulation) * share
    }

    /// The report so far. Until the run is over it counts only what has happened, as a beginning is no guide to the rest.
    pub fn report(&self) -> Report {
        let (Setup { program, device, .. }, simulation) = (&self.setup, &self.simulation);
        let (mut launches, total) = simulation.results(&self.setup);
        let sampling_error = if let Stage::Trusted(error) = self.stage { error } else { 0.0 };
        for launch in &mut launches {
            launch.summary.time_margin = launch.summary.margin(device, sampling_error);
        }
        let notes = program.diagnostics.iter().chain(&self.notes.diagnostics).cloned();
        let notes = notes
            .chain(simulation.finished.note())
            .chain(notes::on_assumed_floats(program, simulation.world.store.assumed));
        Report {
            model: crate::MODEL,
            device: device.id.clone(),
            estimated: simulation.stand_in.is_some() || !simulation.is_over(),
            what_if: self.notes.what_if,
            progress: if simulation.is_over() { 1.0 } else { self.progress_at(simulation.progress(&self.setup)) },
            forecast_ns: simulation.forecast_ns(&self.setup, total.time_ns),
            diagnostics: notes.map(|note| note.locate(&program.sources)).collect(),
            accesses: total.accesses(program),
            rewrites: self.rewrites.clone(),
            own_hints: self.own_hints.clone(),
            explanation: simulation.explanation(&total),
            total: total.summary(&program.buffers).of_launches(&launches),
            launches,
        }
    }
}
