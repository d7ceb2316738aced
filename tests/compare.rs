//! The answer's sentence, and differences from a baseline. The outcomes are made up, so that every figure is known.
#![cfg(not(target_arch = "wasm32"))]

use warmline::compare::{self, Choice, Job, Outcome, Totals, Unit, Verdict};
use warmline::report::{Bound, Counters, Limit};

const ADD: &str = "
const int N = 4 * MiB;
const int BLOCKS = N / 256;
buffer float x[N];
buffer float y[N];
__global__ void add(const float* x, float* y) { y[blockIdx.x * 256 + threadIdx.x] += x[threadIdx.x]; }
add<<<BLOCKS, 256>>>(x, y);
";

fn taking(time_ns: f64) -> Outcome {
    let counters = Counters { time_ns, ..Counters::default() };
    let limits = vec![Bound { limit: Limit::Dram, also: None, share: 1.0 }];
    let total = Totals { counters, buffers: [].into(), limit: Limit::Dram, limits, time_margin: 0.12 };
    Outcome { estimated: false, what_if: false, total }
}

fn edited(from: &str, to: &str) -> Job {
    ADD.replace(from, to).as_str().into()
}

fn hinted(choice: &str) -> Job {
    Choice::parse(choice).unwrap().apply(&ADD.into())
}

fn change(before: &Job, after: &Job, time_ns: f64) -> Option<String> {
    compare::answer(after, &taking(time_ns), Some((before, &taking(264_000.0)))).change
}

#[test]
fn the_sentence_gives_the_time_the_limit_and_the_last_change() {
    let answer = compare::answer(&hinted("x=l2_disable"), &taking(187_680.0), Some((&ADD.into(), &taking(264_020.0))));
    let expected = "Predicted 188 µs ±12%, limited by DRAM bandwidth. L2 disable on x: 29% faster, against 264 µs.";
    assert_eq!(answer.sentence, expected);
    assert_eq!(answer.verdict, Some(Verdict::Better));
}

#[test]
fn estimates_and_what_ifs_are_labelled() {
    let outcome = Outcome { estimated: true, what_if: true, ..taking(1_500_000.0) };
    let sentence = compare::answer(&ADD.into(), &outcome, None).sentence;
    assert_eq!(sentence, "Estimated 1.5 ms ±12% as a what-if, limited by DRAM bandwidth.");
}

#[test]
fn each_kind_of_change_is_named() {
    let cases = [
        (hinted("x=l1_bypass y=l1_bypass"), 265_000.0, "L1 bypass on x and y: no difference"),
        (edited("x[N]", "x[N] hint(l1_bypass)"), 396_000.0, "L1 bypass on x: 50% slower"),
        (edited("4 * MiB", "16 * MiB"), 1_056_000.0, "N = 16 * MiB instead of 4 * MiB: 4× slower"),
        (hinted("set_aside=20"), 264_000.0, "20 MiB set aside: no difference"),
        (edited("buffer float x", "set dlcm = cg;\nbuffer float x"), 132_000.0, "dlcm = cg: 50% faster"),
        (edited("x[threadIdx.x]", "x[2 * threadIdx.x]"), 330_000.0, "This edit: 25% slower"),
    ];
    for (job, time_ns, expected) in cases {
        assert_eq!(change(&ADD.into(), &job, time_ns).unwrap(), expected);
    }
    assert_eq!(change(&hinted("x=l1_bypass"), &ADD.into(), 132_000.0).unwrap(), "L1 bypass removed from x: 50% faster");
    let other_device = change(&ADD.into(), &edited("const int N", "device a100;\nconst int N"), 660_000.0).unwrap();
    assert!(other_device.contains("A100") && other_device.ends_with("H200: 2.5× slower"), "{other_device}");
}

#[test]
fn what_a_change_replaces_is_named_too() {
    let with = |lines: &str| edited("buffer float x", &format!("{lines}\nbuffer float x"));
    let cases = [
        (hinted("x=l2_disable"), hinted("x=l2_evict_first"), "L2 evict first on x instead of L2 disable"),
        (hinted("x=l2_persist(0.5)"), hinted("x=l2_persist"), "L2 persist on x instead of L2 persist (0.5)"),
        (hinted("x=ld_cs"), hinted("y=st_cs"), "Streaming load removed from x, Streaming store on y"),
        (hinted("set_aside=10"), hinted("set_aside=20"), "20 MiB set aside instead of 10 MiB"),
        (hinted("set_aside=10"), ADD.into(), "10 MiB no longer set aside"),
        (with("set dlcm = ca;"), with("set dlcm = cg;"), "dlcm = cg instead of ca"),
        (with("set start = dirty;"), ADD.into(), "start = cold instead of dirty"),
        (
            ADD.into(),
            edited("const int N = 4", "const int M = 1;\nconst int N = 8"),
            "This edit, N = 8 * MiB instead of 4 * MiB",
        ),
        (
            hinted("x=ld_cs y=st_cs set_aside=1"),
            Choice::parse("x=ld_cv y=st_wt").unwrap().apply(&edited("4 * MiB", "MiB")),
            "Fetch again on x instead of Streaming load, Write through on y instead of Streaming store, \
             N = MiB instead of 4 * MiB, 1 MiB no longer set aside",
        ),
    ];
    for (before, after, expected) in cases {
        assert_eq!(change(&before, &after, 132_000.0).unwrap(), format!("{expected}: 50% faster"));
    }
}

