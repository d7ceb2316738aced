//! A report as text.

use crate::table::Table;
use warmline::compare::{self, Job, Unit};
use warmline::report::{AccessKind, Counters, Explanation, Level, Report};

/// Stands for a figure where nothing was counted.
pub const NOTHING: &str = "-";
const MOST_LAUNCHES: usize = 20;
const MOST_EVICTIONS: usize = 10;

pub fn figure(unit: Unit, value: impl Into<Option<f64>>) -> String {
    let shown = value.into().filter(|&value| value > 0.0 || unit == Unit::Share);
    shown.map_or_else(|| NOTHING.to_owned(), |value| unit.format(value))
}

pub fn summary(job: &Job, report: &Report) -> String {
    let sentence = compare::answer(job, &report.into(), None).sentence;
    let mut parts = vec![format!("{sentence}\n"), buffers(report).to_string(), launches(report), busy(report)];
    if let Some(explanation) = &report.explanation {
        parts.extend([accesses(report), misses(explanation), evictions(explanation)].map(|table| table.to_string()));
    }
    parts.join("\n")
}

fn buffers(report: &Report) -> Table {
    let figures = ["L1 hits", "L2 hits", "latency", "from L2", "to L2", "fabric", "from DRAM", "to DRAM"];
    let mut table = Table::new(&["buffer"], &figures);
    let mut add = |name: &str, Counters { rates, bytes, mean_load_latency_cycles, .. }: &Counters| {
        let shares = [rates.l1_hit, rates.l2_avoids_dram].map(|share| figure(Unit::Share, share));
        let latency = figure(Unit::Cycles, *mean_load_latency_cycles);
        let links = [bytes.l2_to_l1, bytes.l1_to_l2, bytes.fabric, bytes.dram_to_l2, bytes.l2_to_dram];
        let links = links.map(|bytes| figure(Unit::Bytes, bytes));
        table.row([name.to_owned()].into_iter().chain(shares).chain([latency]).chain(links));
    };
    report.total.buffers.iter().for_each(|(name, counters)| add(name, counters));
    add("all", &report.total.counters);
    table.without_columns_of(NOTHING)
}

fn launches(report: &Report) -> String {
    let mut table = Table::new(&["launch", "limited by"], &["time", "L1 size", "L1 hits", "L2 hits", "from DRAM"]);
    for launch in report.launches.iter().take(MOST_LAUNCHES) {
        let counters = &launch.summary.counters;
        table.row([
            launch.kernel.clone(),
            compare::limit_name(launch.summary.limit).to_owned(),
            figure(Unit::Nanoseconds, counters.time_ns),
            figure(Unit::Bytes, f64::from(launch.l1_bytes)),
            figure(Unit::Share, counters.rates.l1_hit),
            figure(Unit::Share, counters.rates.l2_avoids_dram),
            figure(Unit::Bytes, counters.bytes.dram_to_l2),
        ]);
    }
    let table = table.without_columns_of(NOTHING);
    match report.launches.len().saturating_sub(MOST_LAUNCHES) {
        0 => table.to_string(),
        more => format!("{table}and {more} more, which --json lists\n"),
    }
}

fn busy(report: &Report) -> String {
    let mut shares: Vec<_> = report.total.utilisation.iter().filter(|(_, share)| **share >= 0.1).collect();
    shares.sort_by(|a, b| b.1.total_cmp(a.1));
    let shares: Vec<_> = shares
        .into_iter()
        .take(3)
        .map(|(limit, share)| format!("{} {}", compare::limit_name(*limit), Unit::Share.format(*share)))
        .collect();
    let busy = if shares.is_empty() { String::new() } else { format!("Busiest: {}.\n", shares.join(", ")) };
    format!("{busy}Device: {}. L2 hits are the reads past L1 that avoid DRAM.\n", report.device)
}

fn accesses(report: &Report) -> Table {
    let mut table = Table::new(&["access", "buffer"], &["requests", "sectors each", "L1 hits", "L2 hits"]);
    for access in &report.accesses {
        let kind = match access.kind {
            AccessKind::Load => "load",
            AccessKind::Store => "store",
            AccessKind::Atomic => "atomic",
            AccessKind::Prefetch => "prefetch",
        };
        table.row([
            match &access.file {
                Some(file) => format!("{file}:{}, {kind}", access.line),
                None => format!("line {}, {kind}", access.line),
            },
            access.buffer.clone(),
            format!("{:.0}", access.requests),
            format!("{:.1}", access.sectors_per_request),
            figure(Unit::Share, access.rates.l1_hit),
            figure(Unit::Share, access.rates.l2_avoids_dram),
        ]);
    }
    table.without_columns_of(NOTHING)
}

fn misses(explanation: &Explanation) -> Table {
    let mut table = Table::new(&["missed", "buffer"], &["first touch", "evicted", "bypassed", "sector not fetched"]);
    for (level, by_buffer) in [("L1", &explanation.l1_misses), ("L2", &explanation.l2_misses)] {
        for (buffer, causes) in by_buffer {
            let sectors = [causes.first_touch, causes.evicted, causes.bypassed, causes.sector_not_fetched];
            if sectors.iter().any(|&sectors| sectors > 0.0) {
                let bytes = sectors.map(|sectors| figure(Unit::Bytes, sectors * 32.0));
                table.row([level.to_owned(), buffer.clone()].into_iter().chain(bytes));
            }
        }
    }
    table
}

fn evictions(explanation: &Explanation) -> Table {
    let mut evictions: Vec<_> = explanation.evictions.iter().collect();
    evictions.sort_by(|a, b| b.lines.total_cmp(&a.lines));
    let mut table = Table::new(&["evicted from", "buffer", "by"], &["lines"]);
    for eviction in evictions.into_iter().take(MOST_EVICTIONS) {
        let level = if eviction.level == Level::L1 { "L1" } else { "L2" };
        table.row([level.to_owned(), eviction.victim.clone(), eviction.by.clone(), format!("{:.0}", eviction.lines)]);
    }
    table
}
