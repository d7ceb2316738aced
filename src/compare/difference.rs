//! Each figure of a run against a baseline.

use super::units::{Unit, three_digits};
use crate::report::Counters;
use serde::Serialize;

/// A change below this share, or this many hundredths of a rate, reads as no difference.
const NEGLIGIBLE: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Better,
    Worse,
    Same,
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

type Figure = (&'static str, &'static str, Unit, fn(&Counters) -> Option<f64>);

const FIGURES: [Figure; 14] = [
    ("time_ns", "Time", Unit::Nanoseconds, |c| Some(c.time_ns)),
    ("mean_load_latency_cycles", "Mean load latency", Unit::Cycles, Counters::latency),
    ("rates.useful_gb_per_s", "Useful bandwidth", Unit::GbPerS, |c| c.rates.useful_gb_per_s),
    ("rates.l1_hit", "L1 hits", Unit::Share, |c| c.rates.l1_hit),
    ("rates.l2_avoids_dram", "L2 reads that avoid DRAM", Unit::Share, |c| c.rates.l2_avoids_dram),
    ("rates.l2_read_hit", "L2 reads that hit nearby", Unit::Share, |c| c.rates.l2_read_hit),
    ("rates.l2_profiler_hit", "L2 hits as the profiler counts", Unit::Share, |c| c.rates.l2_profiler_hit),
    ("bytes.l1_to_sm", "Loaded by the SMs", Unit::Bytes, |c| Some(c.bytes.l1_to_sm)),
    ("bytes.sm_to_l1", "Stored by the SMs", Unit::Bytes, |c| Some(c.bytes.sm_to_l1)),
    ("bytes.l2_to_l1", "Read from L2", Unit::Bytes, |c| Some(c.bytes.l2_to_l1)),
    ("bytes.l1_to_l2", "Written to L2", Unit::Bytes, |c| Some(c.bytes.l1_to_l2)),
    ("bytes.fabric", "Across the fabric", Unit::Bytes, |c| Some(c.bytes.fabric)),
    ("bytes.dram_to_l2", "Read from DRAM", Unit::Bytes, |c| Some(c.bytes.dram_to_l2)),
    ("bytes.l2_to_dram", "Written to DRAM", Unit::Bytes, |c| Some(c.bytes.l2_to_dram)),
];

impl Counters {
    /// The mean load latency in cycles, if anything was loaded.
    pub(crate) fn latency(&self) -> Option<f64> {
        Some(self.mean_load_latency_cycles).filter(|&cycles| cycles > 0.0)
    }
}

/// Every figure that both runs have. The counters may be a whole run's, a launch's or a buffer's.
pub fn differences(baseline: &Counters, current: &Counters) -> Vec<Difference> {
    let compare = |&(key, label, unit, read): &Figure| {
        let (before, after) = (read(baseline)?, read(current)?);
        let (change, verdict) = change(unit, before, after);
        Some(Difference { key, label, baseline: unit.format(before), current: unit.format(after), change, verdict })
    };
    FIGURES.iter().filter_map(compare).collect()
}

/// "29% faster" means 29% less time, and "50% slower" 50% more.
pub(crate) fn change(unit: Unit, before: f64, after: f64) -> (String, Verdict) {
    let (rose, size) = (after > before, (after - before).abs());
    if size <= NEGLIGIBLE * if unit == Unit::Share { 1.0 } else { before } {
        return ("no difference".to_owned(), Verdict::Same);
    }
    let sign = if rose { '+' } else { '−' };
    let (share, times) = (Unit::Share.format(size / before), three_digits(after / before));
    let text = match unit {
        Unit::Share => match (size * 100.0).round() as u32 {
            1 => format!("{sign}1 point"),
            points => format!("{sign}{points} points"),
        },
        _ if before == 0.0 => format!("+{}", unit.format(after)),
        Unit::Nanoseconds if after >= 2.0 * before => format!("{times}× slower"),
        Unit::Nanoseconds => format!("{share} {}", if rose { "slower" } else { "faster" }),
        _ if after >= 2.0 * before => format!("{times}×"),
        _ => format!("{sign}{share}"),
    };
    let more_is_better = matches!(unit, Unit::Share | Unit::GbPerS);
    (text, if rose == more_is_better { Verdict::Better } else { Verdict::Worse })
}
