//! Each bundled example's answer, asserted through the model.
//!
//! The numbers are worked out by hand, published by the vendor, or measured on an H200.
#![cfg(not(target_arch = "wasm32"))]

use warmline::compare::{Job, Unit};
use warmline::report::{Counters, LOCAL_MEMORY, Level};
use warmline::{Report, examples, simulate, sweep};

const KIB: f64 = 1024.0;
const MIB: f64 = KIB * KIB;

/// Runs an example with changes such as `MB=16 data=l1_bypass`. Constants are in capitals.
fn run(id: &str, changes: &str) -> Report {
    finish(&job(id, changes))
}

fn job(id: &str, changes: &str) -> Job {
    examples::find(id).unwrap().with(changes).unwrap()
}

fn finish(job: &Job) -> Report {
    simulate(&job.source, &job.options).unwrap()
}

fn edited(id: &str, from: &str, to: &str) -> Report {
    let source = examples::find(id).unwrap().source;
    assert!(source.contains(from));
    finish(&source.replace(from, to).as_str().into())
}

fn of<'a>(report: &'a Report, buffer: &str) -> &'a Counters {
    &report.total.buffers[buffer]
}

fn time(report: &Report) -> f64 {
    report.total.counters.time_ns
}

fn l1_hit(report: &Report, buffer: &str) -> f64 {
    of(report, buffer).rates.l1_hit.unwrap()
}

fn dram_mib(report: &Report, buffer: &str) -> f64 {
    of(report, buffer).bytes.dram_to_l2 / MIB
}

fn latency_from(report: &Report, level: Level) -> f64 {
    let bins = || report.total.latency.iter().filter(|bin| bin.level == level);
    let cycles: f64 = bins().map(|bin| bin.requests * f64::from(bin.from_cycles + bin.to_cycles) / 2.0).sum();
    cycles / bins().map(|bin| bin.requests).sum::<f64>()
}

#[track_caller]
fn within(value: f64, range: std::ops::RangeInclusive<f64>) {
    assert!(range.contains(&value), "{value} is outside {range:?}");
}

#[track_caller]
fn near(value: f64, expected: f64, share: f64) {
    within(value, expected * (1.0 - share)..=expected * (1.0 + share));
}

#[test]
fn every_file_is_in_the_gallery_and_the_manual_with_a_sweep_that_plans() {
    let files = std::fs::read_dir("examples").unwrap().map(|file| file.unwrap().path());
    assert_eq!(files.filter(|path| path.extension().unwrap() == "pattern").count(), examples::all().len());
    let manual = std::fs::read_to_string("docs/questions.md").unwrap();
    for example in examples::all() {
        assert_eq!(example.answer.len(), 2, "{}", example.id);
        let figure = format!("example=\"{}\"", example.id);
        for text in [example.question, &figure].into_iter().chain(example.answer.iter().copied()) {
            assert!(manual.replace('`', "").contains(text), "docs/questions.md lacks: {text}");
        }
        let plan = sweep::plan(&example.job(), &example.sweep).unwrap();
        assert!(!plan.curves.is_empty() && example.sweep.values.is_sorted(), "{}", example.id);
        for curve in plan.curves {
            assert_eq!(!curve.measured.is_empty(), example.measured, "{}: {}", example.id, curve.label);
            curve.jobs.iter().for_each(|job| drop(warmline::Run::new(&job.source, &job.options).unwrap()));
        }
    }
}

/// Each number that has a unit, such as "27.8 µs" or "88%".
fn figures(sentence: &str) -> Vec<String> {
    let words: Vec<&str> = sentence.split(' ').map(|word| word.trim_matches([',', '.', ':', '(', ')'])).collect();
    let is_number = |word: &str| word.parse::<f64>().is_ok();
    let shares = words.iter().filter(|word| word.strip_suffix('%').is_some_and(is_number)).map(|word| word.to_string());
    let has_unit = |pair: &&[&str]| is_number(pair[0]) && ["µs", "ms", "cycles", "KiB", "MiB"].contains(&pair[1]);
    words.windows(2).filter(has_unit).map(|pair| pair.join(" ")).chain(shares).collect()
}

