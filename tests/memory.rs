//! The memory system's mechanisms, one at a time.
#![cfg(not(target_arch = "wasm32"))]

use warmline::Options;
use warmline::report::Counters;

const MIB: f64 = 32768.0;

/// The last launch's counters, on an H200 with some figures changed.
fn run(figures: &[(&str, &str)], source: &str) -> Counters {
    let lines: String = figures.iter().map(|(key, value)| format!("{key} = {{ value = {value} }}\n")).collect();
    let file = format!("format = 1\nid = \"mine\"\nextends = \"h200\"\n[figures]\n{lines}");
    let mut report = warmline::simulate(source, &Options { device_file: Some(file), ..Options::default() }).unwrap();
    report.launches.pop().unwrap().summary.counters
}

/// Block `b` reads the 64 KiB stream whose number is `stream`.
fn streams(stream: &str, hint: &str) -> String {
    format!(
        "buffer float4 a[128 * 4096] hint({hint});
         __global__ void k(const float4* a) {{
           int b = blockIdx.x;
           for (int i = threadIdx.x; i < 4096; i += blockDim.x) {{ float4 v = a[({stream}) * 4096 + i]; __syncthreads(); }}
         }}
         k<<<128, 256>>>(a);"
    )
}

#[test]
fn neighbouring_blocks_share_a_coalescer_and_distant_ones_do_not() {
    // Measured with `shared_stream`: L2 sees a quarter of the reads of four neighbours, and all of them 32 blocks apart.
    assert_eq!(run(&[], &streams("b / 4", "")).l2_read_sectors, 2.0 * MIB);
    assert_eq!(run(&[], &streams("b % 32", "")).l2_read_sectors, 8.0 * MIB);
}

#[test]
fn each_of_eight_partitions_copies_what_the_other_seven_hold() {
    let figures = [("l2_partitions", "8"), ("fabric_sectors_per_sm", "0")];
    let counters = run(&figures, &streams("0", "l1_bypass"));
    // Each of the 2,048 sectors comes from DRAM once, and crosses to seven partitions.
    assert_eq!((counters.dram_read_sectors, counters.l2_fabric_sectors), (2048.0, 7.0 * 2048.0));
}

#[test]
fn a_cache_of_fewer_ways_keeps_its_size() {
    let twice = |kib: u32| {
        let source = format!(
            "buffer float4 a[{kib} * 64] hint(l1_bypass);
             __global__ void k(const float4* a) {{ float4 v = a[blockIdx.x * 64 + threadIdx.x]; }}
             k<<<{kib}, 64>>>(a); k<<<{kib}, 64>>>(a);"
        );
        let small = [("l2_mib", "1"), ("max_set_aside_mib", "0"), ("l2_partitions", "1"), ("l2_scatter", "0")];
        run(&[&small[..], &[("l2_ways", "8"), ("sms", "1")]].concat(), &source).dram_read_sectors
    };
    // Under LRU a loop that fits always hits, and one that is a quarter too large never does.
    assert_eq!([twice(960), twice(1280)], [0.0, 1280.0 * 32.0]);
}

#[test]
fn a_streaming_hint_reaches_l2_only_where_the_device_says_so() {
    let source = "buffer float4 a[4096] hint(l1_no_allocate);
        __global__ void k(const float4* a) {
          for (int pass = 0; pass < 10; pass++)
            for (int i = threadIdx.x; i < 4096; i += blockDim.x) { float4 v = a[i]; __syncthreads(); }
        }
        k<<<132, 64>>>(a);";
    // Measured with `refetch`: evict-first lines that share a set push each other out on every pass.
    assert!(run(&[], source).dram_read_sectors > 9.0 * 2048.0);
    assert_eq!(run(&[("l2_follows_l1_evict_first", "false")], source).dram_read_sectors, 2048.0);
}

#[test]
fn scattered_partial_writes_send_back_what_they_fill() {
    let source = "buffer float table[256 * KiB];
        __global__ void k(float* table) { table[hash(blockIdx.x * 256 + threadIdx.x) % (256 * KiB)] = 1.0f; }
        k<<<1024, 256>>>(table);";
    // A sixteenth of `scatter` on 16 MiB, where the chip read 13.9 MiB and wrote as much.
    let counters = run(&[("l2_mib", "3.75"), ("max_set_aside_mib", "0")], source);
    for sectors in [counters.dram_read_sectors, counters.dram_write_sectors] {
        assert!((sectors * 16.0 / MIB / 13.9 - 1.0).abs() < 0.2, "{sectors}");
    }
}
