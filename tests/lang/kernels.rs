//! Kernels as people write them. Each `// expect BUFFER KIND NUMBERS: working` line was worked out before it was run.

use crate::{assert_none, cases, kernels, run};

pub fn miscounts(source: &str) -> Vec<String> {
    let report = match run(source) {
        Ok(report) => report,
        Err(errors) => return vec![format!("{errors:?}")],
    };
    let expectations: Vec<_> = source.lines().filter_map(|line| line.strip_prefix("// expect ")).collect();
    assert!(!expectations.is_empty());
    let check = |line: &str| {
        let words: Vec<_> = line.split(':').next().unwrap().split(' ').collect();
        let counters = if words[0] == "total" { &report.total.counters } else { &report.total.buffers[words[0]] };
        let actual = match words[1] {
            "loads" => vec![counters.load_requests, counters.l1_load_sectors],
            "stores" => vec![counters.store_requests, counters.l1_store_sectors],
            "local" => vec![counters.l1_local_load_sectors, counters.l1_local_store_sectors],
            "hits" => vec![counters.l1_load_hits],
            "atomics" => vec![counters.l2_atomic_sectors],
            "reads" => vec![counters.l2_read_sectors],
            "writes" => vec![counters.l2_write_sectors],
            "fills" => vec![counters.dram_read_sectors],
            "drains" => vec![counters.dram_write_sectors],
            "dirty" => vec![counters.dirty_bytes_left / 32.0],
            other => panic!("unknown kind {other}"),
        };
        let expected: Vec<f64> = words[2..].iter().map(|word| word.parse().unwrap()).collect();
        (actual != expected).then(|| format!("expected {line}, got {actual:?}"))
    };
    expectations.into_iter().filter_map(check).collect()
}

#[test]
fn requests_and_sectors_match_the_working() {
    let kernels = kernels();
    let whole = kernels.iter().map(|(name, source)| (&**name, &**source));
    assert_none(
        whole
            .chain(cases(include_str!("counts.txt")))
            .chain(cases(include_str!("ascend.txt")))
            .flat_map(|(name, source)| miscounts(source).into_iter().map(move |what| format!("{name}: {what}"))),
    );
}

#[test]
fn the_released_language_still_runs() {
    assert_none(miscounts(include_str!("released.pattern")).into_iter());
}

#[test]
fn a_second_buffer_in_the_queues_overlaps_copies() {
    let time = |depth: u32| {
        let source = include_str!("../kernels/ascend-add-class.pattern");
        let source = source.replace(", BUFFER_NUM, TILE_LENGTH", &format!(", {depth}, TILE_LENGTH"));
        run(&source).unwrap().total.counters.time_ns
    };
    assert!(time(2) < time(1), "{} against {}", time(2), time(1));
}