#[test]
fn each_figure_in_an_answer_is_one_that_the_reader_can_find() {
    for example in examples::all() {
        let (job, sweep) = (example.job(), &example.sweep);
        let plan = sweep::plan(&job, sweep).unwrap();
        let points = plan.curves.iter().flat_map(|curve| &curve.measured);
        let diamonds =
            points.flat_map(|p| [Unit::Nanoseconds.format(p.time_ns), Unit::Share.format(p.l2_hit.unwrap())]);

        // Sizes: the sweep's axis, the text, the buffers and the device.
        let (outline, device) = (warmline::lang::outline_with(&job.source, &job.options.files), job.device().unwrap());
        let numbers = sweep.values.iter().copied().chain(outline.constants.iter().map(|constant| constant.value));
        let numbers = numbers.map(|value| value as f64).chain(device.figures.iter().map(|figure| figure.value));
        let sizes = numbers.flat_map(|value| [format!("{value} KiB"), format!("{value} MiB")]);
        let buffers = outline.buffers.iter().map(|buffer| Unit::Bytes.format(buffer.bytes.unwrap() as f64));
        let shown: Vec<String> = diamonds.chain(sizes).chain(buffers).collect();

        for sentence in example.answer.iter().flat_map(|line| line.split(". ")) {
            // A measurement of ours has its diamond in the sweep. Those of others can only be named as such.
            let is_quoted = sentence.contains("measured") && !example.measured;
            for figure in figures(sentence) {
                let is_size = figure.ends_with("iB");
                let is_shown = shown.contains(&figure) || example.source.contains(&figure.replace(' ', " * "));
                assert!(
                    is_quoted || is_shown && (is_size || sentence.contains("measured")),
                    "{}: {figure}",
                    example.id
                );
            }
        }
    }
}

#[test]
fn an_answer_goes_with_a_change_that_it_does_not_speak_of() {
    let holds = |id, changes| examples::find(id).unwrap().answer_holds_for(&job(id, changes));
    assert!(examples::all().iter().all(|example| holds(example.id, "")));
    assert!(holds("lookup", "table=l2_disable") && holds("evict-first", "data=default") && holds("mig", "MB=48"));
    assert!(!holds("lookup", "TABLE_KB=131072") && !holds("evict-first", "MB=72") && !holds("mig", "PASSES=1"));
    let example = examples::find("far-bandwidth").unwrap();
    let holds_with = |from, to| example.answer_holds_for(&example.source.replace(from, to).as_str().into());
    assert!(holds_with("\n", " // a remark\n") && !holds_with("a100", "v100") && !holds_with("produce<<<", "// "));
}

#[test]
fn lookup_is_slowed_by_either_bypass_on_its_table_and_by_neither_on_its_index() {
    let default = run("lookup", "");
    // Each of 132 SMs misses once on nearly each of 4096 sectors, out of 2 Mi lookups.
    near(l1_hit(&default, "table"), 0.745, 0.03);
    let bypass = run("lookup", "table=l1_bypass");
    assert_eq!(l1_hit(&bypass, "table"), 0.0);
    assert!(time(&bypass) > 1.5 * time(&default));
    let disabled = run("lookup", "table=l2_disable");
    assert!(disabled.what_if && !bypass.what_if);
    // Only reads that are merged on their way avoid DRAM.
    assert!(of(&disabled, "table").rates.l2_avoids_dram < Some(0.1));
    assert!(time(&disabled) > 1.2 * time(&default));
    near(time(&run("lookup", "index=l1_bypass,l2_disable")), time(&default), 0.06);
}

