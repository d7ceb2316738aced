//! Estimates see the whole run and conserve what they count, or else the run is exact.
#![cfg(not(target_arch = "wasm32"))]

use warmline::{Options, Report, simulate};

const MIB: f64 = 1_048_576.0;

fn estimate(source: &str) -> Report {
    simulate(source, &Options { estimate: true, ..Options::default() }).unwrap()
}

fn assert_near(found: f64, expected: f64, share: f64) {
    assert!((found / expected - 1.0).abs() <= share, "{found} against {expected}");
}

#[test]
fn idle_blocks_move_nothing() {
    let report = estimate(
        "const int N = 16 * MiB; buffer float a[N]; buffer float b[N];
         __global__ void k(float* a, float* b) { int i = blockIdx.x * 256 + threadIdx.x; if (i < N) b[i] = a[i]; }
         k<<<N / 64, 256>>>(a, b);",
    );
    let bytes = report.total.counters.bytes;
    assert_near(bytes.dram_to_l2, 64.0 * MIB, 0.04);
    assert_near(bytes.l1_to_l2, 64.0 * MIB, 0.04);
}

#[test]
fn a_launch_finds_what_the_one_before_left_in_l2() {
    let report = estimate(
        "set accesses = as_written; const int N = 16 * MiB / 4; buffer float a[N];
         __global__ void first(const float* a) {
           int i = blockIdx.x * 256 + threadIdx.x;
           for (int r = 0; r < 12; r++) { float v = a[i / 32 * 32 + (i + r) % 32]; }
         }
         __global__ void second(const float4* a) { float4 v = a[blockIdx.x * 256 + threadIdx.x]; }
         first<<<N / 256, 256>>>(a);
         second<<<N / 1024, 256>>>((const float4*)a);",
    );
    let [first, second] = [0, 1].map(|launch| report.launches[launch].summary.counters.bytes.dram_to_l2);
    assert!(report.estimated);
    assert_near(first, 16.0 * MIB, 0.01);
    assert!(second < 0.04 * first, "{second}");
}

#[test]
fn every_stored_byte_is_written_back_or_left_dirty() {
    let report = estimate(
        "buffer float4 a[16 * MiB];
         __global__ void k(float4* a) { a[blockIdx.x * 256 + threadIdx.x] = make_float4(0, 0, 0, 0); }
         k<<<65536, 256>>>(a);",
    );
    let counters = report.total.counters;
    assert!(report.estimated);
    assert_eq!(counters.store_requests, 65536.0 * 8.0);
    assert_near(counters.bytes.l2_to_dram + counters.dirty_bytes_left, 256.0 * MIB, 0.001);
    // The H200's DRAM moves at most 4,800 bytes a nanosecond.
    assert!(counters.time_ns > counters.bytes.l2_to_dram / 4800.0);
}

#[test]
fn a_table_that_all_blocks_share_is_read_once() {
    let report = estimate(
        "buffer float a[256 * KiB];
         __global__ void k(float* a) { float v = a[hash(blockIdx.x * 256 + threadIdx.x) % (256 * KiB)]; }
         k<<<32768, 256>>>(a);",
    );
    assert!(report.estimated);
    assert_near(report.total.counters.bytes.dram_to_l2, MIB, 0.01);
    assert!(report.total.counters.bytes.dram_to_l2 <= MIB);
}

#[test]
fn a_table_that_the_sample_sees_only_part_of_is_read_once() {
    // 8 Mi draws miss one in e^32 of its 256 Ki pairs of sectors, and it fits L2 with its copies.
    let report = estimate(
        "buffer float a[4 * MiB];
         __global__ void k(float* a) { float v = a[hash(blockIdx.x * 256 + threadIdx.x) % (4 * MiB)]; }
         k<<<32768, 256>>>(a);",
    );
    assert!(report.estimated);
    assert_near(report.total.counters.bytes.dram_to_l2, 16.0 * MIB, 0.03);
}