#[test]
fn a_hint_that_the_kernel_overrides_says_so() {
    let own = edited("x[threadIdx.x]", "__ldcg(&x[threadIdx.x])");
    let named = |choice| change(&own, &Choice::parse(choice).unwrap().apply(&own), 264_000.0).unwrap();
    assert_eq!(named("x=ld_cs"), "Streaming load on x (the kernel's own hints come first): no difference");
    assert_eq!(named("own_hints=ignore"), "The kernel's own hints ignored: no difference");
}

#[test]
fn a_steep_gain_reads_as_a_factor() {
    let effect = |time_ns| change(&ADD.into(), &hinted("x=ld_cs"), time_ns).unwrap();
    assert_eq!(effect(264_000.0 / 1400.0), "Streaming load on x: 1400× faster");
    assert_eq!(effect(52_800.0), "Streaming load on x: 80% faster");
}

#[test]
fn launches_pair_by_kernel() {
    let pairs = |now: &str, before: &str| compare::pair_by_name(now.as_bytes(), before.as_bytes());
    assert_eq!(pairs("uua", "ufua"), [Some(0), Some(2), Some(3)]);
    assert_eq!(pairs("fua", "ufua"), [Some(1), Some(2), Some(3)]);
    assert_eq!(pairs("ufua", "uua"), [Some(0), None, Some(1), Some(2)]);
    assert_eq!(pairs("abc", "cab"), [Some(1), Some(2), Some(0)]);
    assert_eq!(pairs("kkk", "kk"), [Some(0), Some(1), None]);
}

#[test]
fn a_run_is_limited_by_what_limits_its_launches() {
    // 32 MiB comes from DRAM once, and then three times from a 72 MiB L2.
    let source = "device rtx4090;
        buffer float4 a[2 * MiB];
        __global__ void r(const float4* a) { float4 v = a[blockIdx.x * 256 + threadIdx.x]; }
        for (int i = 0; i < 4; i++) r<<<8192, 256>>>(a);";
    let report = warmline::simulate(source, &Default::default()).unwrap();
    assert_eq!(report.total.limit, Limit::Dram);
    let limit = compare::answer(&source.into(), &(&report).into(), None).limit;
    assert!(limit.starts_with("DRAM bandwidth, then L2 bandwidth"), "{limit}");
}

#[test]
fn a_plain_copy_is_known_by_dram_even_where_the_fabric_is_as_full() {
    let source = "buffer float4 a[4 * MiB]; buffer float4 b[4 * MiB];
        __global__ void copy(const float4* a, float4* b) { int i = blockIdx.x * 256 + threadIdx.x; b[i] = a[i]; }
        copy<<<16384, 256>>>(a, b);";
    let report = warmline::simulate(source, &Default::default()).unwrap();
    assert!(
        compare::limits_phrase(&report.total.limits).starts_with("DRAM bandwidth"),
        "{:?}",
        report.total.utilisation
    );
    let both = [Bound { limit: Limit::Fabric, also: Some(Limit::Dram), share: 1.0 }];
    assert_eq!(compare::limits_phrase(&both), "DRAM bandwidth and the fabric between L2 partitions");
}

#[test]
fn layout_comments_and_spelling_are_no_change() {
    for same in [
        edited("\n", " // примечание\r\n\t"),
        edited("4 * MiB", "4194304"),
        edited("const int N", "device h200; const int N"),
    ] {
        assert_eq!(change(&ADD.into(), &same, 264_000.0), None);
    }
    assert_eq!(change(&hinted("x=ld_cs"), &edited("x[N]", "x[N] hint(ld_cs)"), 264_000.0), None);
}

#[test]
fn differences_give_rates_in_points_and_traffic_in_percent() {
    let counters = |l1_hit, dram_mib: f64, fabric| {
        let mut counters = Counters::default();
        (counters.rates.l1_hit, counters.bytes.dram_to_l2, counters.bytes.fabric) =
            (Some(l1_hit), dram_mib * 1048576.0, fabric);
        counters
    };
    let differences = compare::differences(&counters(0.75, 100.0, 0.0), &counters(0.5, 60.0, 2048.0));
    let row =
        |key| differences.iter().find(|d| d.key == key).map(|d| (&*d.baseline, &*d.current, &*d.change, d.verdict));
    assert_eq!(row("rates.l1_hit"), Some(("75%", "50%", "−25 points", Verdict::Worse)));
    assert_eq!(row("bytes.dram_to_l2"), Some(("100 MiB", "60 MiB", "−40%", Verdict::Better)));
    assert_eq!(row("bytes.fabric"), Some(("0 B", "2 KiB", "+2 KiB", Verdict::Worse)));
    assert_eq!(row("bytes.l2_to_dram"), Some(("0 B", "0 B", "no difference", Verdict::Same)));
    assert_eq!(row("rates.l2_avoids_dram"), None);
}

#[test]
fn figures_have_three_digits_and_never_round_up_to_a_larger_unit() {
    let times = [999.4, 999.6, 12_345.0, 1_004.0, 7.2e12].map(|ns| Unit::Nanoseconds.format(ns));
    assert_eq!(times, ["999 ns", "1 µs", "12.3 µs", "1 µs", "7200 s"]);
    assert_eq!(Unit::Bytes.format(37.5 * 1048576.0), "37.5 MiB");
}
