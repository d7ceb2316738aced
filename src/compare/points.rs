//! A range of runs to compare, and the figures of each. Sweeps make them, and examples bundle them.

use super::{Choice, Outcome};
use serde::{Deserialize, Serialize};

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

/// The figures at one value of the constant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Point {
    pub value: i64,
    pub time_ns: f64,
    /// A share of the time. A measurement has none.
    pub time_margin: Option<f64>,
    pub latency_cycles: Option<f64>,
    /// Bytes that the kernel asked for, over its time.
    pub gb_per_s: Option<f64>,
    pub l1_hit: Option<f64>,
    /// The share of reads past L1 that avoid DRAM.
    pub l2_hit: Option<f64>,
    pub estimated: bool,
    pub what_if: bool,
}

impl Point {
    pub fn new(value: i64, outcome: &Outcome) -> Self {
        let counters = &outcome.total.counters;
        Self {
            value,
            time_ns: counters.time_ns,
            time_margin: Some(outcome.total.time_margin),
            latency_cycles: counters.latency(),
            gb_per_s: counters.rates.useful_gb_per_s,
            l1_hit: counters.rates.l1_hit,
            l2_hit: counters.rates.l2_avoids_dram,
            estimated: outcome.estimated,
            what_if: outcome.what_if,
        }
    }

    /// How a predicted point came about.
    pub fn basis(&self) -> &'static str {
        match (self.what_if, self.estimated) {
            (false, false) => "predicted",
            (false, true) => "estimated",
            (true, false) => "what-if",
            (true, true) => "estimated what-if",
        }
    }
}