#[test]
fn each_partition_misses_common_data_once() {
    let report = estimate(
        "set accesses = as_written; buffer float a[32 * KiB] hint(l1_bypass);
         __global__ void k(float* a) {
           for (int i = threadIdx.x; i < 512 * KiB; i += 256) { float v = a[(i + 256 * blockIdx.x) % (32 * KiB)]; }
         }
         k<<<132, 256>>>(a);",
    );
    let counters = report.total.counters;
    assert!(report.estimated);
    // Its 4,096 sectors miss in the far partition, and at home unless the far one asked first.
    assert!((4096.0..=8192.0 * 1.05).contains(&(counters.l2_read_sectors - counters.l2_read_hits)), "{counters:?}");
}

#[test]
fn a_matrix_product_that_fits_l2_reads_each_operand_once() {
    let report = estimate(
        "const int N = 512; buffer float a[N * N]; buffer float b[N * N]; buffer float c[N * N];
         __global__ void k(const float* a, const float* b, float* c) {
           int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
           float sum = 0;
           for (int i = 0; i < N; i++) sum += a[row * N + i] * b[i * N + column];
           c[row * N + column] = sum;
         }
         k<<<dim3(N / 16, N / 16), dim3(16, 16)>>>(a, b, c);",
    );
    assert_near(report.total.counters.bytes.dram_to_l2, 2.0 * MIB, 0.02);
}

#[test]
fn a_table_that_crowds_a_few_slices_is_run_exactly() {
    for table in ["a[2 * KiB] hint(l1_bypass)", "a[64 * KiB]"] {
        let report = estimate(&format!(
            "buffer float {table}; const int N = sizeof(a) / 4;
             __global__ void k(float* a) {{ float v = a[hash(blockIdx.x * 256 + threadIdx.x) % N]; }}
             k<<<16384, 256>>>(a);"
        ));
        assert!(!report.estimated);
    }
}

#[test]
fn a_fault_in_the_last_block_is_found() {
    let source = "const int N = 8 * MiB; buffer float a[N];
                  __global__ void k(float* a) { a[blockIdx.x * 256 + threadIdx.x + 1] = 1; }
                  k<<<N / 256, 256>>>(a);";
    let errors = simulate(source, &Options { estimate: true, ..Options::default() }).unwrap_err();
    assert!(errors[0].message.contains("thread 255 of block 32767"), "{}", errors[0].message);
}

#[test]
fn a_run_whose_stores_steer_it_is_exact() {
    let report = estimate(
        "buffer int next[1] = 0; buffer float a[4096 * 8];
         __global__ void k(int* next, float* a) { if (threadIdx.x == 0) a[8 * atomicAdd(next, 1)] = 0; }
         k<<<4096, 32>>>(next, a);",
    );
    assert!(!report.estimated);
    assert_eq!(report.total.buffers["a"].dirty_bytes_left, 4096.0 * 32.0);
}

#[test]
fn work_that_only_one_block_does_is_not_missed() {
    let report = estimate(
        "buffer float a[16 * MiB]; buffer float b[256];
         __global__ void k(float* a, float* b) {
           a[blockIdx.x * 256 + threadIdx.x] += 1;
           if (blockIdx.x == 20000) b[threadIdx.x] = 0;
         }
         k<<<65536, 256>>>(a, b);",
    );
    assert_eq!(report.total.buffers["b"].store_requests, 8.0);
}

#[test]
fn a_table_that_fills_a_corner_of_its_buffer_is_read_once() {
    let report = estimate(
        "buffer float a[16 * MiB];
         __global__ void k(float* a) { float v = a[hash(blockIdx.x * 256 + threadIdx.x) % (32 * KiB)]; }
         k<<<16384, 256>>>(a);",
    );
    assert_near(report.total.counters.bytes.dram_to_l2, MIB / 8.0, 0.03);
}

#[test]
fn a_table_that_fills_part_of_its_buffer_is_still_shared() {
    let report = estimate(
        "buffer float a[64 * MiB];
         __global__ void k(float* a) { float v = a[hash(blockIdx.x * 256 + threadIdx.x) % (5 * MiB)]; }
         k<<<12288, 256>>>(a);",
    );
    // 3 Mi draws miss one in e^9.6 of its 320 Ki pairs of sectors, and it fits L2 with its copies.
    assert_near(report.total.counters.bytes.dram_to_l2, 20.0 * MIB, 0.03);
}

