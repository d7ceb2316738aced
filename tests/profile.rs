//! Nsight Compute's output, in each form that people save. The files are an H200's, cut down to the figures that count.
#![cfg(not(target_arch = "wasm32"))]

use warmline::compare::{self, Beside, Job, Profile};
use warmline::simulate;

const RAW: &str = include_str!("profiles/raw.csv");
const DETAILS: &str = include_str!("profiles/details.csv");
const TEXT: &str = include_str!("profiles/details.txt");
const CONSOLE: &str = include_str!("profiles/console.csv");

/// Two of the profiled launches, as far as they read `expert`.
const READS: &str = "buffer int expert[32768];
__global__ void count(const int* expert) { int e = expert[blockIdx.x * 256 + threadIdx.x]; }
__global__ void place(const int* expert) { int e = expert[blockIdx.x * 256 + threadIdx.x]; }
count<<<128, 256>>>(expert);
place<<<128, 256>>>(expert);";

fn beside(source: &str, profile: &str) -> Beside {
    let report = simulate(source, &Default::default()).unwrap();
    compare::beside_profile(&source.into(), &(&report).into(), &Profile::read(profile).unwrap()).unwrap()
}

#[test]
fn every_form_gives_its_launches_in_plain_units() {
    for (text, launches, time_ns) in
        [(RAW, 5, 59_232.0), (DETAILS, 5, 59_230.0), (TEXT, 5, 59_230.0), (CONSOLE, 4, 59_616.0)]
    {
        assert!(Profile::is_in(text));
        let profile = Profile::read(text).unwrap();
        let gather = &profile.launches[3];
        assert_eq!(profile.launches.len(), launches);
        assert_eq!((&*gather.kernel, gather.blocks), ("gather(const float4 *, const int *, float4 *)", Some(32768.0)));
        assert_eq!(gather.counts["time_ns"].round(), time_ns);
    }
    let count = |text, name| Profile::read(text).unwrap().launches[3].counts.get(name).map(|count| count.round());
    assert_eq!(count(RAW, "dram_read_sectors"), Some(2_704_248.0));
    assert_eq!(count(CONSOLE, "dram_read_sectors"), Some(86_857_728.0 / 32.0));
    // 3.34 Tbyte/s for 59.23 us.
    assert_eq!(count(TEXT, "dram_bytes"), Some(197_828_200.0));
    assert_eq!(count(TEXT, "dram_read_sectors"), None);
    assert!(!Profile::is_in(READS));
}

#[test]
fn the_way_a_profile_was_saved_changes_nothing() {
    let in_german = |text: &str| {
        let characters: Vec<char> = format!(" {text} ").chars().collect();
        let swapped = |around: &[char]| match around[1] {
            '.' | ',' if !(around[0].is_ascii_digit() && around[2].is_ascii_digit()) => around[1],
            '.' => ',',
            ',' => '.',
            other => other,
        };
        characters.windows(3).map(swapped).collect::<String>()
    };
    for text in [RAW, DETAILS, TEXT, CONSOLE] {
        let variants = [
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
            format!("The program's own output, \"quoted\n{text}==PROF== Disconnected\n"),
            text.replace("\",", "\";"),
            text.replace("   ", "\u{a0}\t"),
            in_german(text),
        ];
        for variant in variants {
            assert_eq!(Profile::read(&variant), Profile::read(text), "{variant}");
        }
    }
}

#[test]
fn a_profile_that_is_cut_off_anywhere_is_read_or_refused() {
    for text in [RAW, DETAILS, TEXT, CONSOLE] {
        for end in (0..text.len()).step_by(53) {
            assert!(Profile::read(&text[..end]).map_or(true, |profile| profile.launches.len() <= 5));
        }
    }
}

#[test]
fn launches_are_matched_by_kernel_and_what_is_lacking_stays_blank() {
    let beside = beside(READS, CONSOLE);
    let place = beside.launches[1].as_ref().unwrap();
    assert_eq!((place.figures["time_ns"], place.figures["bytes.dram_to_l2"]), (12_000.0, 134_144.0));
    assert!(
        place.difference("load_requests").is_none() && place.only_predicted.contains(&("Load requests", "1024".into()))
    );
    // A rate is of one launch, and cannot be added to another's.
    assert!(place.difference("rates.l2_profiler_hit").is_some());
    assert!(beside.total.unwrap().difference("rates.l2_profiler_hit").is_none());
    assert!(beside.summary.starts_with("Measured 23.1 µs.") && beside.summary.ends_with("beyond its margin."));
    assert!(beside.notes.contains(&"The profile has further launches of `scan` and `gather`.".to_owned()));

    let templated = CONSOLE.replace("\"place(", "\"void moe::<unnamed>::place<float, (int)4>(");
    assert_eq!(self::beside(READS, &templated).launches[1], beside.launches[1]);
}

#[test]
fn it_says_when_the_profile_is_of_another_gpu() {
    let says = |source: &str, profile| beside(source, profile).notes[0].contains("compute capability 9.0");
    for profile in [RAW, TEXT] {
        assert!(says(&format!("device a100; {READS}"), profile) && !says(READS, profile));
    }
}

#[test]
fn it_says_when_the_profiler_flushed_the_caches() {
    let flush_note =
        |source: &str, profile: &str| beside(source, profile).notes.into_iter().find(|n| n.contains("flushed"));
    for profile in [RAW, DETAILS, TEXT, CONSOLE] {
        assert!(flush_note(READS, profile).unwrap().contains("`place` read 131 KiB from DRAM, against 0 B"));
    }
    assert_eq!(flush_note(&READS.replace("place<<<", "flush_l2(); place<<<"), RAW), None);
    assert_eq!(flush_note(READS, &format!("==WARNING== Note: Running with uncontrolled GPU caches.\n{CONSOLE}")), None);
}

#[test]
fn the_command_asks_only_for_metrics_that_the_profiler_has() {
    let command = compare::ncu_command(&READS.into()).unwrap();
    let metrics = command.split(' ').skip_while(|word| *word != "--metrics").nth(1).unwrap();
    assert!(metrics.split(',').all(|metric| RAW.contains(&format!("\"{metric}\""))), "{metrics}");
    assert!(command.contains("--cache-control none"));
    let one_partition = Job::from(&*format!("device v100; {}", READS.replace("place<<<", "// ")));
    let command = compare::ncu_command(&one_partition).unwrap();
    assert!(command.contains("--cache-control all") && !command.contains("fabric"));
}

/// A run of `count` for each time, in nanoseconds.
fn durations(times: &[&str]) -> String {
    let row = |(id, time)| format!("{id},count,gpu__time_duration.sum,ns,\"{time}\"\n");
    format!(
        "ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n{}",
        times.iter().enumerate().map(row).collect::<String>()
    )
}

#[test]
fn whole_units_have_no_fraction_and_appended_runs_stay_apart() {
    let profile = Profile::read(&(durations(&["2.816"]) + &durations(&["3.008"]))).unwrap();
    assert_eq!(profile.launches.iter().map(|launch| launch.counts["time_ns"]).collect::<Vec<_>>(), [2816.0, 3008.0]);
    let error = Profile::read("ID,Kernel Name,gpu__time_duration.sum\n0,count,2.82").unwrap_err();
    assert!(error.message.contains("lost its units"));
}

#[test]
fn a_steady_start_is_paired_with_the_last_pass() {
    let beside = beside(&format!("set start = steady;\n{READS}"), &durations(&["9000", "2400", "2300"]));
    assert_eq!(beside.total.unwrap().figures["time_ns"], 2300.0);
}
