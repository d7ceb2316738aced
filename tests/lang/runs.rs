//! What holds for every run.

use crate::{kernels, run};
use warmline::report::{Counters, Summary};
use warmline::{Options, Run, simulate};

/// Long enough to be scouted, with evictions, local memory, atomics and two launches.
const MIXED: &str = "
    const int N = 32768;
    buffer float table[16 * MiB] hint(l2_evict_first(0.5));
    buffer float bins[4096];
    buffer float out[2 * N];
    __global__ void mix(const float* table, float* bins, float* out) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      float spill[4];
      spill[i % 4] = table[hash(i) % (16 * MiB)];
      __syncthreads();
      atomicAdd(&bins[i % 4096], 1.0f);
      out[2 * i] = spill[i / 8 % 4];
    }
    mix<<<N / 256, 256>>>(table, bins, out);
    mix<<<N / 256, 256>>>(table, bins, out);";

fn flows(c: &Counters) -> [f64; 9] {
    [
        c.l1_load_sectors,
        c.l1_load_hits,
        c.l1_store_sectors,
        c.l2_read_sectors,
        c.l2_write_sectors,
        c.l2_atomic_sectors,
        c.dram_read_sectors,
        c.dram_write_sectors,
        c.useful_bytes,
    ]
}

fn sum<'a>(parts: impl Iterator<Item = &'a Counters>) -> [f64; 9] {
    parts.map(flows).fold([0.0; 9], |sum, part| std::array::from_fn(|index| sum[index] + part[index]))
}

fn check_levels(name: &str, summary: &Summary) {
    assert_eq!(sum(summary.buffers.values()), flows(&summary.counters), "{name}: the buffers");
    for c in summary.buffers.values().chain([&summary.counters]) {
        let past_l1 = c.served_by_l2 + c.served_by_far_l2 + c.served_by_dram;
        assert_eq!(32.0 * (c.served_by_l1 + past_l1), c.bytes.l1_to_sm, "{name}: each sector is served once");
        assert_eq!(c.served_by_l1, c.l1_load_hits + c.l1_local_load_hits, "{name}");
        assert!(32.0 * past_l1 <= c.bytes.l2_to_l1, "{name}: L1's misses come from L2");
        assert!(c.served_by_dram <= c.dram_read_sectors, "{name}: L2's misses come from DRAM");
        assert!(c.l2_read_hits <= c.l2_read_sectors && c.l2_hits <= c.l2_sectors, "{name}");
    }
    let c = &summary.counters;
    assert!(c.bytes.l1_to_l2 <= c.bytes.sm_to_l1, "{name}: L2 is sent only what was stored");
    assert!(c.served_by_far_l2 <= c.l2_fabric_sectors, "{name}: far hits cross the fabric");
}

#[test]
fn totals_add_up_from_level_to_level() {
    for (name, source) in kernels().into_iter().chain([("mixed".into(), MIXED.into())]) {
        let report = run(&source).unwrap();
        let launches = report.launches.iter().map(|launch| &launch.summary);
        launches.clone().chain([&report.total]).for_each(|summary| check_levels(&name, summary));
        let total = &report.total.counters;
        assert_eq!(sum(launches.map(|summary| &summary.counters)), flows(total), "{name}: the launches");
        assert!(total.bytes.l2_to_dram + total.dirty_bytes_left <= total.bytes.l1_to_l2, "{name}");
    }
}

#[test]
fn every_written_byte_reaches_dram_or_stays_dirty() {
    let source = "const int N = 64 * MiB / 16;
                  buffer float4 out[N];
                  __global__ void fill(float4* out) { out[blockIdx.x * 256 + threadIdx.x] = make_float4(0, 0, 0, 0); }
                  fill<<<N / 256, 256>>>(out);";
    let counters = run(source).unwrap().total.counters;
    assert!(counters.bytes.l2_to_dram > 0.0 && counters.dirty_bytes_left > 0.0);
    assert_eq!(counters.bytes.l2_to_dram + counters.dirty_bytes_left, f64::from(64 << 20));
}

#[test]
fn explaining_changes_no_count() {
    for (name, source) in kernels().into_iter().chain([("mixed".into(), MIXED.into())]) {
        let explained = simulate(&source, &Options { explain: true, ..Options::default() }).unwrap();
        assert!(explained.total == run(&source).unwrap().total, "{name}");
    }
}

#[test]
fn any_budget_gives_the_same_report() {
    // Long enough to be sampled.
    let long = "buffer float a[4096];
                __global__ void k(float* a) { float v = a[hash(blockIdx.x * 256 + threadIdx.x) % 4096]; }
                k<<<9600, 256>>>(a);";
    for (source, estimate, explain) in [(MIXED, false, false), (MIXED, false, true), (long, true, false)] {
        let options = Options { estimate, explain, ..Options::default() };
        let whole = simulate(source, &options).unwrap();
        assert_eq!(whole.estimated, estimate);
        for budget in [0, 777, 50_000] {
            let mut run = Run::new(source, &options).unwrap();
            while !run.step(budget).unwrap() {
                // Looking must change nothing either.
                assert!(budget < 50_000 || run.report().progress < 1.0);
            }
            assert!(run.report() == whole, "budget {budget}, {options:?}");
        }
    }
}

#[test]
fn a_misaligned_store_to_shared_memory_is_refused() {
    let body = "__shared__ int s[64]; *(volatile int*)((char*)s + 1 + 4 * t) = t; __syncthreads(); x[s[0] & 7] = 0;";
    let errors = run(&crate::in_kernel(body)).unwrap_err();
    assert!(errors[0].message.contains("misaligned"), "{}", errors[0].message);
}

#[test]
fn made_up_floats_that_steer_get_a_note_even_beside_stored_ones() {
    let has_note = |stored: u32| {
        let body = format!("x[threadIdx.x + {stored}] = 1; __syncthreads(); if (x[threadIdx.x ^ 1] > 0.5f) x[99] = 0;");
        let source = format!("buffer float x[128]; __global__ void k(float* x) {{ {body} }} k<<<1, 32>>>(x);");
        run(&source).unwrap().diagnostics.iter().any(|note| note.message.contains("`x`"))
    };
    assert_eq!([0, 32].map(has_note), [false, true]);
}

#[test]
fn an_asynchronous_copy_may_stop_short_at_a_buffer_s_end() {
    let report = run(".version 8.0 .target sm_90 .address_size 64
        .visible .entry k(.param .u64 x) {
          .reg .b32 %r<4>; .reg .b64 %rd<3>; .shared .align 16 .b8 s[512];
          ld.param.u64 %rd1, [x]; mov.u32 %r1, %tid.x; mov.u32 %r2, s; mad.lo.u32 %r2, %r1, 16, %r2;
          mad.wide.u32 %rd2, %r1, 16, %rd1; mad.lo.s32 %r3, %r1, -16, 500; min.s32 %r3, %r3, 16;
          cp.async.cg.shared.global [%r2], [%rd2], 16, %r3; cp.async.wait_all; ret;
        }
        buffer int x[125]; k<<<1, 32>>>(x);");
    assert_eq!(report.unwrap().total.counters.l1_load_sectors, 16.0);
}
