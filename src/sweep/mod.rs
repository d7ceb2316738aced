//! One constant over a range, for several choices of hints.
//!
//! Nothing runs here: a plan lists jobs, and the caller runs them as it likes.

mod csv;
mod marks;
mod suggest;
mod values;

pub use crate::compare::{Metric, Point, Sweep};
pub use csv::csv;
pub use marks::Mark;
pub use suggest::{suggest, with_written};
pub use values::log_spaced;

use crate::collect::Collect;
use crate::compare::{Choice, Job};
use crate::{Diagnostic, examples};
use serde::{Deserialize, Serialize};

/// The most values times choices.
const MOST_RUNS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Plan {
    /// The device's name.
    pub device: String,
    /// One for each choice.
    pub curves: Vec<Curve>,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Curve {
    /// Every hint that it runs with, the pattern's too.
    pub label: String,
    /// One for each value.
    pub jobs: Vec<Job>,
    /// From silicon. Empty unless the pattern, the device and the hints are those that were measured.
    pub measured: Vec<Point>,
}

/// A curve's finished points.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Series {
    pub label: String,
    pub points: Vec<Point>,
    pub measured: Vec<Point>,
}

/// Lists the runs of a sweep. A choice that the pattern cannot take is an error; a value may still fail alone.
pub fn plan(job: &Job, sweep: &Sweep) -> Result<Plan, Vec<Diagnostic>> {
    if sweep.values.len() * sweep.choices.len() > MOST_RUNS {
        let message = format!("a sweep has at most {MOST_RUNS} runs, counting each value for each choice");
        return Err(vec![Diagnostic::error(None, message)]);
    }
    let pattern = job.open()?;
    pattern.constant(&sweep.constant)?;
    let curve = |choice: &Choice| -> Result<Curve, Vec<Diagnostic>> {
        let hinted = choice.apply(job);
        let opened = hinted.open()?;
        let jobs = sweep.values.iter().map(|&value| hinted.with(&sweep.constant, value)).collect_vec();
        Ok(Curve { label: opened.choice().label(), jobs, measured: examples::measured(&opened, &sweep.constant) })
    };
    let curves = sweep.choices.iter().map(curve).try_collect_vec()?;
    Ok(Plan { device: pattern.info.name.clone(), curves, marks: marks::capacities(&pattern, sweep) })
}