#[test]
fn a_launch_finds_what_other_blocks_of_the_one_before_stored() {
    let report = estimate(
        "buffer float a[3 * MiB];
         __global__ void fill(float* a) { a[blockIdx.x * 256 + threadIdx.x] = 1; }
         __global__ void gather(const float* a) { float v = a[hash(blockIdx.x * 256 + threadIdx.x) % (3 * MiB)]; }
         fill<<<12288, 256>>>(a);
         gather<<<8192, 256>>>(a);",
    );
    assert_eq!(report.total.counters.dram_read_sectors, 0.0);
}

/// The requests of 16,384 blocks of 8 warps, each of which loads so many times.
fn requests_with_trips(trips: &str) -> f64 {
    let report = estimate(&format!(
        "buffer int lengths[16384] = i == 6300 ? 1008 : 8; buffer float a[64 * MiB];
         __global__ void k(const int* lengths, const float* a) {{
           int block = blockIdx.x, trips = 8;
           {trips};
           for (int j = 0; j < trips; j++) {{ float v = a[(block * 8 + j) * 256 + threadIdx.x]; }}
         }}
         k<<<16384, 256>>>(lengths, a);"
    ));
    report.total.buffers["a"].load_requests
}

#[test]
fn a_block_that_loops_long_by_itself_is_not_missed() {
    for trips in ["trips = lengths[block]", "if (block == 6300) trips = 1008"] {
        assert_eq!(requests_with_trips(trips), 8.0 * (16384.0 * 8.0 + 1000.0));
    }
}

#[test]
fn long_blocks_between_the_stretches_are_not_missed() {
    let requests = requests_with_trips("if (block >= 6200 && block < 6600) trips = 108");
    assert_eq!(requests, 8.0 * (16384.0 * 8.0 + 400.0 * 100.0));
}

/// Blocks of 16 by 16 threads each work out a tile of `c`, whose inner products have `trips` of `k` terms.
fn product([m, n, k]: [u32; 3], trips: &str) -> String {
    format!(
        "const int M = {m}, N = {n}, K = {k}; buffer float a[M * K]; buffer float b[K * N]; buffer float c[M * N];
         __global__ void product(const float* a, const float* b, float* c) {{
           int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
           float sum = 0;
           for (int i = 0; i < {trips}; i++) sum += a[row * K + i] * b[i * N + column];
           c[row * N + column] = sum;
         }}
         product<<<dim3(N / 16, M / 16), dim3(16, 16)>>>(a, b, c);"
    )
}

#[test]
fn a_product_too_long_for_a_miniature_conserves_what_it_counts() {
    let report = estimate(&product([2048; 3], "K"));
    let (counters, warps) = (report.total.counters, 2048.0 * 2048.0 / 32.0);
    assert!(report.estimated);
    assert_near(counters.load_requests, warps * 2.0 * 2048.0, 1e-6);
    assert_near(counters.store_requests, warps, 1e-6);
    // Both copies of `b` fit L2 beside a wave's rows of `a`.
    assert_near(counters.bytes.dram_to_l2, 32.0 * MIB, 0.01);
    assert_near(counters.bytes.l2_to_dram + counters.dirty_bytes_left, 16.0 * MIB, 0.01);
    assert_eq!(report.total.limit, warmline::report::Limit::L1);
}

#[test]
fn an_operand_larger_than_l2_is_read_once_for_each_wave() {
    // The chip holds 1,056 blocks, which are two of the grid's eight rows. Each row reads all 99 MiB of `b`.
    let report = estimate(&product([128, 16 * 528, 3072], "K"));
    assert!(report.estimated);
    assert_near(report.total.buffers["b"].bytes.dram_to_l2, 4.0 * 99.0 * MIB, 0.04);
}

