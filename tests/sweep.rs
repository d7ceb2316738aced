//! Planning sweeps: their values, marks, measured points and CSV.
#![cfg(not(target_arch = "wasm32"))]

use warmline::compare::{Choice, Job};
use warmline::examples;
use warmline::sweep::{self, Point, Series, Sweep};

const COPY: &str = "
const int THREADS = 256;
const int N = 4 * MiB;
buffer float fixed[32 * MiB];
buffer float from[N];
buffer float to[N];
__global__ void copy(const float* from, float* to) { int i = blockIdx.x * THREADS + threadIdx.x; to[i] = from[i]; }
copy<<<N / THREADS, THREADS>>>(from, to);
";

#[test]
fn values_are_round_and_evenly_spread_on_a_log_axis() {
    assert_eq!(sweep::log_spaced(16, 256, 5), [16, 32, 64, 128, 256]);
    assert_eq!(sweep::log_spaced(64, 16, 5), [16, 24, 32, 48, 64]);
    assert_eq!(sweep::log_spaced(-5, 4, 10), [1, 2, 3, 4]);
    assert_eq!(sweep::log_spaced(7, 7, 10), [7]);
    assert_eq!(sweep::log_spaced(1, i64::MAX, 2), [1, i64::MAX]);
    assert!(sweep::log_spaced(1 << 12, 1 << 30, 50).iter().all(|value| value % 1024 == 0));
}

#[test]
fn a_suggestion_varies_a_size_and_tries_a_bypass() {
    let job = Job::from(COPY);
    let suggested = sweep::suggest(&job, None).unwrap();
    assert_eq!(suggested.constant, "N");
    assert_eq!(suggested.values, (16..=24).map(|bits| 1 << bits).collect::<Vec<i64>>());
    let curves = sweep::plan(&job, &suggested).unwrap().curves;
    assert_eq!(curves.iter().map(|curve| &curve.label).collect::<Vec<_>>(), ["No hints", "L1 bypass on from"]);
    let options = &curves[1].jobs[2].options;
    assert_eq!((options.set["N"], &*options.hints["from"]), (1 << 18, "l1_bypass"));
}

#[test]
fn the_written_hints_always_get_a_curve() {
    let job = Choice::parse("data=ld_cv").unwrap().apply(&examples::find("evict-first").unwrap().job());
    let suggested = sweep::suggest(&job, None).unwrap();
    assert_eq!(suggested.choices.len(), 4);
    assert_eq!(suggested.choices[3].hints["data"], "ld_cv");
}

fn labels(job: &Job, choices: &[&str]) -> Vec<String> {
    let choices = choices.iter().map(|choice| Choice::parse(choice).unwrap()).collect();
    let what = Sweep { choices, ..sweep::suggest(job, None).unwrap() };
    let (what, _) = sweep::with_written(job, what).unwrap();
    sweep::plan(job, &what).unwrap().curves.into_iter().map(|curve| curve.label).collect()
}

#[test]
fn a_label_names_every_hint_of_its_curve() {
    let job = Choice::parse("to=st_cs").unwrap().apply(&COPY.into());
    let expected = ["No hints", "L1 bypass on from, Streaming store on to", "Streaming store on to"];
    assert_eq!(labels(&job, &["to=default", "from=l1_bypass"]), expected);
}

#[test]
fn no_hints_means_none_in_the_kernel_either() {
    let job = COPY.replace("= from[i]", "= __ldcg(&from[i])").as_str().into();
    let curves = sweep::plan(&job, &sweep::suggest(&job, None).unwrap()).unwrap().curves;
    assert_eq!(curves.iter().map(|curve| &curve.label).collect::<Vec<_>>(), ["No hints", "The kernel's own hints"]);
    assert!(curves[0].jobs[0].source.contains("set own_hints = ignore;"));
}

#[test]
fn capacities_are_marked_where_the_growing_buffers_fill_them() {
    let values = sweep::log_spaced(1 << 10, 1 << 24, 8);
    let what = Sweep { constant: "N".into(), values, choices: vec![Choice::default()], ..Sweep::default() };
    let marks = sweep::plan(&COPY.into(), &what).unwrap().marks;
    let at = |label| marks.iter().find(|mark| mark.label == label).unwrap().value.round();
    // Two buffers grow, by 4 bytes each.
    assert_eq!(at("L2, 60 MiB"), 60.0 * 1048576.0 / 8.0);
    assert_eq!(at("one L2 partition, 30 MiB"), 30.0 * 1048576.0 / 8.0);
    assert!(marks[0].label.starts_with("L1") && (30_000.0..=32_768.0).contains(&marks[0].value));
}

#[test]
fn measured_points_last_only_while_the_pattern_matches() {
    let example = examples::find("evict-first").unwrap();
    let measured = |from, to| {
        assert!(example.source.contains(from));
        let job = example.source.replace(from, to).as_str().into();
        sweep::plan(&job, &example.sweep).unwrap().curves.remove(1).measured
    };
    let points = measured("", "");
    assert_eq!(points.iter().map(|point| point.value).collect::<Vec<_>>(), [8, 16, 28, 72]);
    assert_eq!(points[1].time_ns, 27_808.0);
    for (from, to) in
        [("MB = 16", "MB = 20"), ("\n", " // a remark\r\n"), ("hint(l2_evict_first)", ""), ("device h200;", "")]
    {
        assert_eq!(measured(from, to), points, "{from} to {to}");
    }
    let breaking = [
        ("PASSES = 8", "PASSES = 4"),
        ("MB * MiB / (16 * KiB)", "1024"),
        ("k < 4", "k < 2"),
        ("h200", "a100"),
        ("out[CHUNKS * PASSES]", "out[CHUNKS * PASSES] hint(st_cs)"),
        ("device h200;", "set l2_fetch_bytes = 32;"),
    ];
    for (from, to) in breaking {
        assert_eq!(measured(from, to), [], "{from} to {to}");
    }
}

#[test]
fn a_bad_sweep_is_refused_with_its_cause() {
    let refusal = |constant: &str, values, choice| {
        let choices = vec![Choice::parse(choice).unwrap()];
        let what = Sweep { constant: constant.into(), values: vec![256; values], choices, ..Sweep::default() };
        sweep::plan(&COPY.into(), &what).unwrap_err().remove(0).message
    };
    assert!(refusal("THREDS", 1, "").contains("no constant `THREDS`"));
    assert!(refusal("N", 1, "form=ld_cs").contains("`form`"));
    assert!(refusal("N", 1001, "").contains("at most 1000 runs"));
}

#[test]
fn csv_keeps_text_as_text_and_says_what_each_row_rests_on() {
    let point = Point { value: 16, time_ns: 1234.4, l1_hit: Some(0.87504), ..Point::default() };
    let points = vec![Point { time_margin: Some(0.125), ..point.clone() }, Point { what_if: true, ..point.clone() }];
    let series = [Series { label: "=cmd(\"a\", b)".into(), points, measured: vec![point] }];
    let expected = r#"hints,"'@N",time_ns,latency_cycles,gb_per_s,l1_hit,l2_hit,basis,time_margin
"'=cmd(""a"", b)",16,1234,,,0.875,,predicted,0.125
"'=cmd(""a"", b)",16,1234,,,0.875,,what-if,
"'=cmd(""a"", b)",16,1234,,,0.875,,measured,
"#;
    assert_eq!(sweep::csv("@N", &series), expected);
}
