//! Says why one run is faster than another.

use crate::collect::Collect;
use crate::compare::{Totals, Unit};
use crate::report::Counters;

type Link = (&'static str, fn(&Counters) -> f64);

/// A figure that falls by a smaller share explains nothing.
const NOTABLE: f64 = 0.03;

/// From the slowest link to the fastest.
const LINKS: [Link; 4] = [
    ("DRAM reads of", |c| c.bytes.dram_to_l2),
    ("DRAM writes of", |c| c.bytes.l2_to_dram),
    ("L2 reads of", |c| c.bytes.l2_to_l1),
    ("Fabric transfers of", |c| c.bytes.fabric),
];

/// Names up to two links whose traffic fell, each with the buffer that gained most.
pub(super) fn reason(before: &Totals, after: &Totals) -> String {
    let dram = before.counters.bytes.dram_to_l2 + before.counters.bytes.l2_to_dram;
    let describe = |&(traffic, bytes): &Link| {
        let saved = bytes(&before.counters) - bytes(&after.counters);
        let pairs =
            before.buffers.iter().filter_map(|(name, old)| Some((name, bytes(old), bytes(after.buffers.get(name)?))));
        let (name, old, new) = pairs.max_by(|a, b| (a.1 - a.2).total_cmp(&(b.1 - b.2)))?;
        let (from, to) = (Unit::Bytes.format(old), Unit::Bytes.format(new));
        (saved > NOTABLE * dram.max(bytes(&before.counters)))
            .then(|| format!("{traffic} {name} fall from {from} to {to}."))
    };
    let savings: Vec<String> = LINKS.iter().filter_map(describe).take(2).collect_vec();
    if !savings.is_empty() {
        return savings.join(" ");
    }
    let [from, to] = [before, after].map(|totals| totals.counters.mean_load_latency_cycles);
    if to >= (1.0 - NOTABLE) * from {
        return "About as many bytes move, and loads are no quicker.".to_owned();
    }
    let [from, to] = [from, to].map(|cycles| Unit::Cycles.format(cycles));
    format!("About as many bytes move, and the mean load takes {to} instead of {from}.")
}
