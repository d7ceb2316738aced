//! One constant over a range, for several choices of hints.
//!
//! Nothing runs here: a plan lists jobs, and the caller runs them as it likes.

mod csv;
mod marks;
mod suggest;
mod values;

pub use csv::csv;
pub use marks::Mark;
pub use suggest::suggest;
pub use values::log_spaced;

use crate::compare::{Choice, Job, Outcome};
use crate::{Diagnostic, examples};
use serde::{Deserialize, Serialize};

/// The most values times choices.
const MOST_RUNS: usize = 1000;

/// What to sweep.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Sweep {
    pub constant: String,
    pub values: Vec<i64>,
    pub choices: Vec<Choice>,
    /// The figure to plot first.
    pub metric: Metric,
}

/// A field of `Point`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    #[default]
    TimeNs,
    LatencyCycles,
    GbPerS,
    L1Hit,
    L2Hit,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Plan {
    /// One for each choice.
    pub curves: Vec<Curve>,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Curve {
    pub label: String,
    /// One for each value.
    pub jobs: Vec<Job>,
    /// From silicon. Empty unless the pattern, the device and the hints are those that were measured.
    pub measured: Vec<Point>,
}

/// The figures at one value of the constant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Point {
    pub value: i64,
    pub time_ns: f64,
    pub latency_cycles: Option<f64>,
    /// Bytes that the kernel asked for, over its time.
    pub gb_per_s: Option<f64>,
    pub l1_hit: Option<f64>,
    /// The share of reads past L1 that avoid DRAM.
    pub l2_hit: Option<f64>,
    pub estimated: bool,
    pub what_if: bool,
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
    let curve = |choice: &Choice| {
        let hinted = choice.apply(job);
        let opened = hinted.open()?;
        let is_plain = opened.choice().without_defaults() == Choice::default();
        let label = if is_plain { "No hints".to_owned() } else { choice.label() };
        let jobs = sweep.values.iter().map(|&value| hinted.with(&sweep.constant, value)).collect();
        Ok(Curve { label, jobs, measured: examples::measured(&opened, &sweep.constant) })
    };
    let curves = sweep.choices.iter().map(curve).collect::<Result<_, Vec<Diagnostic>>>()?;
    Ok(Plan { curves, marks: marks::capacities(&pattern, sweep) })
}

impl Point {
    pub fn new(value: i64, outcome: &Outcome) -> Self {
        let counters = &outcome.total.counters;
        Self {
            value,
            time_ns: counters.time_ns,
            latency_cycles: counters.latency(),
            gb_per_s: counters.rates.useful_gb_per_s,
            l1_hit: counters.rates.l1_hit,
            l2_hit: counters.rates.l2_avoids_dram,
            estimated: outcome.estimated,
            what_if: outcome.what_if,
        }
    }
}