#[test]
fn one_variable_bypasses_l1_by_hint_by_intrinsic_or_by_volatile() {
    let report = run("bypass-one", "");
    // 132 SMs fetch 128 lines each, of 131072 requests.
    near(l1_hit(&report, "cached"), 0.87, 0.03);
    for buffer in ["hinted", "by_ldcg", "by_volatile"] {
        assert_eq!(l1_hit(&report, buffer), 0.0, "{buffer}");
    }
}

#[test]
fn dlcm_leaves_the_read_only_path_and_named_operators_alone() {
    let report = run("bypass-module", "");
    assert_eq!(l1_hit(&report, "plain"), 0.0);
    near(l1_hit(&report, "by_ldg"), 0.87, 0.03);
    near(l1_hit(&report, "restricted"), 0.87, 0.03);
    near(l1_hit(&run("bypass-module", "plain=ld_ca"), "plain"), 0.87, 0.03);
}

/// The bytes from L2 for each of the 512 Ki reads, and the time, with L1 and without.
fn scattered(id: &str, table_kb: u32) -> [(f64, f64); 2] {
    ["default", "l1_bypass"].map(|hint| {
        let report = run(id, &format!("TABLE_KB={table_kb} table={hint}"));
        (of(&report, "table").bytes.l2_to_l1 / (512.0 * KIB), time(&report))
    })
}

#[test]
fn on_fermi_bypass_wins_on_scattered_reads_and_loses_with_reuse() {
    let [cached, bypassed] = scattered("scattered-fermi", 65536);
    near(cached.0, 128.0, 0.01);
    near(bypassed.0, 32.0, 0.01);
    assert!(bypassed.1 < 0.7 * cached.1);
    let [cached, bypassed] = scattered("scattered-fermi", 8);
    assert!(bypassed.1 > 1.2 * cached.1);
}

#[test]
fn from_pascal_on_a_miss_moves_32_bytes_either_way() {
    let [cached, bypassed] = scattered("scattered-pascal", 65536);
    near(cached.0, 32.0, 0.01);
    near(bypassed.0, 32.0, 0.01);
    near(bypassed.1, cached.1, 0.02);
    let [cached, bypassed] = scattered("scattered-pascal", 8);
    assert!(bypassed.1 > 1.2 * cached.1);
}

#[test]
fn kepler_caches_global_loads_only_when_asked() {
    let report = run("kepler-read-only", "");
    assert_eq!(l1_hit(&report, "plain"), 0.0);
    // 15 SMs fetch 64 lines each, of 131072 requests.
    near(l1_hit(&report, "read_only"), 0.99, 0.01);
    near(l1_hit(&edited("kepler-read-only", "device k40;", "device k40; set dlcm = ca;"), "plain"), 0.99, 0.01);
    // 32 KiB is twice the L1 that a kernel starts with, and still fits the read-only cache.
    assert!(l1_hit(&run("kepler-read-only", "KB=32"), "read_only") > 0.9);
}

#[test]
fn bypass_keeps_local_memory_in_l1() {
    let (default, bypass) = (run("spill", "stream=default"), run("spill", ""));
    // 1024 threads an SM have 24 KiB of local memory, in 48 KiB of L1.
    assert!(l1_hit(&bypass, LOCAL_MEMORY) > 0.95);
    assert!(l1_hit(&default, LOCAL_MEMORY) < 0.7);
    assert!(of(&default, LOCAL_MEMORY).bytes.l2_to_l1 > 3.0 * of(&bypass, LOCAL_MEMORY).bytes.l2_to_l1);
}

#[test]
fn bypass_does_not_make_a_miss_faster() {
    let latency = |changes| of(&run("miss-latency", changes), "next").mean_load_latency_cycles;
    near(latency(""), latency("next=default"), 0.01);
    // Measured: about 40 cycles in L1 and 285 in L2.
    near(latency("KB=16 next=default"), 40.0, 0.15);
    near(latency("KB=16"), 285.0, 0.1);
}

