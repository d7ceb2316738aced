//! The bundled device files, and files that users write.
#![cfg(not(target_arch = "wasm32"))]

use warmline::device::{Checked, Support, ids};
use warmline::hint::HintKind::{self, *};
use warmline::ir::Dialect;
use warmline::{Device, Options, simulate};

const SMALL: &str = r#"id = "small"  # 小さい
extends = "v100"

[figures]
l2_mib = { value = 1, grade = "measured", source = "A ruler" }
"#;

const CUDA: &str = "buffer float a[512 * KiB];
    __global__ void read(const float* a) { float v = a[blockIdx.x * 256 + threadIdx.x]; }
    for (int pass = 0; pass < 2; pass++) read<<<2048, 256>>>(a);";

const ASCEND: &str = "buffer float a[512 * KiB];
    __global__ __aicore__ void read(GlobalTensor<float> a) {
      LocalTensor<float> tile;
      for (int i = 0; i < 512 * KiB; i += 4096) DataCopy(tile, a[i], 4096);
    }
    for (int pass = 0; pass < 2; pass++) read<<<1>>>(a);";

/// The share of 2 MiB that the second of two passes reads from DRAM.
fn refetched(source: &str, options: &Options) -> f64 {
    let report = simulate(source, options).unwrap();
    let [first, second] = [0, 1].map(|pass| report.launches[pass].summary.counters.dram_read_sectors);
    assert_eq!(first, 65536.0);
    second / first
}

#[test]
fn every_file_is_bundled_and_says_where_its_figures_come_from() {
    assert_eq!(std::fs::read_dir("devices").unwrap().count(), ids().len() + ["architectures"].len());
    for id in ids() {
        let info = Device::bundled(id).unwrap().info();
        assert_eq!(info.id, id);
        assert!(info.figures.iter().all(|figure| !figure.source.is_empty()), "{id}");
        let measured = std::fs::exists(format!("silicon/{id}.csv")).unwrap();
        assert_eq!(info.checked == Checked::Counters, measured, "{id}");
    }
}

#[test]
fn two_mib_stay_in_every_l2_but_those_of_fermi_and_kepler() {
    for id in ids() {
        let source = if Device::bundled(id).unwrap().dialect == Dialect::Cuda { CUDA } else { ASCEND };
        let share = refetched(source, &Options { device: Some(id.into()), ..Options::default() });
        assert!(if ["gtx480", "k40"].contains(&id) { share > 0.9 } else { share == 0.0 }, "{id}: {share}");
    }
}

#[test]
fn hints_begin_with_the_generation_that_the_manuals_name() {
    let having = |hint: HintKind| -> Vec<&str> {
        ids().into_iter().filter(|id| Device::bundled(id).unwrap().support(hint) == Support::Real).collect()
    };
    assert_eq!(having(L2Disable), ["ascend-a2", "ascend-a3", "ascend-950"]);
    assert_eq!(having(L2Persist)[..3], ["a100", "a100-80gb", "rtx3090"]);
    let firsts = [L1Bypass, LdNc, L1NoAllocate, L2EvictFirst, L2Prefetch].map(|hint| having(hint)[0]);
    assert_eq!(firsts, ["gtx480", "k40", "v100", "a100", "t4"]);
    assert_eq!(Device::bundled("p100").unwrap().support(LdCs), Support::Ignored);
}

#[test]
fn a_file_changes_the_run_and_inherits_figures_but_not_trust() {
    assert!(refetched(CUDA, &Options { device_file: Some(SMALL.into()), ..Options::default() }) > 0.9);
    let info = Device::from_toml(SMALL).unwrap().info();
    let grade = |key| info.figures.iter().find(|figure| figure.key == key).unwrap().grade;
    assert_eq!((info.sms, info.checked), (80, Checked::Unchecked));
    assert_eq!([grade("l2_mib"), grade("sms")], ["measured", "assumed"]);
}

fn figure(file: &str, key: &str) -> f64 {
    Device::from_toml(file).unwrap().info().figures.iter().find(|figure| figure.key == key).unwrap().value
}

