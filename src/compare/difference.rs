//! Each figure of a run against a baseline.

use super::counts::DRAM_BYTES;
use super::units::{Unit, three_digits};
use crate::collect::Collect;
use crate::device::Device;
use crate::report::Counters;
use crate::run::SAMPLING_ERROR;
use serde::Serialize;

/// A change below this share, or this many hundredths of a rate, reads as no difference.
const NEGLIGIBLE: f64 = 0.01;
/// Two runs of one kernel share most of their error. On a device that is less sure, this part is taken to be left.
const UNSHARED_ERROR: f64 = 1.0 / 3.0;
/// A fall to this fraction or less reads as a factor, as shares so near 100% all look alike.
const STEEP_FALL: f64 = 0.1;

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
    /// Its path in `Counters`, such as `time_ns`, `rates.l1_hit` or `bytes.fabric`, or else `dram_bytes`.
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

const FIGURES: [Figure; 17] = [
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
    (DRAM_BYTES, "DRAM traffic", Unit::Bytes, |c| Some(c.bytes.dram_to_l2 + c.bytes.l2_to_dram)),
    ("load_requests", "Load requests", Unit::Count, |c| Some(c.load_requests)),
    ("store_requests", "Store requests", Unit::Count, |c| Some(c.store_requests)),
];

impl Counters {
    /// The mean load latency in cycles, if anything was loaded.
    pub(crate) fn latency(&self) -> Option<f64> {
        Some(self.mean_load_latency_cycles).filter(|&cycles| cycles > 0.0)
    }
}

/// Every figure that both runs have. The counters may be a whole run's, a launch's or a buffer's.
pub fn differences(baseline: &Counters, current: &Counters) -> Vec<Difference> {
    let read =
        |counters, key: &str| FIGURES.iter().find(|figure| figure.0 == key).and_then(|figure| figure.3(counters));
    between(&|key| read(baseline, key), &|key| read(current, key))
}

/// Gives a figure by its key, if there is one.
type Side<'a> = &'a dyn Fn(&str) -> Option<f64>;

/// The label and the value of each figure.
pub(super) fn worded(side: Side) -> Vec<(&'static str, String)> {
    FIGURES.iter().filter_map(|&(key, label, unit, _)| Some((label, unit.format(side(key)?)))).collect_vec()
}

pub(super) fn between(baseline: Side, current: Side) -> Vec<Difference> {
    let compare = |&(key, label, unit, _): &Figure| {
        let (before, after) = (baseline(key)?, current(key)?);
        let (change, verdict) = change(unit, before, after);
        Some(Difference { key, label, baseline: unit.format(before), current: unit.format(after), change, verdict })
    };
    FIGURES.iter().filter_map(compare).collect_vec()
}

/// The share of a time by which two runs on one device must differ for the chip to be likely to agree.
pub(crate) fn margin_of_difference(device: &Device, estimated: bool) -> f64 {
    let of_model = device.figures.gain_error.max(UNSHARED_ERROR * device.time_error);
    if estimated { of_model.max(SAMPLING_ERROR) } else { of_model }
}

/// "29% faster" means 29% less time, and "50% slower" 50% more.
pub(crate) fn change(unit: Unit, before: f64, after: f64) -> (String, Verdict) {
    let (rose, size) = (after > before, (after - before).abs());
    if size <= NEGLIGIBLE * if unit == Unit::Share { 1.0 } else { before } {
        return ("no difference".to_owned(), Verdict::Same);
    }
    let sign = if rose { '+' } else { '−' };
    let (share, times) = (Unit::Share.format(size / before), three_digits(after / before));
    let fell_steeply = after > 0.0 && after <= STEEP_FALL * before;
    let text = match unit {
        Unit::Share => match (size * 100.0).round() as u32 {
            1 => format!("{sign}1 point"),
            points => format!("{sign}{points} points"),
        },
        _ if before == 0.0 => format!("+{}", unit.format(after)),
        Unit::Nanoseconds if fell_steeply => format!("{}× faster", three_digits(before / after)),
        _ if fell_steeply => format!("{}× less", three_digits(before / after)),
        Unit::Nanoseconds if after >= 2.0 * before => format!("{times}× slower"),
        Unit::Nanoseconds => format!("{share} {}", if rose { "slower" } else { "faster" }),
        _ if after >= 2.0 * before => format!("{times}×"),
        _ => format!("{sign}{share}"),
    };
    let more_is_better = matches!(unit, Unit::Share | Unit::GbPerS);
    (text, if rose == more_is_better { Verdict::Better } else { Verdict::Worse })
}
