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
    assert_eq!(std::fs::read_dir("devices").unwrap().count(), ids().len());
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
    assert_eq!(having(L2Disable), ["ascend-a2", "ascend-a3"]);
    assert_eq!(having(L2Persist), ["a100", "a100-80gb", "l40", "rtx4090", "h100", "h200", "b200"]);
    let firsts = [L1Bypass, LdNc, L1NoAllocate, L2EvictFirst, L2Prefetch].map(|hint| having(hint)[0]);
    assert_eq!(firsts, ["gtx480", "k40", "v100", "a100", "a100"]);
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

#[test]
fn the_manuals_example_loads() {
    let manual = std::fs::read_to_string("docs/devices.md").unwrap();
    let example = manual.split("```").nth(1).unwrap().strip_prefix("toml").unwrap();
    assert_eq!(Device::from_toml(example).unwrap().info().l2_bytes, 96 << 20);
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
        ("extends", "extend", "unknown field `extend`"),
        ("extends", "format = 2\nextends", "`format` is not 1"),
        ("extends", "dialect = \"opencl\"\nextends", "one of cuda, ascend"),
        ("extends", "real_hints = [\"ld_ca\", \"ld_xx\"]\nextends", "entry 2 of `real_hints`"),
        ("extends", "shared_sizes_kib = [32, 16]\nextends", "smallest first"),
        ("extends", "shared_sizes_kib = [128]\nextends", "leave some of `l1_kib`"),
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
