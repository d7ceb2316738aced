//! Places the caches' capacities on the axis of a swept constant.

use super::Sweep;
use crate::collect::Collect;
use crate::compare::{Pattern, Unit};
use serde::Serialize;

/// Where the buffers that change with the constant are as large as a cache.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Mark {
    pub label: String,
    pub value: f64,
}

pub(super) fn capacities(pattern: &Pattern, sweep: &Sweep) -> Vec<Mark> {
    let footprints = footprints(pattern, sweep);
    let device = &pattern.info;
    let (l1, l2) = (device.l1_bytes as f64, device.l2_bytes as f64);
    let partition = if device.l2_partitions > 1 { l2 / device.l2_partitions as f64 } else { 0.0 };
    let caches = [("L1", l1), ("all L1s", l1 * device.sms as f64), ("one L2 partition", partition), ("L2", l2)];
    let mut marks: Vec<Mark> = vec![];
    let mut larger = f64::INFINITY;
    for (name, bytes) in caches.into_iter().rev().filter(|&(_, bytes)| bytes > 0.0) {
        // Two marks close together could not be read, and the larger cache hides the smaller one's edge.
        if bytes < larger / 1.4 {
            let label = format!("{name}, {}", Unit::Bytes.format(bytes));
            marks.extend(crossing(&footprints, bytes).map(|value| Mark { label, value }));
            larger = bytes;
        }
    }
    marks.reverse();
    marks
}

/// At each value that compiles, the bytes in the buffers whose sizes depend on the constant.
fn footprints(pattern: &Pattern, sweep: &Sweep) -> Vec<(f64, f64)> {
    let sizes_at = |&value: &i64| {
        let program = pattern.job.with(&sweep.constant, value).compile().ok()?;
        Some((value as f64, program.buffers.iter().map(|b| b.length * u64::from(b.element_bytes)).collect_vec()))
    };
    let sizes: Vec<(f64, Vec<u64>)> = sweep.values.iter().filter_map(sizes_at).collect_vec();
    let varies = |&(buffer, bytes): &(usize, &u64)| sizes.iter().any(|(_, other)| other.get(buffer) != Some(bytes));
    let footprint = |bytes: &[u64]| bytes.iter().enumerate().filter(varies).map(|(_, &bytes)| bytes as f64).sum();
    sizes.iter().map(|(value, bytes)| (*value, footprint(bytes))).collect_vec()
}

fn crossing(footprints: &[(f64, f64)], bytes: f64) -> Option<f64> {
    footprints.windows(2).find_map(|pair| {
        let ((from, before), (to, after)) = (pair[0], pair[1]);
        let along = (bytes - before) / (after - before);
        (0.0..=1.0).contains(&along).then_some(from + along * (to - from))
    })
}
