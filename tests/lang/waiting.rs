//! Lanes that wait for others of their warp, and waits that never end.

use crate::{assert_none, cases, kernels, run};

#[test]
fn requests_and_sectors_match_the_working() {
    let miscounts = |(name, source)| kernels::miscounts(source).into_iter().map(move |what| format!("{name}: {what}"));
    assert_none(cases(include_str!("waiting.txt")).flat_map(miscounts));
}

fn error(settings: &str, body: &str) -> String {
    let source = format!(
        "{settings} buffer int flag[4] = 0; buffer float x[64];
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

/// The loop's text, if the run is refused as endless. So many blocks fill the chip twice.
fn endless_loop(buffers: &str, body: &str) -> String {
    let source = format!(
        "{buffers} __global__ void k(int* table) {{ int key = blockIdx.x * 256 + threadIdx.x + 1; {body} }}
         k<<<2048, 256>>>(table);"
    );
    let error = run(&source).unwrap_err().remove(0);
    assert!(error.message.contains("seems endless"), "{}", error.message);
    let span = error.span.unwrap();
    source[span.start as usize..span.end as usize].into()
}

#[test]
fn probing_a_full_hash_table_is_endless() {
    let probe = "for (int slot = hash(key) % 32768; atomicCAS(&table[slot], 0, key) != 0;) slot = (slot + 1) % 32768;";
    assert!(endless_loop("buffer int table[32768] = 0;", probe).starts_with("for (int slot"));
}

#[test]
fn a_long_loop_that_ends_does_not_hide_the_endless_one_after_it() {
    let loops = "for (int i = 0; i < 8000; i++) a[i % 64] = 0;
        for (int slot = hash(key) % 32768; atomicCAS(&table[slot], 0, key) != 0;) slot = (slot + 1) % 32768;";
    assert!(endless_loop("buffer int table[32768] = 0; __device__ float a[64];", loops).starts_with("for (int slot"));
}

#[test]
fn probing_a_full_table_of_buckets_is_endless() {
    let probe = "for (int b = hash(key) % 8192;; b = (b + 1) % 8192)
                   for (int s = 0; s < gridDim.x / 512; s++) if (atomicCAS(&table[b * 4 + s], 0, key) == 0) return;";
    assert!(endless_loop("buffer int table[32768] = 0;", probe).starts_with("for (int "));
}

#[test]
fn counting_past_the_end_is_endless_in_blocks_that_no_scout_sees() {
    let count = "for (long i = 0; i != (blockIdx.x / 64 == 1 ? 7 : 8); i += 2) table[i % 64] = 0;";
    assert!(endless_loop("buffer int table[64];", count).starts_with("for (long i"));
}

#[test]
fn blocks_may_wait_long_for_one_that_works() {
    let source = "buffer int flag[1] = 0; buffer float a[32]; buffer float b[64];
        __global__ void k(volatile int* flag, float* a, float* b) {
          if (blockIdx.x == 63) { for (int i = 0; i < 1 << 24; i++) a[i % 32] = 0; *flag = 1; }
          while (*flag == 0) __nanosleep(1000000);
          b[blockIdx.x] = 0;
        }
        k<<<64, 1>>>(flag, a, b);";
    assert_eq!(run(source).unwrap().total.buffers["b"].store_requests, 64.0);
}

#[test]
fn rounds_between_grid_barriers_may_change_much_that_steers() {
    // 80 rounds change 2^20 elements each, which passes 2^26.
    let source = "buffer int a[1 << 20] = -1; buffer float out[80];
        __global__ void k(int* a, float* out) {
          for (int round = 0; round < 80; round++) {
            for (int i = blockIdx.x * 256 + threadIdx.x; i < 1 << 20; i += gridDim.x * 256) a[i] = round;
            cooperative_groups::this_grid().sync();
          }
          out[a[0]] = 0;
        }
        k<<<16, 256>>>(a, out);";
    assert_eq!(run(source).unwrap().total.buffers["a"].store_requests, 80.0 * 32768.0);
}

#[test]
fn blocks_may_work_long_and_then_take_turns_from_the_last() {
    // Each of the 64 blocks makes 2^18 trips with a store, 2^25 of both in all, before any takes its turn.
    let source = "buffer int turn[1] = 63; buffer float a[32];
        __global__ void k(volatile int* turn, float* a) {
          for (int i = 0; i < 1 << 18; i++) a[i % 32] = 0;
          while (*turn != blockIdx.x) {}
          *turn = blockIdx.x - 1;
        }
        k<<<64, 1>>>(turn, a);";
    assert_eq!(run(source).unwrap().total.buffers["turn"].store_requests, 64.0);
}

#[test]
fn blocks_may_wait_for_one_that_works_in_the_same_loop() {
    let source = "buffer int done[1] = 0; buffer float a[32];
        __global__ void k(volatile int* done, float* a) {
          for (int i = 0; *done == 0;)
            if (blockIdx.x == 1055 && threadIdx.x == 0) { a[i % 32] = 0; __nanosleep(1000); if (++i == 2000) *done = 1; }
        }
        k<<<1056, 256>>>(done, a);";
    assert_eq!(run(source).unwrap().total.buffers["a"].store_requests, 2000.0);
}

/// The threads from `first` on work for long, and then set the flags to 8. Those before them wait, and then store
/// 8 floats apart, so each to a sector of its own.
fn sectors_after_waiting(first: u32, wait: &str) -> f64 {
    let source = format!(
        "buffer int flag[4] = 0; buffer float a[32]; buffer float out[256];
         __global__ void k(int* flag, float* a, float* out) {{
           __shared__ int near;
           int t = threadIdx.x, seen = 0;
           near = 0;
           __syncthreads();
           if (t >= {first}) {{
             for (int i = 0; i < 50000; i++) {{ a[i % 32] = 0; __threadfence(); }}
             flag[t % 4] = near = 8;
           }} else {{ {wait} out[t * seen] = 0; }}
         }}
         k<<<1, {first} * 2>>>(flag, a, out);"
    );
    run(&source).unwrap_or_else(|errors| panic!("{wait}: {errors:?}")).total.buffers["out"].l1_store_sectors
}

#[test]
fn a_wait_needs_no_volatile() {
    for wait in [
        "while ((seen = __ldcg(flag)) == 0) __threadfence();",
        "while ((seen = __ldcv(flag)) == 0) {}",
        "while ((seen = *flag) == 0) __threadfence();",
        "while ((seen = *flag) == 0) __threadfence_block();",
        "while ((seen = near) == 0) __threadfence_block();",
        "for (int i = 0; (seen = __ldcg(flag + i)) == 0; i = (i + 1) % 4) {}",
        "for (int i = 0; i < 4; __threadfence()) if ((seen = flag[i]) != 0) i++;",
        "while ((seen = __ldcg(flag)) == 0) for (int i = 0; i < blockDim.x / 8; i++) a[i] = 0;",
        "while ((seen = *(volatile int*)flag) == 0) for (int i = 0; i < blockDim.x / 8; i++) a[i] = 0;",
        "while ((seen = *flag) == 0) { __syncwarp(); flag[3] = 8; }",
        "while ((seen = *flag) == 0) flag[gridDim.x] = 8;",
        "for (int i = 0; (seen = flag[i]) == 0; i = (i + 1) % 4) __syncwarp();",
    ] {
        assert_eq!(sectors_after_waiting(32, wait), 32.0, "{wait}");
    }
    assert_eq!(sectors_after_waiting(16, "while ((seen = __ldcg(flag)) == 0) {}"), 16.0);
}

#[test]
fn a_block_may_wait_at_a_barrier_for_its_thread_that_watches() {
    let source = "buffer int flag[1] = 0; buffer float a[32]; buffer float out[512];
        __global__ void k(int* flag, float* a, float* out) {
          __shared__ int seen;
          if (blockIdx.x == 1) { for (int i = 0; i < 50000; i++) { a[i % 32] = 0; __threadfence(); } *flag = 8; return; }
          do { __syncthreads(); if (threadIdx.x == 0) seen = *flag; __syncthreads(); } while (seen == 0);
          out[threadIdx.x * seen] = 0;
        }
        k<<<2, 64>>>(flag, a, out);";
    assert_eq!(run(source).unwrap().total.buffers["out"].l1_store_sectors, 64.0);
}

#[test]
fn a_wait_at_a_barrier_may_store_or_move_a_cursor() {
    // The 64 threads that wait then store 8 floats apart, so each to a sector of its own.
    for wait in [
        "while (!__syncthreads_or(flag[0])) flag[3] = 1;",
        "for (int i = 0; !__syncthreads_or(flag[i]); i = (i + 1) % 3) {}",
    ] {
        let source = format!(
            "buffer int flag[4] = 0; buffer float a[32]; buffer float out[512];
             __global__ void k(int* flag, float* a, float* out) {{
               if (blockIdx.x == 0) {{ {wait} out[threadIdx.x * *flag] = 0; return; }}
               for (int i = 0; i < 50000; i++) {{ a[i % 32] = 0; __threadfence(); }}
               *flag = 8;
             }}
             k<<<2, 64>>>(flag, a, out);"
        );
        assert_eq!(run(&source).unwrap().total.buffers["out"].l1_store_sectors, 64.0, "{wait}");
        assert!(error("", &format!("{wait} *flag = 8;")).contains("waits for a change"), "{wait}");
    }
}

#[test]
fn a_wait_without_volatile_that_nothing_ends_is_refused() {
    let waits = error("", "while (__ldcg(flag) == 0) __threadfence(); *flag = 2;");
    assert!(waits.contains("waits for a change that no running thread makes"), "{waits}");
}
