//! Every view of a run tells the same story: the counters, the explanation, sweeps, advice and the command line.
#![cfg(not(target_arch = "wasm32"))]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::io::Write;
use std::process::{Command, Stdio};
use warmline::advise::{self, Round};
use warmline::compare::{self, Job, Outcome, Unit};
use warmline::lang::edit;
use warmline::report::{AccessKind, Counters, Level};
use warmline::sweep::{self, Point};
use warmline::{Options, Report, examples, simulate};

const MIB: f64 = (1 << 20) as f64;

fn run(job: &Job) -> Report {
    simulate(&job.source, &job.options).unwrap()
}

fn explained(job: &Job) -> Report {
    simulate(&job.source, &Options { explain: true, ..job.options.clone() }).unwrap()
}

#[track_caller]
fn agree(a: f64, b: f64, what: &str) {
    assert!((a - b).abs() <= 1e-6 * a.max(b), "{what}: {a} against {b}");
}

/// The totals are the sums by buffer, by launch, by access and by cause.
fn sums_agree(report: &Report) {
    let (total, explanation) = (&report.total, report.explanation.as_ref().unwrap());
    let figures: [fn(&Counters) -> f64; 5] = [
        |c| c.bytes.dram_to_l2,
        |c| c.bytes.l2_to_dram,
        |c| c.bytes.l2_to_l1,
        |c| c.bytes.l1_to_l2,
        |c| c.useful_bytes,
    ];
    for figure in figures {
        agree(figure(&total.counters), total.buffers.values().map(figure).sum(), "by buffer");
        agree(figure(&total.counters), report.launches.iter().map(|l| figure(&l.summary.counters)).sum(), "by launch");
    }
    agree(total.counters.time_ns, report.launches.iter().map(|l| l.summary.counters.time_ns).sum(), "time");
    let margins = report.launches.iter().map(|launch| launch.summary.time_margin * launch.summary.counters.time_ns);
    agree(total.time_margin * total.counters.time_ns, margins.sum(), "margin");
    assert!(report.launches.iter().any(|launch| launch.summary.limit == total.limit));

    let has_l1 = report.launches[0].l1_bytes > 0;
    for (buffer, counters) in &total.buffers {
        let levels = [
            (Level::L2, &explanation.l2_misses, counters.bytes.dram_to_l2),
            (Level::L1, &explanation.l1_misses, counters.bytes.l2_to_l1),
        ];
        for (level, misses, fetched) in levels.into_iter().filter(|(level, ..)| has_l1 || *level == Level::L2) {
            let causes = misses.get(buffer).cloned().unwrap_or_default();
            agree(32.0 * causes.sectors().iter().sum::<f64>(), fetched, &format!("{level:?} misses of {buffer}"));
            let evictions = explanation.evictions.iter().filter(|one| one.level == level && one.victim == *buffer);
            assert!(evictions.map(|one| one.missed_sectors).sum::<f64>() <= causes.evicted * (1.0 + 1e-6));
        }
        let loads = report.accesses.iter().filter(|access| access.buffer == *buffer && access.kind == AccessKind::Load);
        let served =
            counters.served_by_l1 + counters.served_by_l2 + counters.served_by_far_l2 + counters.served_by_dram;
        agree(loads.map(|access| access.requests * access.sectors_per_request).sum(), served, "by access");
    }
    assert!(explanation.evictions.is_sorted_by(|a, b| a.missed_sectors >= b.missed_sectors));
}

/// The jobs that a sweep and advice run for the text as it stands.
fn as_written_elsewhere(job: &Job) -> [Job; 2] {
    let (mut what, written) = sweep::with_written(job, sweep::suggest(job, None).unwrap()).unwrap();
    let constants = warmline::lang::outline_with(&job.source, &job.options.files).constants;
    what.values =
        constants.iter().filter(|constant| constant.name == what.constant).map(|constant| constant.value).collect();
    let mut curves = sweep::plan(job, &what).unwrap().curves;
    for (place, curve) in curves.iter().enumerate() {
        assert!(curves[..place].iter().all(|other| other.label != curve.label), "two curves are {}", curve.label);
    }
    let Round::Run { mut jobs } = advise::next(job, &[]).unwrap() else { panic!("advice ran nothing") };
    [curves.remove(written).jobs.remove(0), jobs.remove(0)]
}

fn command_line(arguments: &[&str], input: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_warmline"));
    let mut child =
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()
}

fn prints(text: &str, job: &Job, report: &Report) {
    let total = text.lines().find(|line| line.starts_with("all ")).unwrap();
    assert!(text.starts_with(&compare::answer(job, &report.into(), None).sentence), "{text}");
    let dram = report.total.counters.bytes.dram_to_l2;
    assert!(dram == 0.0 || total.contains(&Unit::Bytes.format(dram)), "{text}");
}

#[test]
fn every_example_is_the_same_in_every_view() {
    for example in examples::all() {
        // Samples keep this quick, and they are scaled up, which is where sums would part.
        let mut job = example.job();
        job.options.estimate = true;
        let report = explained(&job);
        sums_agree(&report);
        prints(&command_line(&["run", "--estimate", "--example", example.id], ""), &job, &report);
        let [swept, advised] = as_written_elsewhere(&job);
        assert_eq!(Point::new(0, &(&run(&swept)).into()), Point::new(0, &(&report).into()), "{}", example.id);
        assert_eq!(advised, job, "{}", example.id);
    }
}