#[test]
fn a_kernel_with_no_preference_inherits_the_last_split() {
    for device in ["gtx480", "k40"] {
        let report = edited("l1-split", "gtx480", device);
        let splits: Vec<u32> = report.launches.iter().map(|launch| launch.l1_bytes / 1024).collect();
        assert_eq!(splits, [16, 48, 48, 16, 16, 48], "{device}");
    }
    let hits: Vec<f64> =
        run("l1-split", "").launches.iter().map(|l| l.summary.counters.rates.l1_hit.unwrap()).collect();
    // Half of a 32 KiB table fits in 16 KiB.
    assert!(hits[0] < 0.55 && hits[2] > 0.85, "{hits:?}");
}

#[test]
fn about_20_mib_fits_in_an_a100_when_both_sides_read_it() {
    // How often the data crosses the fabric and comes from DRAM, in 8 passes.
    let [at_16, at_20, at_21, at_32, at_64] = [16.0, 20.0, 21.0, 32.0, 64.0].map(|mib| {
        let report = run("a100-capacity", &format!("MB={mib}"));
        (of(&report, "data").l2_fabric_sectors * 32.0 / MIB / mib, dram_mib(&report, "data") / mib)
    });
    near(at_16.0, 1.0, 0.1);
    near(at_16.1, 1.0, 0.05);
    assert!(at_16.0 < at_20.0 && at_20.0 < at_21.0 && at_21.0 < at_32.0, "{at_16:?} {at_20:?} {at_21:?} {at_32:?}");
    // The drop is a slope: 1 MiB too many costs little, and by 32 MiB most passes miss.
    assert!(at_21.1 < 2.0 && at_32.0 > 3.0 && at_32.1 > 4.0, "{at_21:?} {at_32:?}");
    near(at_64.1, 8.0, 0.05);
}

#[test]
fn a_far_hit_takes_twice_as_long_as_a_near_one() {
    let (small, large) = (run("far-latency", "MB=8"), run("far-latency", ""));
    near(latency_from(&small, Level::L2), 213.0, 0.12);
    near(latency_from(&large, Level::FarL2), 425.0, 0.15);
    assert_eq!(of(&small, "next").served_by_far_l2, 0.0);
    // Half of the lines have their home on the far side, and 4 laps of 5 find them in L2.
    near(of(&large, "next").served_by_far_l2 / of(&large, "next").l1_load_sectors, 0.4, 0.15);
}

#[test]
fn far_hits_cost_bandwidth() {
    let report = run("far-bandwidth", "");
    let [first, second] = [1, 2].map(|launch| &report.launches[launch].summary.counters);
    let far = |counters: &Counters| counters.served_by_far_l2 / counters.l1_load_sectors;
    assert!(first.rates.l2_avoids_dram > Some(0.97) && second.rates.l2_avoids_dram > Some(0.97));
    // Half of the lines have their home on the far side; a writer on this side may have left a copy of half of those.
    within(far(first), 0.2..=0.55);
    assert!(far(second) < 0.05 && first.time_ns > 1.1 * second.time_ns);
}

#[test]
fn half_a_gpu_has_no_fabric_no_copies_and_no_set_aside() {
    let report = run("mig", "");
    assert_eq!(report.total.counters.l2_fabric_sectors, 0.0);
    near(dram_mib(&report, "data"), 16.0, 0.1);
    assert!(run("mig", "data=l2_persist set_aside=8").what_if);
    assert!(edited("mig", "a100-mig-3g", "a100").total.counters.l2_fabric_sectors > 0.0);
}

#[test]
fn only_the_blocks_that_run_together_must_fit() {
    let (whole, split) = (run("blocks-together", ""), run("blocks-together", "SPLIT=4"));
    assert!(dram_mib(&whole, "rows") > 1.8 * 108.0);
    near(dram_mib(&split, "rows"), 108.0, 0.05);
    assert!(time(&split) < 0.8 * time(&whole));
}

