//! A report as text.

use super::table::Table;
use crate::compare::{self, Job, Unit};
use crate::device::{Checked, Device, DeviceInfo};
use crate::diagnostic::Span;
use crate::report::{Access, AccessKind, Counters, Eviction, Explanation, Level, Report};

/// Stands for a figure where nothing was counted.
pub const NOTHING: &str = "-";
pub const MOST_LAUNCHES: usize = 20;
const MOST_EVICTIONS: usize = 10;

pub fn figure(unit: Unit, value: impl Into<Option<f64>>) -> String {
    let shown = value.into().filter(|&value| value > 0.0 || unit == Unit::Share);
    shown.map_or_else(|| NOTHING.to_owned(), |value| unit.format(value))
}

pub fn summary(job: &Job, report: &Report) -> String {
    let sentence = compare::answer(job, &report.into(), None).sentence;
    let mut parts = vec![
        format!("{sentence}\n"),
        buffers(report).to_string(),
        launches(report),
        busy(report) + &line_for_device(job, &report.device),
    ];
    if let Some(explanation) = &report.explanation {
        parts.extend([accesses(report).to_string(), misses(explanation).to_string(), evictions(explanation)]);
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
            compare::limits_phrase(&launch.summary.limits),
            compare::with_margin(counters.time_ns, launch.summary.time_margin),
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
    format!("{busy}L2 hits are the reads past L1 that avoid DRAM.\n")
}

/// The device, and how far to trust its figures.
pub fn device_line(job: &Job) -> String {
    job.device().map(|device| line_for_device(job, &device.id)).unwrap_or_default()
}

/// Takes the id, so that a run's text need not be compiled again.
fn line_for_device(job: &Job, id: &str) -> String {
    let device = Device::select(&job.options, Some(&(id.to_owned(), Span::default())));
    let Ok(DeviceInfo { name, checked, .. }) = device.map(|device| device.info()) else { return String::new() };
    let trust = match checked {
        // A file can claim anything of itself.
        _ if job.options.device_file.is_some() => "your file, not checked",
        Checked::Unchecked => "not checked",
        Checked::Published => "checked against published figures only",
        Checked::Counters => "checked against its counters",
    };
    format!("Device: {name}, {trust}.\n")
}

/// "line 7" or "k.ptx:7"
pub fn place(access: &Access) -> String {
    match &access.file {
        Some(file) => format!("{file}:{}", access.line),
        None => format!("line {}", access.line),
    }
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
            format!("{}, {kind}", place(access)),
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
    let causes =
        ["first touch", "evicted", "bypassed", "sector not fetched", "beside a miss", "not for loads", "in all"];
    let mut table = Table::new(&["missed", "buffer"], &causes);
    for (level, by_buffer) in [("L1", &explanation.l1_misses), ("L2", &explanation.l2_misses)] {
        for (buffer, causes) in by_buffer {
            let sectors = causes.sectors().into_iter().chain([causes.sectors().iter().sum()]);
            let bytes = sectors.map(|sectors| figure(Unit::Bytes, sectors * 32.0));
            table.row([level.to_owned(), buffer.clone()].into_iter().chain(bytes));
        }
    }
    table.without_columns_of(NOTHING)
}

fn evictions(explanation: &Explanation) -> String {
    let mut table = Table::new(&["evicted from", "buffer", "by"], &["missed later", "lines"]);
    let harmful: Vec<_> = explanation.evictions.iter().filter(|eviction| eviction.missed_sectors > 0.0).collect();
    for Eviction { level, by, victim, lines, missed_sectors } in harmful.iter().take(MOST_EVICTIONS) {
        let level = if *level == Level::L1 { "L1" } else { "L2" };
        let figures = [figure(Unit::Bytes, 32.0 * missed_sectors), figure(Unit::Count, *lines)];
        table.row([level.to_owned(), victim.clone(), by.clone()].into_iter().chain(figures));
    }
    if harmful.is_empty() { "No line that was evicted was wanted again.\n".to_owned() } else { table.to_string() }
}
