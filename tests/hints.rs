//! What hints do once they meet a kernel's own, a device and each other.
#![cfg(not(target_arch = "wasm32"))]

use warmline::hint::{self, Hint};
use warmline::report::Summary;
use warmline::{Options, Report, examples, simulate};

fn run(source: &str) -> Report {
    simulate(source, &Options::default()).unwrap()
}

fn says(report: &Report, words: &str) -> bool {
    report.diagnostics.iter().any(|note| note.message.contains(words))
}

/// One block reads 32 KiB twice, and writes a little of it.
fn reread(device: &str, hints: &str, load: &str) -> String {
    format!(
        "device {device}; buffer float t[8192] hint({hints});
         __global__ void k(float* t) {{
           for (int i = threadIdx.x; i < 16384; i += blockDim.x) {{ float* p = t + i % 8192; float v = {load}; }}
           t[threadIdx.x] = 1;
         }}
         k<<<1, 32>>>(t);"
    )
}

fn l1_hits(source: &str) -> f64 {
    run(source).total.counters.l1_load_hits
}

#[test]
fn the_order_of_hints_changes_no_figure() {
    let all = hint::ALL.map(|kind| Hint::new(kind, None).or(Hint::new(kind, Some(128.0))).unwrap());
    let total = |a: Hint, b: Hint| -> Summary { run(&reread("k40", &format!("{a}, {b}"), "*p")).total };
    for (index, &a) in all.iter().enumerate() {
        for &b in all[..index].iter().filter(|b| a.kind.conflict(b.kind).is_none()) {
            assert_eq!(total(a, b), total(b, a), "{a} and {b}");
        }
    }
}

#[test]
fn the_read_only_path_wins_over_a_bypass_and_keeps_a_priority() {
    // The second pass finds all 1024 sectors.
    for hints in ["ld_nc, l1_bypass", "l1_bypass, ld_nc"] {
        assert_eq!(l1_hits(&reread("v100", hints, "*p")), 1024.0);
        assert!(says(&run(&reread("v100", hints, "*p")), "`l1_bypass` reaches no access to `t`"));
    }
    assert_eq!(l1_hits(&reread("v100", "l1_no_allocate, ld_nc", "*p")), 0.0);
    assert_eq!(l1_hits(&reread("v100", "l1_no_allocate", "__ldg(p)")), 0.0);
}

#[test]
fn a_kernels_own_hint_keeps_the_buffers_away_until_it_is_ignored() {
    let source = reread("v100", "l1_bypass", "__ldca(p)");
    assert_eq!(l1_hits(&source), 1024.0);
    assert!(says(&run(&source), "`set own_hints = ignore;`"));
    let ignoring = format!("set own_hints = ignore; {source}");
    assert_eq!(l1_hits(&ignoring), 0.0);

    let listed = |source: &str| -> Vec<_> {
        run(source).own_hints.into_iter().map(|own| (own.buffer, own.hint, own.ignored)).collect()
    };
    assert_eq!(listed(&source), [("t".into(), "ld_ca".into(), false)]);
    assert_eq!(listed(&ignoring), [("t".into(), "ld_ca".into(), true)]);
}

#[test]
fn ignoring_keeps_what_an_instruction_needs() {
    let ignoring = |device, load| format!("set own_hints = ignore; {}", reread(device, "default", load));
    assert_eq!(l1_hits(&ignoring("v100", "__ldcg(p)")), 1024.0);
    assert_eq!(l1_hits(&ignoring("v100", "*(volatile float*)p")), 0.0);
    // Kepler caches no plain load.
    assert_eq!([l1_hits(&ignoring("k40", "__ldg(p)")), l1_hits(&ignoring("k40", "__ldca(p)"))], [1024.0, 0.0]);
}