#[test]
fn a_card_is_a_few_numbers_and_the_rest_is_scaled() {
    // Half of an L40's 142 SMs, 2490 MHz and 96 MiB, and a quarter of its 864 GB/s.
    let card = "id = 'half'\nextends = 'ada'\n[figures]\nsms.value = 71\nclock_mhz.value = 1245\nl2_mib.value = 48\n\
                dram_peak_gbps.value = 216";
    let l40 = Device::bundled("l40").unwrap().info().figures;
    let shares =
        [("l2_slices", 0.5), ("l2_gbps", 0.25), ("max_set_aside_mib", 0.5), ("dram_write_gbps", 0.25), ("l1_kib", 1.0)];
    for (key, share) in shares {
        assert_eq!(figure(card, key), share * l40.iter().find(|figure| figure.key == key).unwrap().value, "{key}");
    }
    let figures = Device::from_toml(card).unwrap().info().figures;
    let grade = |key| figures.iter().find(|figure| figure.key == key).unwrap().grade;
    assert_eq!(["l1_kib", "l2_latency", "l2_gbps"].map(grade), ["documented", "assumed", "assumed"]);
}

#[test]
fn every_card_is_faster_near_the_sms() {
    for device in ids().into_iter().map(|id| Device::bundled(id).unwrap()) {
        let figures = &device.figures;
        assert!(figures.l2_gbps > 1.5 * figures.dram_read_gbps, "{}", device.id);
        assert!(figures.l1_latency < figures.l2_latency && figures.l2_latency < figures.dram_latency, "{}", device.id);
        assert!(figures.dram_peak_gbps == 0.0 || figures.dram_write_gbps < figures.dram_peak_gbps, "{}", device.id);
    }
}

#[test]
fn the_rtx_5090_matches_a_published_profile() {
    let source = "device rtx5090; const int N = 2000000; buffer float a[N]; buffer float b[N]; buffer float c[N];
        __global__ void add(const float* a, const float* b, float* c) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < N) c[i] = a[i] + b[i];
        }
        add<<<7813, 256>>>(a, b, c);";
    let counters = simulate(source, &Options::default()).unwrap().total.counters;
    assert_eq!([counters.dram_read_sectors * 32.0, counters.dram_write_sectors], [16e6, 0.0]);
    assert!((counters.time_ns / 11680.0 - 1.0).abs() < 0.1, "{}", counters.time_ns);
}

#[test]
fn a_stream_of_writes_runs_at_the_rate_that_gpu_benches_publishes() {
    for (id, published) in [("v100", 895.0), ("a100", 1503.0)] {
        let source = format!(
            "device {id}; buffer double a[16 * MiB];
             __global__ void init(double* a) {{ a[blockIdx.x * 1024 + threadIdx.x] = 1; }}
             for (int pass = 0; pass < 2; pass++) init<<<16 * KiB, 1024>>>(a);"
        );
        let time_ns = simulate(&source, &Options::default()).unwrap().launches[1].summary.counters.time_ns;
        let gbps = f64::from(128 << 20) / time_ns;
        assert!((gbps / published - 1.0).abs() < 0.05, "{id}: {gbps}");
    }
}

#[test]
fn a_file_of_format_1_gives_the_device_that_it_gave() {
    let whole = include_str!("devices/format-1-whole.toml");
    let info = Device::from_toml(whole).unwrap().info();
    assert_eq!(
        (info.sms, info.l1_bytes, info.l2_bytes, info.max_set_aside_bytes),
        (132, 256 << 10, 60 << 20, 75 << 19)
    );
    assert_eq!(info.figures.len(), whole.matches("{ value = ").count());
    assert_eq!(refetched(CUDA, &Options { device_file: Some(whole.into()), ..Options::default() }), 0.0);

    // It keeps the 4090's figures, and each run says so.
    let extends = include_str!("devices/format-1-extends.toml");
    let keys = ["sms", "l2_slices", "l2_gbps", "max_set_aside_mib", "dram_latency"];
    assert_eq!(keys.map(|key| figure(extends, key)), [82.0, 36.0, 4900.0, 49.5, 630.0]);
    let notes = |file: &str| {
        simulate(CUDA, &Options { device_file: Some(file.into()), ..Options::default() }).unwrap().diagnostics
    };
    assert!(notes(extends)[0].message.contains("l2_gbps"));
    // 36 * 82 / 128 is 23 slices, and 4900 * 23 / 36 * 1695 / 2520 is 2106.
    let scaled = extends.replace("format = 1", "format = 2");
    assert_eq!(figure(&scaled, "l2_gbps").round(), 2106.0);
    assert_eq!(notes(&scaled), []);
}

