//! Whole runs side by side: the answer in a sentence, and the differences from a baseline.
//!
//! Sweeps and advice are made of the same parts: a [`Choice`] of hints turns a [`Job`] into another, and running
//! that gives an [`Outcome`].

mod answer;
mod changes;
mod choice;
mod difference;
mod job;
mod units;

pub use answer::{Answer, answer, limit_name};
pub use choice::Choice;
pub use difference::{Difference, Verdict, differences};
pub use job::Job;
pub use units::Unit;
pub(crate) use {changes::Parts, job::Pattern, units::decimal};

use crate::report::{Counters, Limit, Report};
use serde::Deserialize;
use std::collections::BTreeMap;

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
    pub buffers: BTreeMap<String, Counters>,
    pub limit: Limit,
}

impl From<&Report> for Outcome {
    fn from(Report { estimated, what_if, total, .. }: &Report) -> Self {
        let total = Totals { counters: total.counters.clone(), buffers: total.buffers.clone(), limit: total.limit };
        Self { estimated: *estimated, what_if: *what_if, total }
    }
}
