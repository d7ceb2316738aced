//! Whole runs side by side: the answer in a sentence, and the differences from a baseline.
//!
//! Sweeps and advice are made of the same parts: a [`Choice`] of hints turns a [`Job`] into another, and running
//! that gives an [`Outcome`].

mod answer;
mod beside;
mod changes;
mod choice;
mod counts;
mod difference;
mod job;
mod pairs;
mod points;
mod profile;
mod stored;
mod units;

pub use answer::{Answer, answer, limit_name, limits_phrase};
pub use beside::{Beside, Pair, beside_profile, beside_stored, ncu_command};
pub use choice::Choice;
pub use difference::{Difference, Verdict, differences};
pub use job::Job;
pub use pairs::pair_by_name;
pub use points::{Metric, Point, Sweep};
pub use profile::{MeasuredLaunch, Profile};
pub use stored::{Culprit, Growth, StoredLaunch, StoredReport};
pub use units::{Unit, with_margin};
pub(crate) use {
    changes::Parts, choice::listed, difference::change, difference::margin_of_difference, job::Pattern, units::decimal,
};

use crate::map::Map;
use crate::report::{Bound, Counters, Limit, Report, Summary};
use serde::Deserialize;

/// The part of a `Report` that comparing runs needs. A serialised report reads as one.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Outcome {
    pub estimated: bool,
    pub what_if: bool,
    pub total: Totals,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Totals {
    pub counters: Counters,
    pub buffers: Map<String, Counters>,
    pub limit: Limit,
    #[serde(default)]
    pub limits: Vec<Bound>,
    #[serde(default)]
    pub time_margin: f64,
}

impl Outcome {
    pub fn time_ns(&self) -> f64 {
        self.total.counters.time_ns
    }
}

impl From<&Report> for Outcome {
    fn from(report: &Report) -> Self {
        Self { estimated: report.estimated, what_if: report.what_if, total: (&report.total).into() }
    }
}

impl From<&Summary> for Totals {
    fn from(Summary { counters, buffers, limit, limits, time_margin, .. }: &Summary) -> Self {
        Self {
            counters: counters.clone(),
            buffers: buffers.clone(),
            limit: *limit,
            limits: limits.clone(),
            time_margin: *time_margin,
        }
    }
}
