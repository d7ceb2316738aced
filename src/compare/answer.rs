//! The sentence above the charts.

use super::difference::change;
use super::units::margin;
use super::{Job, Outcome, Unit, Verdict};
use crate::collect::Collect;
use crate::report::{Bound, Limit};
use serde::Serialize;

/// A run in words.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Answer {
    /// The parts below, joined, with any label for an estimate or a what-if.
    pub sentence: String,
    /// "188 µs"
    pub time: String,
    /// "±12%"
    pub margin: String,
    /// "DRAM bandwidth", or "DRAM bandwidth, then L2 bandwidth"
    pub limit: String,
    /// "L2 disable on x: 29% faster". Absent with no earlier run, or when the pattern means the same.
    pub change: Option<String>,
    /// The time that the change is counted from: "264 µs".
    pub against: Option<String>,
    pub verdict: Option<Verdict>,
}

/// `earlier` is the run before the last change, or a pinned baseline.
pub fn answer(job: &Job, outcome: &Outcome, earlier: Option<(&Job, &Outcome)>) -> Answer {
    let time_ns = outcome.total.counters.time_ns;
    let (time, limit) = (Unit::Nanoseconds.format(time_ns), limits_phrase(&outcome.total.limits));
    let margin = margin(outcome.total.time_margin);
    let basis = if outcome.estimated { "Estimated" } else { "Predicted" };
    let what_if = if outcome.what_if { " as a what-if" } else { "" };
    let sentence = format!("{basis} {time} {margin}{what_if}, limited by {limit}.");
    let mut answer = Answer { sentence, time, margin, limit, change: None, against: None, verdict: None };

    if let Some((earlier_job, earlier)) = earlier
        && let Some(cause) = cause(earlier_job, job)
    {
        let earlier_ns = earlier.total.counters.time_ns;
        let (effect, verdict) = change(Unit::Nanoseconds, earlier_ns, time_ns);
        let rough = (earlier.estimated || outcome.estimated) && verdict != Verdict::Same;
        let change = format!("{cause}: {}{effect}", if rough { "about " } else { "" });
        let against = Unit::Nanoseconds.format(earlier_ns);
        answer.sentence += &format!(" {change}, against {against}.");
        (answer.change, answer.against, answer.verdict) = (Some(change), Some(against), Some(verdict));
    }
    answer
}

fn cause(earlier: &Job, job: &Job) -> Option<String> {
    let changes = job.open().ok()?.changes_from(&earlier.open().ok()?, None);
    (!changes.is_empty()).then(|| changes.join(", "))
}

/// Completes "limited by", for a launch or for several.
pub fn limits_phrase(bounds: &[Bound]) -> String {
    let phrase = |bound: &Bound| match bound.also {
        // The one nearer to DRAM comes first, as people know such a kernel by it.
        Some(also) => format!("{} and {}", limit_name(bound.limit.max(also)), limit_name(bound.limit.min(also))),
        None => limit_name(bound.limit).to_owned(),
    };
    bounds.iter().map(phrase).join(", then ")
}

/// Completes "limited by".
pub fn limit_name(limit: Limit) -> &'static str {
    match limit {
        Limit::Latency => "memory latency",
        Limit::Issue => "instruction issue",
        Limit::SpecialFunctions => "the special function units",
        Limit::Fp64 => "double-precision arithmetic",
        Limit::TensorCores => "the tensor cores",
        Limit::BlockLaunch => "the rate of block launches",
        Limit::LaunchOverhead => "launch overhead",
        Limit::L1 => "L1 throughput",
        Limit::SmLink => "the links to L2",
        Limit::L2 => "L2 bandwidth",
        Limit::Fabric => "the fabric between L2 partitions",
        Limit::Dram => "DRAM bandwidth",
    }
}
