//! What sets a kernel's time in the SM. Each bound is worked out from the H200's rates, or was measured on one.
#![cfg(not(target_arch = "wasm32"))]

use warmline::report::Limit;
use warmline::{Options, Report, simulate};

/// Cycles in a microsecond.
const CLOCK: f64 = 1980.0;

fn run(source: &str) -> Report {
    simulate(source, &Options::default()).unwrap()
}

fn microseconds(source: &str) -> f64 {
    run(source).total.counters.time_ns / 1000.0
}

#[test]
fn the_spelling_of_an_index_changes_no_time() {
    let time = |index: &str| {
        microseconds(&format!(
            "set accesses = as_written; buffer float a[8192]; buffer float o[2048];
             __global__ void k(const float* a, float* o) {{
               float s = 0;
               for (int i = 0; i < 256; i++) s += a[{index}];
               o[threadIdx.x] = s;
             }}
             k<<<1, 1024>>>(a, o);"
        ))
    };
    // 32 warps make 256 requests that each take 32 passes over the banks.
    let in_banks = 32.0 * 256.0 * 32.0 / CLOCK;
    for index in
        ["threadIdx.x % 256 * 32 + i % 32", "threadIdx.x % 256 * 32 | i % 32", "(threadIdx.x & 255) << 5 ^ i & 31"]
    {
        assert!((in_banks..in_banks + 4.0).contains(&time(index)), "{index}: {} against {in_banks}", time(index));
    }
}

#[test]
fn each_pipe_limits_the_kernel_that_fills_it() {
    // 32 warps on one SM do this 4,096 times. The pipes take 16 and 64 threads a cycle.
    for (ty, step, limit, cycles) in
        [("float", "__sinf(v)", Limit::SpecialFunctions, 2.0), ("double", "v * v + 1.0", Limit::Fp64, 0.5)]
    {
        let report = run(&format!(
            "buffer {ty} a[1024];
             __global__ void k({ty}* a) {{ {ty} v = a[threadIdx.x]; for (int i = 0; i < 4096; i++) v = {step}; a[threadIdx.x] = v; }}
             k<<<1, 1024>>>(a);"
        ));
        let (least, time) = (32.0 * 4096.0 * cycles / CLOCK, report.total.counters.time_ns / 1000.0);
        assert_eq!(report.total.limit, limit);
        assert!((least..1.1 * least + 4.0).contains(&time), "{step}: {time} against {least}");
    }
}

#[test]
fn a_deeper_pipeline_hides_more_of_the_latency() {
    let time = |stages: u32| {
        microseconds(&format!(
            "buffer float4 a[256 * 32];
             __global__ void k(const float4* a) {{
               __shared__ float4 s[{stages}][32];
               for (int i = 0; i < 256; i++) {{
                 __pipeline_memcpy_async(&s[i % {stages}][threadIdx.x], &a[i * 32 + threadIdx.x], 16);
                 __pipeline_commit();
                 __pipeline_wait_prior({stages} - 1);
               }}
             }}
             k<<<1, 32>>>(a);"
        ))
    };
    // Each copy takes 600 to 900 cycles, and so many are in flight as there are stages.
    for stages in [1, 2, 4] {
        let each = (time(stages) - 2.0) * CLOCK / 256.0 * f64::from(stages);
        assert!((600.0..950.0).contains(&each), "{stages} stages: {each} cycles");
    }
}

#[test]
fn the_picture_of_an_access_is_a_typical_request() {
    let report = run("buffer unsigned index[65536] = i < 4096 ? i : i * 8 % 65536; buffer float m[65536];
                      __global__ void k(const unsigned* index, const float* m) { float v = m[index[blockIdx.x * 256 + threadIdx.x]]; }
                      k<<<256, 256>>>(index, m);");
    assert_eq!(report.accesses.iter().find(|access| access.buffer == "m").unwrap().sectors.len(), 32);
}

#[test]
fn made_up_floats_that_steer_are_named() {
    let warnings = |contents: &str| {
        let source = format!(
            "buffer float a[32]{contents}; buffer float b[32];
             __global__ void k(const float* a, float* b) {{ if (a[threadIdx.x] > 0) b[threadIdx.x] = 1; }}
             k<<<1, 32>>>(a, b);"
        );
        run(&source).diagnostics.into_iter().map(|note| note.message).collect::<Vec<_>>()
    };
    assert!(warnings("")[0].starts_with("`a` has no contents"));
    assert!(warnings(" = 1.0f").is_empty());
}

#[test]
fn too_many_live_values_are_refused() {
    let [declared, used] = [|n| format!("int v{n} = t * {n} + n;"), |n| format!("a[(v{n} & 31) ^ 1] = 0;")]
        .map(|line: fn(u32) -> String| (2..2000).map(line).collect::<String>());
    let source = format!(
        "set accesses = as_written; buffer float a[32];
         __global__ void k(float* a, int n) {{ int t = threadIdx.x; {declared} __syncthreads(); {used} }}
         k<<<4096, 256>>>(a, 1);"
    );
    assert!(simulate(&source, &Options::default()).unwrap_err()[0].message.contains("too many to follow"));
}

#[test]
fn a_run_that_takes_no_time_still_has_a_limit_and_a_margin() {
    let Report { total, launches, .. } = run("device ascend-a2; __global__ __aicore__ void k() {} k<<<2>>>();");
    assert_eq!((total.counters.time_ns, total.time_margin), (0.0, launches[0].summary.time_margin));
    assert_eq!((total.limits[0].limit, total.limits[0].share), (Limit::LaunchOverhead, 1.0));
}
