//! The pattern language, from text to counts or to a message.
#![cfg(not(target_arch = "wasm32"))]

mod ascend;
mod compiling;
mod diagnostics;
mod edits;
mod files;
mod hints;
mod kernels;
mod limits;
mod lowering;
mod properties;
mod ptx;
mod runs;
mod scaffold;
mod waiting;
mod warps;

use warmline::{Diagnostic, Options, Report};

fn run(source: &str) -> Result<Report, Vec<Diagnostic>> {
    warmline::simulate(source, &Options::default())
}

/// Puts statements in a kernel of two warps, with the buffers `x`, `n` (no formula) and `ramp` (its own index).
fn in_kernel(body: &str) -> String {
    format!(
        "buffer float x[64]; buffer int n[64]; buffer int ramp[64] = i;
         __global__ void k(float* x, int* n, const int* ramp) {{ int t = threadIdx.x;\n{body}\n}}
         k<<<1, 64>>>(x, n, ramp);"
    )
}

/// The name and text of each pattern in tests/kernels.
fn kernels() -> Vec<(String, String)> {
    let mut paths: Vec<_> = std::fs::read_dir("tests/kernels").unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().unwrap() == "pattern");
    paths.sort();
    let name = |path: &std::path::Path| path.file_stem().unwrap().to_string_lossy().into_owned();
    paths.iter().map(|path| (name(path), std::fs::read_to_string(path).unwrap())).collect()
}

/// The cases of a data file, each under a `--- name ---` line.
fn cases(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split("\n--- ").skip(1).map(|case| case.split_once(" ---\n").unwrap())
}

fn assert_none(failures: impl Iterator<Item = String>) {
    let failures: Vec<_> = failures.collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