prop_compose! {
    fn pattern()(
        device in prop::sample::select(&["gtx480", "k40", "v100", "a100-mig-1g", "h200"][..]),
        hints in prop::array::uniform2(prop::sample::select(&["", "l1_bypass", "ld_cs", "ld_nc", "l2_disable", "l2_prefetch(256)"][..])),
        index in prop::sample::select(&["i", "i * 8", "hash(i)", "i / 4", "i * 33 + 1"][..]),
        load in prop::sample::select(&["a[j]", "__ldcg(&a[j])", "a[j] + a[(j + 512) % N]"][..]),
        store in prop::sample::select(&["b[i] = v;", "b[j] += v;", "atomicAdd(&b[j], v);", "__stcs(&b[i * 3 % N], v);"][..]),
        between in prop::sample::select(&["", "flush_l2();"][..]),
        start in prop::sample::select(&["cold", "cold", "steady"][..]),
        kib in prop::sample::select(&[16, 64, 256][..]),
    ) -> String {
        let [a, b] = hints.map(|hint| if hint.is_empty() { String::new() } else { format!(" hint({hint})") });
        format!("device {device};
            set start = {start};
            const int N = {kib} * KiB;
            buffer float a[N]{a};
            buffer float b[N]{b};
            __global__ void k(const float* a, float* b) {{
              unsigned i = blockIdx.x * 256 + threadIdx.x, j = ({index}) % N;
              float v = {load};
              {store}
            }}
            k<<<64, 256>>>(a, b); {between} k<<<32, 256>>>(a, b);")
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_pattern_is_the_same_in_every_view(source in pattern()) {
        let job = Job::from(&*source);
        let report = explained(&job);
        sums_agree(&report);
        prints(&command_line(&["run", "-"], &source), &job, &report);
        for other in as_written_elsewhere(&job) {
            assert_eq!(run(&other).total, report.total);
        }

        let mut outcomes: Vec<Option<Outcome>> = vec![];
        let advice = loop {
            match advise::next(&job, &outcomes).unwrap() {
                Round::Done { advice } => break advice,
                Round::Run { jobs } => outcomes.extend(jobs.iter().map(|job| Some((&run(job)).into()))),
            }
        };
        assert_eq!(advice.written_time_ns, report.total.counters.time_ns);
        for suggestion in advice.suggestions {
            let applied = Job::from(&*edit::apply(&source, &suggestion.edits));
            let headline = compare::answer(&applied, &(&run(&applied)).into(), Some((&job, &(&report).into())));
            assert_eq!(headline.time, Unit::Nanoseconds.format(suggestion.time_ns));
            assert!(headline.change.unwrap().ends_with(&suggestion.effect));
            assert!(suggestion.gain > advice.model_error || suggestion.within_error && !suggestion.caveats.is_empty());
        }
    }
}

#[test]
fn evictions_are_ranked_by_the_misses_that_they_caused() {
    // 32 MiB pass through a 6 MiB L2 between two reads of a 2 MiB table. Only the table is wanted again.
    let source = "device v100;
        buffer float table[512 * KiB]; buffer float stream[4 * MiB]; buffer float out[4 * MiB];
        __global__ void copy(const float* in, float* out) { int i = blockIdx.x * 256 + threadIdx.x; out[i] = in[i]; }
        copy<<<2048, 256>>>(table, out); copy<<<16384, 256>>>(stream, out); copy<<<2048, 256>>>(table, out);";
    let harmful = |source: &str| {
        let evictions = explained(&source.into()).explanation.unwrap().evictions;
        evictions.into_iter().take_while(|eviction| eviction.missed_sectors > 0.0).collect::<Vec<_>>()
    };
    let evictions = harmful(source);
    assert!(evictions.iter().all(|one| one.victim == "table") && evictions.iter().any(|one| one.by == "stream"));
    let missed_mib = 32.0 * evictions.iter().map(|one| one.missed_sectors).sum::<f64>() / MIB;
    assert!((1.9..2.1).contains(&missed_mib), "{missed_mib}");
    assert_eq!(harmful(&source.replace("(stream, out);", "(stream, out); flush_l2();")), []);
}

#[test]
fn what_comes_beside_a_miss_is_counted() {
    // Each lookup in a table twice the size of L2 wants 32 bytes, and a miss fetches 64.
    let report = explained(&examples::find("lookup").unwrap().with("TABLE_KB=131072").unwrap());
    let causes = &report.explanation.unwrap().l2_misses["table"];
    assert!((causes.fetched_beside / causes.sectors().iter().sum::<f64>() - 0.5).abs() < 0.02, "{causes:?}");

    let fetches_lines = |changes| {
        run(&examples::find("scattered-fermi").unwrap().with(changes).unwrap()).accesses.iter().any(|a| a.fetches_lines)
    };
    assert!(fetches_lines("table=default") && !fetches_lines("table=l1_bypass"));
}
