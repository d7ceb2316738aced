//! Runs jobs behind a progress bar, which a terminal shows once the wait is long enough to notice.

use crate::advise::{self, Advice, Round, Tuning};
use crate::compare::{Job, Outcome};
use crate::{Diagnostic, Report, Run};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use rayon::prelude::*;
use std::time::{Duration, Instant};

pub type Finished = Result<Report, Vec<Diagnostic>>;

const STEP_BUDGET: u32 = 2_000_000;
const TICKS_PER_JOB: u64 = 1000;
const QUIET: Duration = Duration::from_millis(300);

pub fn run(job: &Job) -> Finished {
    with_bar(1, |advance| finish(job, advance))
}

/// Uses every core. The results are in the order of the jobs.
pub fn run_all(jobs: &[Job]) -> Vec<Finished> {
    with_bar(jobs.len(), |advance| jobs.par_iter().with_max_len(1).map(|job| finish(job, advance)).collect())
}

/// Takes the search for advice through its rounds. `run_all` runs each round's jobs, and may end it with an error.
pub fn advise<E>(
    job: &Job,
    tunings: &[Tuning],
    run_all: impl Fn(&[Job]) -> Result<Vec<Finished>, E>,
    error: impl Fn(Vec<Diagnostic>) -> E,
) -> Result<Advice, E> {
    let mut outcomes = vec![];
    loop {
        let results = match advise::next_with_tuning(job, tunings, &outcomes).map_err(&error)? {
            Round::Done { advice } => return Ok(advice),
            Round::Run { jobs } => run_all(&jobs)?,
        };
        if let (true, Err(errors)) = (outcomes.is_empty(), &results[0]) {
            return Err(error(errors.clone()));
        }
        outcomes.extend(results.iter().map(|result| result.as_ref().ok().map(Outcome::from)));
    }
}

fn with_bar<T>(jobs: usize, work: impl FnOnce(&(dyn Fn(u64) + Sync)) -> T) -> T {
    let style = ProgressStyle::with_template("{bar:40} {percent}%, {eta} left").expect("the template is valid");
    let length = Some(jobs as u64 * TICKS_PER_JOB);
    let bar = ProgressBar::with_draw_target(length, ProgressDrawTarget::hidden()).with_style(style);
    let start = Instant::now();
    let result = work(&|ticks| {
        if bar.is_hidden() && start.elapsed() > QUIET {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.inc(ticks);
    });
    bar.finish_and_clear();
    result
}

fn finish(job: &Job, advance: &(dyn Fn(u64) + Sync)) -> Finished {
    let mut run = Run::new(&job.source, &job.options)?;
    let mut shown = 0;
    while !run.step(STEP_BUDGET).map_err(|fault| vec![fault])? {
        let ticks = shown.max((run.report().progress * TICKS_PER_JOB as f64) as u64);
        advance(ticks - shown);
        shown = ticks;
    }
    advance(TICKS_PER_JOB.saturating_sub(shown));
    Ok(run.report())
}
