//! One constant over a range, for several choices of hints.
//!
//! Nothing runs here: a plan lists jobs, and the caller runs them as it likes.

use crate::compare::{Choice, Job};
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

/// Where the buffers that grow with the constant fill a cache.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Mark {
    pub label: String,
    pub value: f64,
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
