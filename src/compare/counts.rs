//! The counters that both the model and Nsight Compute have, and the figures that follow from them.
//!
//! A profile has only some, so they are kept by name: what is absent stays blank.

use crate::collect::Collect;
use crate::map::Map;
use crate::report::Counters;

pub type Counts = Map<String, f64>;

/// Reads and writes together.
pub(super) const DRAM_BYTES: &str = "dram_bytes";
/// The one rate that is taken as printed, as the default sections lack its counts.
const PROFILER_HIT: &str = "rates.l2_profiler_hit";
const SECTOR_BYTES: f64 = 32.0;

/// Its name here, the profiler's metric, and the model's value.
type Counter = (&'static str, &'static str, fn(&Counters) -> f64);

#[rustfmt::skip]
const COUNTERS: [Counter; 20] = [
    ("time_ns", "gpu__time_duration.sum", |c| c.time_ns),
    ("load_requests", "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum", |c| c.load_requests),
    ("store_requests", "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum", |c| c.store_requests),
    ("l1_load_sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", |c| c.l1_load_sectors),
    ("l1_load_hits", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum", |c| c.l1_load_hits),
    ("l1_store_sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum", |c| c.l1_store_sectors),
    ("l1_local_load_sectors", "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum", |c| c.l1_local_load_sectors),
    ("l1_local_load_hits", "l1tex__t_sectors_pipe_lsu_mem_local_op_ld_lookup_hit.sum", |c| c.l1_local_load_hits),
    ("l1_local_store_sectors", "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum", |c| c.l1_local_store_sectors),
    ("bytes.l2_to_l1", "l1tex__m_xbar2l1tex_read_bytes.sum", |c| c.bytes.l2_to_l1),
    ("l2_read_sectors", "lts__t_sectors_srcunit_tex_op_read.sum", |c| c.l2_read_sectors),
    ("l2_read_hits", "lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum", |c| c.l2_read_hits),
    ("l2_write_sectors", "lts__t_sectors_srcunit_tex_op_write.sum", |c| c.l2_write_sectors),
    ("l2_fabric_sectors", "lts__t_sectors_srcunit_ltcfabric.sum", |c| c.l2_fabric_sectors),
    ("l2_fabric_hits", "lts__t_sectors_srcunit_ltcfabric_lookup_hit.sum", |c| c.l2_fabric_hits),
    ("l2_sectors", "lts__t_sectors.sum", |c| c.l2_sectors),
    ("l2_hits", "lts__t_sectors_lookup_hit.sum", |c| c.l2_hits),
    ("dram_read_sectors", "dram__sectors_read.sum", |c| c.dram_read_sectors),
    ("dram_write_sectors", "dram__sectors_write.sum", |c| c.dram_write_sectors),
    ("shared_config_bytes", "launch__shared_mem_config_size", |c| c.shared_config_bytes),
];

/// Other metrics that give a count, and how many of theirs make one of ours.
const STAND_INS: [(&str, &str, f64); 6] = [
    ("time_ns", "Duration", 1.0),
    ("dram_read_sectors", "dram__bytes_read.sum", SECTOR_BYTES),
    ("dram_write_sectors", "dram__bytes_write.sum", SECTOR_BYTES),
    ("bytes.l2_to_l1", "l1tex__m_xbar2l1tex_read_sectors.sum", 1.0 / SECTOR_BYTES),
    (PROFILER_HIT, "lts__t_sector_hit_rate.pct", 1.0),
    (PROFILER_HIT, "L2 Hit Rate", 1.0),
];

/// The profiler's names for the model's counters. Only a split L2 has a fabric.
pub(super) fn metrics(has_fabric: bool) -> Vec<&'static str> {
    COUNTERS
        .iter()
        .filter(|(name, ..)| has_fabric || !name.contains("fabric"))
        .map(|(_, metric, _)| *metric)
        .collect_vec()
}

pub(super) fn predicted(counters: &Counters) -> Counts {
    COUNTERS.iter().map(|(name, _, read)| ((*name).to_owned(), read(counters))).collect()
}

pub(super) fn measured(metric: &dyn Fn(&str) -> Option<f64>) -> Counts {
    let exact = COUNTERS.map(|(name, metric, _)| (name, metric, 1.0));
    let all = STAND_INS.into_iter().chain(exact);
    all.filter_map(|(name, theirs, per_count)| Some((name.to_owned(), metric(theirs)? / per_count))).collect()
}

/// Of several launches: those that every one of them has, and that add up.
pub(super) fn sum(launches: &[&Counts]) -> Counts {
    let Some(first) = launches.first() else { return Counts::new() };
    let adds_up = |name: &&String| launches.len() == 1 || *name != PROFILER_HIT;
    let total = |name: &String| launches.iter().map(|counts| counts.get(name)).sum::<Option<f64>>();
    first.keys().filter(adds_up).filter_map(|name| Some((name.clone(), total(name)?))).collect()
}

/// The counts, and each figure that they give, by its path in `Counters`.
pub(super) fn with_figures(counts: &Counts) -> Counts {
    let count = |name: &str| counts.get(name).copied();
    let both = |a: &str, b: &str| Some(count(a)? + count(b)?);
    let bytes = |sectors: Option<f64>| Some(SECTOR_BYTES * sectors?);
    let share = |part: Option<f64>, whole: Option<f64>| Some(part? / whole.filter(|&whole| whole > 0.0)?);
    let loaded = both("l1_load_sectors", "l1_local_load_sectors");
    let figures = [
        ("rates.l1_hit", share(both("l1_load_hits", "l1_local_load_hits"), loaded)),
        ("rates.l2_read_hit", share(count("l2_read_hits"), count("l2_read_sectors"))),
        (PROFILER_HIT, share(count("l2_hits"), count("l2_sectors"))),
        ("bytes.l1_to_sm", bytes(loaded)),
        ("bytes.fabric", bytes(count("l2_fabric_sectors"))),
        ("bytes.dram_to_l2", bytes(count("dram_read_sectors"))),
        ("bytes.l2_to_dram", bytes(count("dram_write_sectors"))),
        (DRAM_BYTES, bytes(both("dram_read_sectors", "dram_write_sectors"))),
    ];
    let known = figures.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
    counts.clone().into_iter().chain(known).collect()
}
