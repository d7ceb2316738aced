//! What L2 holds at the start of a run, and what a flush does with it.
#![cfg(not(target_arch = "wasm32"))]

use warmline::{Options, Report};

const MIB: f64 = 32768.0;

/// Runs `steps` with kernels that read and write a buffer of `mib`, on a chip of one 6 MiB L2.
fn run(mib: u32, hint: &str, steps: &str) -> Report {
    let source = format!(
        "device v100; const int BLOCKS = {mib} * MiB / 4096;
         buffer float4 a[BLOCKS * 256] hint({hint});
         __global__ void read(const float4* a) {{ float4 v = a[blockIdx.x * 256 + threadIdx.x]; }}
         __global__ void write(float4* a) {{ a[blockIdx.x * 256 + threadIdx.x] = make_float4(0, 0, 0, 0); }}
         {steps}"
    );
    warmline::simulate(&source, &Options { explain: true, ..Options::default() }).unwrap()
}

const READ: &str = "read<<<BLOCKS, 256>>>(a);";

#[test]
fn a_flush_counts_what_it_writes_back_with_the_launch_before() {
    let report = run(1, "", &format!("write<<<BLOCKS, 256>>>(a); reset_persisting(); flush_l2(); flush_l2(); {READ}"));
    let [write, read] = [0, 1].map(|launch| &report.launches[launch].summary.counters);
    assert_eq!((write.dram_write_sectors, write.dirty_bytes_left), (MIB, 0.0));
    assert_eq!((read.dram_write_sectors, read.dram_read_sectors), (0.0, MIB));
    assert_eq!(report.total.buffers["a"].dram_write_sectors, MIB);
}

#[test]
fn a_steady_start_reports_one_pass_that_finds_its_data_in_l2() {
    let report = run(1, "", &format!("set start = steady; {READ}"));
    assert_eq!(report.launches.len(), 1);
    assert_eq!((report.total.counters.l2_read_sectors, report.total.counters.dram_read_sectors), (MIB, 0.0));
    assert_eq!(run(1, "", &format!("set start = cold; {READ}")).total.counters.dram_read_sectors, MIB);
}

#[test]
fn in_a_steady_start_no_miss_is_a_first_touch() {
    let report = run(12, "", &format!("set start = steady; {READ}"));
    let causes = &report.explanation.unwrap().l2_misses["a"];
    assert_eq!((causes.first_touch, causes.evicted.round()), (0.0, 12.0 * MIB));
}

#[test]
fn a_stream_writes_back_a_dirty_start_unless_it_is_evict_first() {
    let dirty = run(1, "", "set start = dirty; read<<<1, 1>>>(a);").total.counters.dirty_bytes_left / 32.0;
    assert!((2.0 * MIB..=6.0 * MIB).contains(&dirty), "{dirty}");
    let [plain, first] = ["", "l2_evict_first"].map(|hint| run(16, hint, &format!("set start = dirty; {READ}")).total);
    assert_eq!(plain.buffers["earlier data"].dram_write_sectors, dirty);
    assert_eq!((plain.counters.dirty_bytes_left, plain.counters.dram_read_sectors), (0.0, 16.0 * MIB));
    assert!(first.counters.dram_write_sectors < dirty / 2.0);
}

#[test]
fn launches_beyond_the_limit_of_rows_keep_their_totals() {
    let buffers: String = (0..250).map(|n| format!("buffer float b{n}[32];")).collect();
    let names = |prefix: &str| (0..250).map(|n| format!("{prefix}b{n}")).collect::<Vec<_>>().join(", ");
    let stores: String = (0..250).map(|n| format!("b{n}[threadIdx.x] = 0;")).collect();
    let source = format!(
        "device v100; {buffers} __global__ void k({}) {{ {stores} }} for (int n = 0; n < 133; n++) k<<<1, 32>>>({});",
        names("float* "),
        names("")
    );
    let report = warmline::simulate(&source, &Options::default()).unwrap();
    // 131 launches have 32,750 rows.
    let rows = [130, 131].map(|launch| report.launches[launch].summary.buffers.len());
    assert_eq!((rows, report.launches[132].summary.counters.store_requests), ([250, 0], 250.0));
    assert_eq!(report.total.buffers["b7"].store_requests, 133.0);
    assert!(report.diagnostics.iter().any(|note| note.message.contains("first 131 launches")));
}
