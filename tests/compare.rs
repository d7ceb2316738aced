//! The answer's sentence, and differences from a baseline. The outcomes are made up, so that every figure is known.
#![cfg(not(target_arch = "wasm32"))]

use warmline::compare::{self, Choice, Job, Outcome, Totals, Unit, Verdict};
use warmline::report::{Counters, Limit};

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
    Outcome { estimated: false, what_if: false, total: Totals { counters, buffers: [].into(), limit: Limit::Dram } }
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
    assert_eq!(answer.sentence, "Predicted 188 µs, limited by DRAM bandwidth. L2 disable on x: 29% faster.");
    assert_eq!(answer.verdict, Some(Verdict::Better));
}

#[test]
fn estimates_and_what_ifs_are_labelled() {
    let outcome = Outcome { estimated: true, what_if: true, ..taking(1_500_000.0) };
    let sentence = compare::answer(&ADD.into(), &outcome, None).sentence;
    assert_eq!(sentence, "Estimated 1.5 ms as a what-if, limited by DRAM bandwidth.");
}

#[test]
fn each_kind_of_change_is_named() {
    let cases = [
        (hinted("x=l1_bypass y=l1_bypass"), 265_000.0, "L1 bypass on x and y: no difference"),
        (edited("x[N]", "x[N] hint(l1_bypass)"), 396_000.0, "L1 bypass on x: 50% slower"),
        (edited("4 * MiB", "16 * MiB"), 1_056_000.0, "N = 16 * MiB: 4× slower"),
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