#[test]
fn what_a_file_only_inherits_gives_way_to_what_it_says() {
    let file = |figures: &str| format!("id = 'mine'\nextends = 'h200'\n[figures]\n{figures}");
    assert_eq!(figure(&file("l2_mib.value = 6"), "max_set_aside_mib"), 3.75);
    assert_eq!(figure(&file("l2_slices.value = 1"), "l2_partitions"), 1.0);
    for figures in ["l2_mib.value = 6", "l2_slices.value = 1", "l1_kib.value = 128", "l1_kib.value = 0"] {
        refetched(CUDA, &Options { device_file: Some(file(figures)), ..Options::default() });
    }
}

#[test]
fn the_manuals_example_loads() {
    let manual = std::fs::read_to_string("docs/devices.md").unwrap();
    let example = manual.split("```").nth(1).unwrap().strip_prefix("toml").unwrap();
    assert_eq!(Device::from_toml(example).unwrap().info().l2_bytes, 36 << 20);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = Device::from_toml(SMALL).unwrap();
    let variants = [
        SMALL.replace('\n', "\r\n"),
        format!("\u{feff}{SMALL}"),
        SMALL.replace(" = ", "\t=\t"),
        SMALL.replace(" = ", "\u{a0}=\u{a0}"),
        SMALL.replace('"', "'"),
        SMALL.trim_end().into(),
    ];
    for variant in variants {
        assert_eq!(Device::from_toml(&variant).unwrap(), clean, "{variant:?}");
    }
}

#[test]
fn a_bad_file_gets_an_error_that_names_the_cause() {
    let edits = [
        ("id = \"small\"", "", "`id` is missing"),
        ("id = \"small\"", "id = 7", "`id` must be text"),
        ("\"v100\"", "“v100”", "line 2"),
        ("\"v100\"", "\"v1000\"", "unknown device `v1000`"),
        ("extends = \"v100\"", "", "the figure `sms` is missing"),
        ("extends = \"v100\"", "extends = \"volta\"", "is missing, which an architecture cannot supply"),
        ("extends", "extend", "unknown field `extend`"),
        ("extends", "format = 3\nextends", "`format` is not 1 or 2"),
        ("extends", "dialect = \"opencl\"\nextends", "one of cuda, ascend"),
        ("extends", "real_hints = [\"ld_ca\", \"ld_xx\"]\nextends", "entry 2 of `real_hints`"),
        ("extends", "shared_sizes_kib = [32, 16]\nextends", "smallest first"),
        ("extends", "shared_sizes_kib = [128]\nextends", "leave some of `l1_kib`"),
        ("extends", "name = \" \"\nextends", "`name` is empty"),
        ("extends", "time_error = -1\nextends", "`time_error` must be a share"),
        ("l2_mib", "sms = { value = 1.5 }\nl2_mib", "`sms` must be a whole number"),
        ("l2_mib", "l1_caches_global = { value = 0.5 }\nl2_mib", "must be true or false"),
        ("l2_mib", "l2_mb", "unknown figure `l2_mb`"),
        ("l2_mib", "l2_fetch_bytes = { value = 48 }\nl2_mib", "32, 64 or 128"),
        ("l2_mib", "max_set_aside_mib = { value = 1 }\nl2_mib", "less than `l2_mib`"),
        ("value = 1,", "", "`l2_mib`: `value` is missing"),
        ("value = 1", "value = -1", "`l2_mib` must lie between"),
        ("value = 1", "value = nan", "`value` must be a number"),
        ("value = 1", "value = \"1 MiB\"", "`value` must be a number"),
        ("measured", "guessed", "one of documented, measured, fitted, assumed"),
        ("A ruler", &"x".repeat(1 << 20), "limit of 1 MiB"),
    ];
    for (from, to, cause) in edits {
        let message = Device::from_toml(&SMALL.replace(from, to)).unwrap_err().message;
        assert!(message.contains(cause), "expected {cause:?} in {message:?}");
    }
}
