//! Whole runs side by side: the answer in a sentence, and the differences from a baseline.

use crate::Options;
use crate::report::{Counters, Limit, Report};
use serde::{Deserialize, Serialize};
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

/// All that one run needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Job {
    pub source: String,
    pub options: Options,
}

/// One way to hint a pattern. What it leaves out stays as written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct Choice {
    /// As in `Options::hints`.
    pub hints: BTreeMap<String, String>,
    pub set_aside_bytes: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Better,
    Worse,
    Same,
}

/// A run in words.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Answer {
    /// The parts below, joined, with any label for an estimate or a what-if.
    pub sentence: String,
    /// "188 µs"
    pub time: String,
    /// "DRAM bandwidth"
    pub limit: String,
    /// "L2 disable on x: 29% faster". Absent with no earlier run, or when the pattern means the same.
    pub change: Option<String>,
    pub verdict: Option<Verdict>,
}

/// One figure in two runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Difference {
    /// Its path in `Counters`, such as `time_ns`, `rates.l1_hit` or `bytes.fabric`.
    pub key: &'static str,
    pub label: &'static str,
    /// With their units.
    pub baseline: String,
    pub current: String,
    /// "29% faster", "+12 points", "−40%" or "no difference".
    pub change: String,
    pub verdict: Verdict,
}
