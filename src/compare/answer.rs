//! The sentence above the charts.

use super::difference::change;
use super::{Job, Outcome, Unit, Verdict};
use crate::report::Limit;
use serde::Serialize;

/// More changes than this are counted instead of named.
const MOST_NAMED: usize = 3;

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

/// `earlier` is the run before the last change, or a pinned baseline.
pub fn answer(job: &Job, outcome: &Outcome, earlier: Option<(&Job, &Outcome)>) -> Answer {
    let time_ns = outcome.total.counters.time_ns;
    let (time, limit) = (Unit::Nanoseconds.format(time_ns), limit_name(outcome.total.limit).to_owned());
    let effect = earlier.and_then(|(earlier_job, earlier)| {
        let (effect, verdict) = change(Unit::Nanoseconds, earlier.total.counters.time_ns, time_ns);
        let rough = (earlier.estimated || outcome.estimated) && verdict != Verdict::Same;
        Some((format!("{}: {}{effect}", cause(earlier_job, job)?, if rough { "about " } else { "" }), verdict))
    });
    let (change, verdict) = effect.unzip();
    let basis = if outcome.estimated { "Estimated" } else { "Predicted" };
    let what_if = if outcome.what_if { " as a what-if" } else { "" };
    let mut sentence = format!("{basis} {time}{what_if}, limited by {limit}.");
    sentence.extend(change.iter().map(|change| format!(" {change}.")));
    Answer { sentence, time, limit, change, verdict }
}

fn cause(earlier: &Job, job: &Job) -> Option<String> {
    let changes = job.open().ok()?.changes_from(&earlier.open().ok()?, None);
    match changes.len() {
        0 => None,
        1..=MOST_NAMED => Some(changes.join(", ")),
        count => Some(format!("These {count} changes")),
    }
}

/// Completes "limited by".
pub fn limit_name(limit: Limit) -> &'static str {
    match limit {
        Limit::Latency => "memory latency",
        Limit::Issue => "instruction issue",
        Limit::BlockLaunch => "the rate of block launches",
        Limit::LaunchOverhead => "launch overhead",
        Limit::L1 => "L1 throughput",
        Limit::SmLink => "the links to L2",
        Limit::L2 => "L2 bandwidth",
        Limit::Fabric => "the fabric between L2 partitions",
        Limit::Dram => "DRAM bandwidth",
    }
}
