//! Lanes that wait for others of their warp, and waits that never end.

use crate::{assert_none, cases, kernels, run};

#[test]
fn requests_and_sectors_match_the_working() {
    let miscounts = |(name, source)| kernels::miscounts(source).into_iter().map(move |what| format!("{name}: {what}"));
    assert_none(cases(include_str!("waiting.txt")).flat_map(miscounts));
}

fn error(settings: &str, body: &str) -> String {
    let source = format!(
        "{settings} buffer int flag[1] = 0; buffer float x[64];
         __global__ void k(int* flag, float* x) {{ int t = threadIdx.x, tries = 0; {body} x[tries % 64] = 0; }}
         k<<<2, 64>>>(flag, x);"
    );
    run(&source).unwrap_err().remove(0).message
}

#[test]
fn a_wait_that_counts_its_tries_is_refused_as_any_other() {
    for body in [
        "while (*(volatile int*)flag == 0) tries++;",
        "if (t == 0) while (atomicAdd(flag, 0) == 0) { if (++tries > 8) __nanosleep(tries); } __syncthreads();",
        "int seen = 0; while (seen == 0) { seen = atomicOr(flag, 0); tries += t; }",
        "if (t % 2) while (atomicCAS(flag, 1, 2) != 1) tries++; else while (atomicCAS(flag, 2, 1) != 2) tries--;",
    ] {
        assert!(error("", body).contains("waits for a change that no running thread makes"), "{body}");
    }
}

#[test]
fn a_lock_for_each_thread_hangs_before_volta() {
    let lock = "while (atomicCAS(flag, 0, 1) != 0) {} atomicExch(flag, 0);";
    assert!(error("device p100;", lock).contains("waits for a change"));
}