#[test]
fn what_the_blocks_write_counts_too() {
    // 432 blocks read 112 KiB each.
    near(dram_mib(&run("writes-count", "WRITE=0"), "input"), 47.25, 0.1);
    assert!(dram_mib(&run("writes-count", ""), "input") > 1.5 * 47.25);
}

fn speedup(id: &str, changes: &str) -> f64 {
    time(&run(id, &format!("{changes} hot=default set_aside=0"))) / time(&run(id, changes))
}

#[test]
fn persisting_gains_while_the_hot_data_fits_and_loses_beyond() {
    // NVIDIA: up to 50% faster, and about 10% slower.
    within(speedup("persisting", ""), 1.2..=1.8);
    within(speedup("persisting", "HOT_MB=50"), 0.8..=0.99);
}

#[test]
fn a_hit_ratio_mends_the_loss() {
    let (mended, whole) = (speedup("hit-ratio", ""), speedup("hit-ratio", "hot=l2_persist"));
    assert!(mended >= 1.0 && mended > whole + 0.05, "{mended} against {whole}");
}

#[test]
fn evict_first_slows_a_set_that_would_fit() {
    let default = time(&run("evict-first", "data=default"));
    // Measured: 18.5 us, and 27 to 28 with each of these.
    near(default, 18_500.0, 0.15);
    for hint in ["l2_evict_first", "ld_cs", "ld_lu", "l1_no_allocate"] {
        near(time(&run("evict-first", &format!("data={hint}"))) / default, 1.5, 0.15);
    }
}

#[test]
fn streaming_saves_time_where_persisting_saves_only_dram_reads() {
    let [default, streamed, persisted] = ["stream=default", "", "stream=default table=l2_persist set_aside=30"]
        .map(|changes| run("protect-table", changes));
    // Measured: 115, 92 and 117 us.
    near(time(&streamed) / time(&default), 0.8, 0.1);
    near(time(&persisted) / time(&default), 1.02, 0.1);
    assert!(dram_mib(&persisted, "table") < 0.5 * dram_mib(&default, "table"));
}

#[test]
fn an_h200_holds_28_mib_that_every_sm_reads_and_not_52() {
    near(dram_mib(&run("h200-capacity", "MB=28"), "data"), 28.0, 0.1);
    // Measured: 95.5% of 8 passes.
    near(dram_mib(&run("h200-capacity", "MB=52"), "data"), 0.955 * 8.0 * 52.0, 0.1);
}

#[test]
fn l1_halves_the_time_until_the_slices_outgrow_it() {
    let slowdown = |kb| {
        let [default, bypass] =
            ["default", "l1_bypass"].map(|h| time(&run("l1-capacity", &format!("SLICE_KB={kb} slices={h}"))));
        bypass / default
    };
    // Measured: 28.9 against 13.2 us, and 188 against 187.
    near(slowdown(64), 2.19, 0.2);
    near(slowdown(256), 1.0, 0.05);
}

#[test]
fn on_hopper_no_allocate_protects_spills_better_than_bypass() {
    let [default, bypass, no_allocate] =
        ["stream=default", "stream=l1_bypass", ""].map(|changes| run("spill-hopper", changes));
    within(l1_hit(&default, LOCAL_MEMORY), 0.43..=0.63);
    within(l1_hit(&bypass, LOCAL_MEMORY), 0.81..=1.0);
    // Measured: 46.8, 44.8 and 38.0 us.
    near(time(&bypass) / time(&default), 0.96, 0.08);
    near(time(&no_allocate) / time(&default), 0.81, 0.1);
}

#[test]
fn huaweis_add_falls_from_264_to_188_microseconds() {
    let (normal, disabled) = (run("ascend-add", "x=default y=default"), run("ascend-add", ""));
    near(time(&normal), 264_020.0, 0.12);
    near(time(&disabled), 187_680.0, 0.12);
    assert!(
        !disabled.what_if
            && disabled.total.counters.dram_write_sectors < 0.2 * normal.total.counters.dram_write_sectors
    );
}