#[test]
fn ascends_own_hint_is_listed_and_can_be_turned_off() {
    let source = "device ascend-a2; buffer float a[4096]; buffer float b[4096];
        __global__ __aicore__ void k(GlobalTensor<float> a, GlobalTensor<float> b) {
          LocalTensor<float> tile;
          a.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
          for (int pass = 0; pass < 2; pass++) { DataCopy(tile, a, 4096); DataCopy(tile, b, 4096); }
        }
        k<<<1>>>(a, b);";
    let (kept, ignored) = (run(source), run(&format!("set own_hints = ignore; {source}")));
    assert_eq!(kept.own_hints.iter().map(|own| (&*own.buffer, &*own.hint)).collect::<Vec<_>>(), [("a", "l2_disable")]);
    // 16 KiB is 512 sectors.
    assert_eq!([kept, ignored].map(|report| report.total.buffers["a"].dram_read_sectors), [1024.0, 512.0]);
    let example = warmline::Run::new(examples::find("ascend-add").unwrap().source, &Options::default());
    assert_eq!(example.unwrap().report().own_hints, []);
}

#[test]
fn a_window_on_a_range_keeps_that_range() {
    // A stream of twice L2 runs between two reads of the table's third MiB.
    let refetched = |hint: &str| {
        let report = run(&format!(
            "device h100; buffer float4 t[256 * KiB] hint({hint}); buffer float4 s[7 * MiB];
             __global__ void read(const float4* p) {{ float4 v = p[blockIdx.x * 256 + threadIdx.x]; }}
             read<<<256, 256>>>(t + 128 * KiB); read<<<28 * KiB, 256>>>(s); read<<<256, 256>>>(t + 128 * KiB);"
        ));
        report.launches[2].summary.counters.dram_read_sectors
    };
    let windows = ["l2_persist(1, 2 * MiB, MiB)", "l2_persist(1, 0, 2 * MiB)", "l2_persist(1, 0, 2560 * KiB)"];
    assert_eq!(windows.map(refetched), [0.0, 32768.0, 16384.0]);
}

#[test]
fn a_window_is_read_as_it_is_written_and_stays_in_its_buffer() {
    let list = "ld_cs, l2_persist(0.5, 1024, 4096), st_cs";
    assert_eq!(hint::format_list(&hint::parse_list(list).unwrap()), list);
    let faults = [
        ("l2_persist(1, 0, 32769)", "reaches past the buffer's 32768 bytes"),
        ("l2_persist(1, -4, 8)", "a first byte and a size"),
        ("l2_persist(1, 8)", "a first byte and a size"),
        ("l2_persist(2, 0, 8)", "a hit ratio from 0 to 1"),
        ("l2_evict_last(1, 0, 8)", "takes a fraction"),
    ];
    for (hint, cause) in faults {
        let message = &simulate(&reread("h100", hint, "*p"), &Options::default()).unwrap_err()[0].message;
        assert!(message.contains(cause), "{hint}: {message}");
    }
}

#[test]
fn the_kernel_sees_its_devices_architecture() {
    let source = "device v100; buffer char a[2048];
        __global__ void k(const char* a) { for (int i = 0; i < __CUDA_ARCH__ / 10; i++) { char v = a[i]; __syncthreads(); } }
        k<<<1, 1>>>(a);";
    let loads = |device: Option<&str>| {
        let options = Options { device: device.map(Into::into), ..Options::default() };
        simulate(source, &options).unwrap().total.counters.l1_load_sectors
    };
    assert_eq!([None, Some("gtx480"), Some("l40"), Some("b200")].map(loads), [70.0, 20.0, 89.0, 100.0]);
}

#[test]
fn an_instruction_that_the_device_lacks_is_a_what_if() {
    let copy = "buffer float4 t[32];
        __global__ void k(const float4* t) { __shared__ float4 s[32]; __pipeline_memcpy_async(s + threadIdx.x, t + threadIdx.x, 16); }
        k<<<1, 32>>>(t);";
    let pad = "buffer half t[64];
        __global__ __aicore__ void k(GlobalTensor<half> t) { LocalTensor<half> tile; DataCopyPad(t, tile, DataCopyExtParams{1, 100, 0, 0, 0}); }
        k<<<1>>>(t);";
    for (source, lacking, having, name) in
        [(copy, "gtx480", "a100", "`cp.async`"), (pad, "ascend-310p", "ascend-a2", "`DataCopyPad`")]
    {
        let [without, with] = [lacking, having].map(|id| run(&format!("device {id}; {source}")));
        assert!(without.what_if && says(&without, &format!("{lacking} has no {name}")));
        assert!(!with.what_if);
    }
}
