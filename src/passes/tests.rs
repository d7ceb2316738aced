//! Each file in `tests/` has cases of a kernel's body, the passes to run on it, and the statements that must be left.

use super::*;
use crate::{Options, lang};

/// The kernel's parameters are `p0` to `p6`, and `v0` is the thread's index.
const HEAD: &str = "
    struct Plain { float x, y, z; };
    buffer float4 memory[1024];
    __global__ void k(float* a, float* b, float* __restrict__ r, float4* v, float4* w, Plain* s, int n) {
      int t = threadIdx.x + 1;";
const TAIL: &str = "}
    float* const f = (float*)memory;
    k<<<1, 32>>>(f, f, f, memory, memory, (Plain*)memory, 1);";

fn pass(name: &str) -> Pass {
    match name {
        "arrays" => |unit, body| _ = arrays::split_arrays(unit, body),
        "small_arrays" => |unit, body| arrays::select_from_small_arrays(unit, body),
        "complete_arms" => |unit, body| _ = branches::complete_arms(unit, body),
        "dead" => dead::drop_dead_code,
        "hoist" => |unit, body| _ = hoist::hoist_invariants(unit, body),
        "join_arms" => branches::join_arms,
        "loops" => as_written,
        "overwritten" => overwritten::drop_overwritten_stores,
        "propagate" => propagate::propagate_constants,
        "read_only" => |unit, body| read_only::choose_read_only_path(unit, body),
        "remainder" => remainder::unroll_in_part,
        "reuse" => reuse::reuse_values,
        "sink" => sink::sink_loads,
        "unroll" => |unit, body| _ = unroll::unroll_short_loops(unit, body),
        "unused" => |unit, body| unused::fix_unused_loads(unit, body),
        "widen" => |unit, body| widen::widen_accesses(unit, body, Widener::Nvcc),
        "widen_as_ptxas" => |unit, body| widen::widen_accesses(unit, body, Widener::Ptxas),
        "as_ptx" => |unit, _| unit.kernel.optimised = true,
        _ => panic!("there is no pass `{name}`"),
    }
}

fn after(passes: &str, source: &str) -> String {
    let mut program = lang::compile(&format!("{HEAD}\n{source}\n{TAIL}"), &Options::default()).unwrap();
    let (mut room, mut rewrites) = (ROOM, Rewrites::new());
    let (mut unit, mut body) = Unit::open(&mut program.kernels[0], 7, &mut room, &mut rewrites);
    passes.split(", ").for_each(|name| pass(name)(&mut unit, &mut body));
    unit.close(body);
    let dump = program.kernels[0].to_string();
    dump.lines().filter(|line| line.trim() != "v0 = threadidx.x + 1").map(|line| format!("{line}\n")).collect()
}

#[test]
fn each_pass_leaves_what_its_cases_say() {
    let mut failures = Vec::new();
    for file in std::fs::read_dir("src/passes/tests").unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        for case in text.split("\n--- ").skip(1) {
            let (name, case) = case.split_once(" ---\n").unwrap();
            let (source, outcome) = case.split_once("\n=> ").unwrap();
            let (passes, expected) = outcome.split_once('\n').unwrap();
            let actual = after(passes, source);
            if actual.trim_end() != expected.trim_end() {
                failures.push(format!("--- {name} ---\n{actual}"));
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