#[test]
fn disabling_l2_helps_data_read_once_and_hurts_data_that_is_reused() {
    for device in ["ascend-a2", "ascend-a3"] {
        let on = |from, to| {
            let source = examples::find("ascend-reuse").unwrap().source;
            finish(&source.replace("ascend-a3", device).replace(from, to).as_str().into())
        };
        let (input, normal) = (on("", ""), on("CACHE_MODE_DISABLE", "CACHE_MODE_NORMAL"));
        let both = on("weights[W];", "weights[W] hint(l2_disable);");
        near(dram_mib(&input, "weights"), 120.0, 0.02);
        near(dram_mib(&both, "weights"), 360.0, 0.001);
        assert!(!input.what_if && time(&input) < 0.85 * time(&normal) && time(&both) > 1.2 * time(&input));
    }
}

#[test]
fn products_without_the_hint_run_it_as_a_what_if() {
    let (hinted, normal) = (run("ascend-what-if", ""), run("ascend-what-if", "x=default"));
    assert!(hinted.what_if && !normal.what_if && edited("ascend-what-if", "ascend-310p", "ascend-910").what_if);
    near(dram_mib(&hinted, "weights"), 12.0, 0.1);
    assert!(dram_mib(&normal, "weights") > 3.0 * 12.0);
}

#[test]
fn tiling_by_l2_takes_huaweis_read_from_828_to_366_microseconds() {
    for (strips, microseconds, hits) in [(1, 828.06, 0.0), (4, 365.74, 0.75)] {
        let report = run("ascend-tiling", &format!("STRIPS={strips}"));
        near(time(&report), microseconds * 1000.0, 0.12);
        within(of(&report, "matrix").rates.l2_avoids_dram.unwrap(), hits - 0.03..=hits + 0.03);
    }
}

#[test]
fn hits_fall_along_a_ramp_around_192_mib() {
    for (mib, hits) in [(160, 1.0), (192, 0.695), (224, 0.21), (256, 0.0)] {
        let report = run("ascend-capacity", &format!("MB={mib}"));
        let later = report.launches[1..].iter().map(|launch| launch.summary.counters.rates.l2_avoids_dram.unwrap());
        within(later.sum::<f64>() / 3.0, hits - 0.1..=hits + 0.1);
    }
}

#[test]
fn streaming_a_decode_gemms_weights_pays_from_a_dirty_l2() {
    let gain = |start: &str| {
        let [plain, streamed] = ["weights=default", ""].map(|hints| run("decode-gemm", &format!("{start} {hints}")));
        (
            1.0 - time(&streamed) / time(&plain),
            plain.total.counters.bytes.l2_to_dram - streamed.total.counters.bytes.l2_to_dram,
        )
    };
    // Measured: 11% and 24 MiB from a dirty L2, and 4% from a cold one.
    let ((dirty, spared), (cold, _)) = (gain(""), gain("start=cold"));
    near(spared / MIB, 24.0, 0.25);
    assert!(dirty > cold + 0.03 && cold < 0.06, "{dirty} against {cold}");
}

#[test]
fn a_grouped_order_reads_b_once_and_not_in_every_wave() {
    // 512 blocks are four waves of 132, and `b` has 64 MiB.
    near(dram_mib(&run("grouped-order", ""), "b"), 4.0 * 64.0, 0.05);
    near(dram_mib(&run("grouped-order", "GROUP=8"), "b"), 64.0, 0.1);
}

#[test]
fn query_heads_share_a_page_and_evict_first_gains_nothing() {
    let [plain, streamed] = ["", "k=l2_evict_first v=l2_evict_first"].map(|hints| run("paged-attention", hints));
    near(of(&plain, "k").rates.l2_avoids_dram.unwrap(), 0.75, 0.02);
    // Measured: 4% less time.
    assert!(dram_mib(&streamed, "k") >= dram_mib(&plain, "k"));
    near(time(&streamed), time(&plain), 0.06);
}
