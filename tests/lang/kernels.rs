//! Kernels as people write them. Each `// expect BUFFER KIND NUMBERS: working` line was worked out before it was run.

use crate::{assert_none, cases, kernels, run};
use warmline::lang::{compile, edit};
use warmline::{Options, Run};

fn miscounts(source: &str) -> Vec<String> {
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
            .flat_map(|(name, source)| miscounts(source).into_iter().map(move |what| format!("{name}: {what}"))),
    );
}

/// The kernel without its buffers and launch, and then with those that the fix writes.
fn scaffolded(source: &str) -> String {
    let alone = &source[..source.find("\nbuffer ").unwrap()];
    let errors = compile(alone, &Options::default()).unwrap_err();
    assert!(errors[0].message.ends_with("is never launched"), "{errors:?}");
    edit::apply(alone, &errors[0].fix.as_ref().unwrap().edits)
}

#[test]
fn the_fix_for_a_lone_kernel_starts_to_run() {
    // These need what no name tells: particular template arguments, a block of four warps, or room for a halo.
    let constrained = ["activation", "gemm-vectorised", "paged-cache", "rmsnorm-half2", "spmv-vector", "stencil-halo"];
    assert_none(kernels().iter().filter(|kernel| !constrained.contains(&&*kernel.0)).filter_map(|(name, source)| {
        let run = Run::new(&scaffolded(source), &Options::default());
        let error = run.map_or_else(|mut errors| errors.pop(), |mut run| run.step(20_000).err());
        error.map(|error| format!("{name}: {}", error.message))
    }));
}

#[test]
fn the_fix_gives_a_flat_kernel_a_thread_for_each_element() {
    let fixed = scaffolded(include_str!("../kernels/saxpy.pattern").replace("const int N = 1000;", "").as_str());
    assert!(fixed.ends_with("buffer float y[N];\n\nsaxpy<<<(N + 255) / 256, 256>>>(N, 1.0f, x, y);\n"), "{fixed}");
    assert_eq!(run(&fixed).unwrap().total.buffers["x"].load_requests, f64::from((1 << 22) / 32));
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
