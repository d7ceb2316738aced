//! The command, as a shell sees it.
#![cfg(not(target_arch = "wasm32"))]

use serde_json::Value;
use std::io::Write;
use std::process::{Child, Command, Stdio};

const COPY: &str = "const int N = 1024;
buffer float a[N];
buffer float b[N];
__global__ void copy(const float* a, float* b) { int i = blockIdx.x * 256 + threadIdx.x; b[i] = a[i]; }
copy<<<N / 256, 256>>>(a, b);
";

fn start(arguments: &str) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_warmline"));
    command
        .args(arguments.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// The exit status, standard output and standard error.
fn finish(mut child: Child, input: impl AsRef<[u8]>) -> (i32, String, String) {
    // A command that refuses its arguments never reads its input.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn output(arguments: &str) -> String {
    let (status, out, err) = finish(start(arguments), COPY);
    assert_eq!(status, 0, "{err}");
    out
}

fn json(arguments: &str) -> Value {
    serde_json::from_str(&output(&format!("{arguments} --json"))).unwrap()
}

#[test]
fn run_prints_the_answer_and_a_row_for_each_buffer() {
    let text = output("run - --set N=1MiB --explain");
    assert!(text.starts_with("Predicted ") && text.contains("first touch"), "{text}");
    assert!(text.lines().any(|line| line.starts_with("a ") && line.contains("4 MiB")), "{text}");
}

#[test]
fn every_time_comes_with_its_margin_and_how_far_its_device_is_checked() {
    for command in ["run", "sweep", "advise"] {
        let text = output(&format!("{command} - --device rtx4090"));
        assert!(text.contains('±') && text.contains("RTX 4090, not checked."), "{text}");
    }
    assert!(output("run - --device devices/h200.toml").contains("your file, not checked"));
}

/// Runs `COPY`, edited, against the stored report of `COPY` itself.
fn against_stored(name: &str, from: &str, to: &str) -> (i32, String, String) {
    let path = format!("{}/{name}.json", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, output("run - --set N=1MiB --json")).unwrap();
    let source = COPY.replace("a[N];", "a[8 * N];").replace(from, to);
    finish(start(&format!("run - --set N=1MiB --against {path} --fail-over 5")), source)
}

#[test]
fn fail_over_names_the_buffer_and_the_line_that_grew() {
    let (status, out, err) = against_stored("strided", "= a[i]", "=\n  a[2 * i]");
    assert!(status == 3 && out.contains("stored"), "{out}{err}");
    // Every other float of twice the range.
    assert!(err.contains("the DRAM traffic of `a` grew from 4 MiB to 8 MiB, most of all at line 5"), "{err}");
    assert_eq!(against_stored("halved", "= a[i]", "= a[i / 2]").0, 0);
}

#[test]
fn a_profile_stands_beside_the_run_as_measured() {
    let source = "buffer int a[32768];
        __global__ void count(const int* a) { int v = a[blockIdx.x * 256 + threadIdx.x]; }
        count<<<128, 256>>>(a);";
    let (status, out, err) = finish(start("run - --against tests/profiles/details.txt"), source);
    assert!(status == 0 && out.contains("Measured 11.1 µs.") && out.contains("ncu --csv"), "{out}{err}");
    let row =
        |label: &str| out.lines().rfind(|line| line.starts_with(label)).unwrap().split_whitespace().collect::<Vec<_>>();
    assert_eq!(row("Load requests"), ["Load", "requests", "1024"]);
    assert_eq!(row("DRAM traffic")[2..6], ["128", "KiB", "131", "KiB"]);
}

#[test]
fn run_applies_its_options_and_prints_the_report() {
    let report = json("run - --set N=2*KiB --hint a=l1_bypass,l2_disable --device devices/h200.toml");
    assert_eq!((report["device"].as_str(), report["what_if"].as_bool()), (Some("h200"), Some(true)));
    // 64 warps read 4 sectors each.
    assert_eq!(report["launches"][0]["buffers"]["a"]["l1_load_sectors"], 256.0);
}

#[test]
fn a_fault_in_the_pattern_is_status_1_with_its_line_and_column() {
    let cases = [
        (COPY.replace("a[N];", "a[N] hint(l1_bypas);"), "<stdin>:2:24"),
        (format!("\u{feff}{}", COPY.replace("1024", "nope")), "<stdin>:1:15"),
        (COPY.replace("= a[i]", "= a[i + 1]").replace('\n', "\r\n"), "<stdin>:4:97"),
    ];
    for (source, place) in cases {
        for command in ["run - --json", "advise -", "sweep -"] {
            let (status, out, err) = finish(start(command), &source);
            assert_eq!((status, &*out), (1, ""), "{command}: {err}");
            assert!(err.contains(place), "{command}: {err}");
        }
    }
    for (input, cause) in [(&b"\xff\xfed\0e\0"[..], "│ de"), (b"", "no kernel"), (&[b' '; 2 << 20], "at most")] {
        let (status, _, err) = finish(start("run -"), input);
        assert!(status == 1 && err.contains(cause), "{status}: {err}");
    }
}

#[test]
fn wrong_usage_is_status_2_and_names_the_cause() {
    let cases = [
        ("run", "<FILE>"),
        ("run missing.pattern", "cannot read `missing.pattern`"),
        ("run src", "cannot read `src`"),
        ("run - --set N=many", "integer"),
        ("run - --set M=1", "`M`"),
        ("run - --hint a=l1_bypas", "l1_bypass"),
        ("run - --device h201", "h200"),
        ("run - --device Cargo.toml", "device file"),
        ("run - --fail-over 5", "--against"),
        ("run - --against Cargo.toml", "no launch"),
        ("run - --against package.json", "not a report"),
        ("run - --against tests/profiles/raw.csv", "no launch of `copy`"),
        ("advise - --tune M", "`M`"),
        ("examples nope", "no example `nope`"),
        ("sweep - --from 0 --to 8", "above 0"),
        ("export - --form ascend", "`ascend`"),
    ];
    for (arguments, cause) in cases {
        let (status, out, err) = finish(start(arguments), COPY);
        assert!(status == 2 && out.is_empty() && err.contains(cause), "{arguments}: {status}: {err}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let mut child = start("run - --json");
    drop(child.stdout.take());
    assert_eq!(finish(child, COPY), (0, String::new(), String::new()));
}

#[test]
fn sweep_leaves_out_a_value_that_fails() {
    let (status, csv, err) =
        finish(start("sweep - --values 0,256,512 --choice a=default --choice a=l1_bypass --csv"), COPY);
    let rows: Vec<Vec<&str>> = csv.lines().skip(1).map(|row| row.split(',').take(2).collect()).collect();
    let (plain, bypass) = ("\"No hints\"", "\"L1 bypass on a\"");
    assert_eq!(rows, [[plain, "256"], [plain, "512"], [bypass, "256"], [bypass, "512"]]);
    assert!(status == 0 && err.contains("N = 0 is left out"), "{err}");
    assert!(output("sweep --example evict-first --values 8").contains("10.4 µs"), "the measured time is missing");
}

#[test]
fn the_other_commands_print_text_and_json() {
    assert!(output("advise -").starts_with("Nothing beats the default"));
    assert_eq!(json("advise -")["suggestions"], Value::Array(vec![]));
    assert!(output("export - --hint a=ld_cs").contains("== CUB ==\n#include"));
    assert!(output("export - --hint a=ld_cs --form intrinsics").starts_with("__device__ float load_a"));
    assert!(output("devices").lines().any(|line| line.starts_with("h200 ") && line.contains("60 MiB")));
    assert_eq!(json("devices h200")["sms"], 132);
    assert_eq!(json("examples")[0]["id"], "lookup");
    for id in ["l1-capacity", "decode-gemm"] {
        assert_eq!(finish(start("run - --estimate"), output(&format!("examples {id}"))).0, 0);
    }
}

#[test]
fn files_are_found_beside_the_pattern_and_in_named_folders() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("files");
    std::fs::create_dir_all(folder.join("far")).unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.join(name), text).unwrap();
    write("main.pattern", "#include \"near.cuh\"");
    write("near.cuh", "#include <far.cuh>");
    write("far/far.cuh", &COPY.replace("b[i] = a[i]", "b[i] = a[missing]"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_warmline"));
    let output = command.arg("run").arg(folder.join("main.pattern")).arg("-I").arg(folder.join("far")).output();
    let errors = String::from_utf8(output.unwrap().stderr).unwrap();
    assert!(errors.contains("far.cuh:4:99") && errors.contains("b[i] = a[missing]"), "{errors}");
}