#[test]
fn blocks_whose_loops_differ_in_length_are_not_cut_alike() {
    // Each row of blocks makes 16 more trips than the one before, so 48 rows make 392 on average.
    let report = estimate(&product([768; 3], "(blockIdx.y + 1) * 16"));
    assert_near(report.total.counters.load_requests, 768.0 * 768.0 / 32.0 * 2.0 * 392.0, 0.04);
    assert_near(report.total.buffers["b"].bytes.dram_to_l2, 768.0 * 768.0 * 4.0, 0.04);
}

#[test]
fn a_loop_that_comes_back_to_its_data_reads_it_once() {
    // Each block goes twice over 64 KiB of its own, and a wave's 17 MiB stay in L2 meanwhile.
    let report = estimate(
        "set accesses = as_written; buffer float a[4096 * 16 * KiB] hint(l1_bypass);
         __global__ void k(const float* a) {
           for (int i = 0; i < 128; i++) { float v = a[(blockIdx.x * 64 + i % 64) * 256 + threadIdx.x]; }
         }
         k<<<4096, 256, 100 * KiB>>>(a);",
    );
    assert_near(report.total.counters.bytes.dram_to_l2, 256.0 * MIB, 0.04);
}

#[test]
fn a_fault_in_the_last_trip_of_a_long_loop_is_found() {
    let errors = simulate(&product([1024, 1024, 128], "K + 1"), &Options { estimate: true, ..Options::default() });
    assert!(errors.unwrap_err()[0].message.contains("`b`"));
}

#[test]
fn a_product_is_estimated_on_a_chip_with_a_small_l1_or_few_sms() {
    for device in ["rtx4090", "rtx5090", "k40"] {
        let report = estimate(&format!("device {device}; {}", product([512, 1024, 512], "K")));
        assert!(report.estimated, "{device}");
        assert_near(report.total.counters.load_requests, 512.0 * 1024.0 / 32.0 * 2.0 * 512.0, 1e-6);
    }
}

/// A product of 1,024 blocks and 256 trips on a T4, with this loop body and ending. `block` is the block's number.
fn odd_product(body: &str, ending: &str) -> Report {
    estimate(&format!(
        "device t4; const int N = 512, K = 256;
         buffer float a[N * K]; buffer float b[1024 * K * 16]; buffer float c[N * N];
         __global__ void product(const float* a, const float* b, float* c) {{
           int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
           int block = blockIdx.y * 32 + blockIdx.x;
           float sum = 0;
           for (int i = 0; i < K; i++) {{ {body} }}
           {ending}
         }}
         product<<<dim3(32, 32), dim3(16, 16)>>>(a, b, c);"
    ))
}

#[test]
fn stores_of_a_late_trip_or_of_a_few_blocks_are_not_lost() {
    let (add, store) = ("sum += a[row * K + i] * b[i * N + column];", "c[row * N + column] = sum;");
    let late = odd_product(&format!("{add} if (i == K - 1) {store}"), "");
    assert_near(late.total.counters.store_requests, 1024.0 * 8.0, 0.04);
    let few = odd_product(add, &format!("if (block == 700) {store}"));
    assert_near(few.total.counters.store_requests, 8.0, 0.04);
}

#[test]
fn later_trips_that_share_less_are_seen() {
    // After 64 trips each block reads 64 bytes of its own a trip: 12 MiB in all.
    let body = "sum += a[row * K + i] * b[i < 64 ? i * N + column : (block * K + i) * 16 + threadIdx.x];";
    let report = odd_product(body, "c[row * N + column] = sum;");
    assert!(report.total.buffers["b"].bytes.dram_to_l2 >= 0.96 * 12.0 * MIB);
}

#[test]
fn a_small_operand_that_a_sample_sees_in_part_is_read_once() {
    let report = odd_product("sum += a[row * K + i] * b[i % 32 * N + column];", "c[row * N + column] = sum;");
    // All of `a` and 32 rows of `b`.
    assert_near(report.total.counters.bytes.dram_to_l2, (512.0 * 256.0 + 32.0 * 512.0) * 4.0, 0.04);
}
