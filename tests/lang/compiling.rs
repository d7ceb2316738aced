//! What the compiler's passes mean for a whole run: its values, its report and its occupancy.

use crate::{in_kernel, run};
use warmline::ir::hash;
use warmline::report::Change;

/// Writes a random kernel over pointers that alias, in which each thread keeps to its own memory.
struct Writer {
    seed: u32,
    /// The loops around the current statement.
    depth: u32,
}

impl Writer {
    /// One of the templates, with each `$` and letter filled in by a further choice.
    fn choose(&mut self, templates: &[&str], budget: u32) -> String {
        self.seed += 1;
        let mut pieces = templates[hash(self.seed) as usize % templates.len()].split('$');
        let mut text = pieces.next().unwrap().to_owned();
        for piece in pieces {
            text += &(self.write(&piece[..1], budget) + &piece[1..]);
        }
        text
    }

    fn write(&mut self, kind: &str, budget: u32) -> String {
        let templates: &[&str] = match (kind, budget) {
            ("c", _) => return format!("i{}", self.depth),
            ("n", _) => return format!("i{}", self.depth + 1),
            ("i", _) => &["0", "1", "2", "n", "n + 1", "x & 7", "(y & 3) * 2", "(y & 3) * 2 + 1", "$c", "$c", "$c + 1"],
            ("m", _) => {
                &["p[$i]", "p[$i]", "q[$i]", "r[$i]", "r[$i]", "own[$i]", "s[$i]", "v[n].x", "v[n].y", "w[1].y", "*u"]
            }
            ("v", 0) => &["$m", "$m", "x", "y", "3u"],
            ("v", _) => &["$m", "x", "($v + $v)", "($v * $v)", "($t ? $v : $v)"],
            ("t", 0) => &["($m & 1)", "x % 4 < 2", "n > 1", "t < 2", "$c == 1"],
            ("t", _) => &["$t", "$t", "($t && $t)", "($t || $t)"],
            ("a", _) => &[
                "$m = $v;",
                "$m += $v;",
                "x += $v;",
                "y = $v;",
                "v[1] = w[1];",
                "u = r + ($i);",
                "x += atomicAdd(q + ($i), y);",
            ],
            ("s", 0) => &["$a"],
            ("s", _) => &[
                "$a $s",
                "$s $s",
                "if ($t) { $s }",
                "if ($t) { $s } else { $s }",
                "if ($t) $j",
                "$l { $b }",
                "$l { $b }",
            ],
            ("j", _) if self.depth == 0 => &["return;"],
            ("j", _) => &["break;", "continue;", "return;"],
            ("l", _) => &[
                "for (int $n = 0; $n < $e; $n++)",
                "for (int $n = t; $n <= $e; $n += 2)",
                "for (int $n = $e; $n > 0; $n--)",
            ],
            ("e", _) => &["3", "n + 4", "n - 2", "t * 2 + 1", "int(p[n] & 7)"],
            _ => {
                self.depth += 1;
                let body = self.choose(&["$a $s", "$s $a"], budget);
                self.depth -= 1;
                return body;
            }
        };
        self.choose(templates, budget.saturating_sub(1))
    }
}

/// The same kernel runs compiled on one buffer and as written on another. Where they differ, a third launch is an error.
#[test]
fn compiling_changes_no_value() {
    for case in 0..100 {
        let body = Writer { seed: case << 16, depth: 0 }.choose(&["$s $s $s"], 3);
        let source = format!(
            "__global__ void k(unsigned* p, unsigned* q, unsigned* __restrict__ r, uint4* v, uint4* w, int n) {{
               int t = threadIdx.x, i0 = t;
               p += 64 * t, q += 64 * t, r += 64 * t, v += 16 * t, w += 16 * t;
               __shared__ unsigned all[4][16];
               unsigned *s = all[t], *u = p, own[16] = {{}}, x = t, y = 5;
               for (int i = 0; i < 16; i++) s[i] = i;
               [&] {{ {body} }}();
               p[40] = x, p[41] = y, p[42] = own[1] + own[2] + s[0] + s[1];
             }}
             __global__ void same(unsigned* a, unsigned* b) {{ if (a[threadIdx.x] != b[threadIdx.x]) a[-1] = 0; }}
             device t4;
             buffer unsigned a[512] = hash(i);
             buffer unsigned b[512] = hash(i);
             k<<<1, 4>>>(a, a + 1, a + 256, (uint4*)a, (uint4*)a + 1, 2);
             set accesses = as_written;
             k<<<1, 4>>>(b, b + 1, b + 256, (uint4*)b, (uint4*)b + 1, 2);
             same<<<1, 512>>>(a, b);"
        );
        assert_eq!(run(&source).err().map(|errors| errors[0].message.clone()), None, "{body}");
    }
}

#[test]
fn the_setting_holds_for_the_launches_after_it() {
    let source = in_kernel("n[t] = x[t] * x[t];") + "set accesses = as_written; k<<<1, 64>>>(x, n, ramp);";
    let loads: Vec<_> =
        run(&source).unwrap().launches.iter().map(|launch| launch.summary.counters.load_requests).collect();
    assert_eq!(loads, [2.0, 4.0]);
}

#[test]
fn the_report_says_what_became_of_each_access() {
    let source = in_kernel(
        "float2* pairs = (float2*)x;
         float sum = pairs[t / 2].x + pairs[t / 2].y;
         for (int i = 0; i < gridDim.x; i++) sum *= ramp[t];
         n[t] = sum;
         x[t] = n[0 + t];",
    );
    let changes: Vec<_> = run(&source).unwrap().rewrites.iter().map(|it| (it.span.text(&source), it.change)).collect();
    let expected = [
        ("pairs[t / 2].x", Change::Widened),
        ("pairs[t / 2].y", Change::Merged),
        ("ramp[t]", Change::Hoisted),
        ("n[0 + t]", Change::Forwarded),
    ];
    assert_eq!(changes, expected);
}

/// An SM has 65,536 registers, so 256 threads fit eight times with 32 each, and twice with 88 to 128.
#[test]
fn live_values_limit_occupancy() {
    let blocks = |bounds: &str, setting: &str, threads: u32| {
        let source = format!(
            "buffer float x[2048];
             __global__ void {bounds} k(float* x) {{
               float kept[90];
               for (int i = 0; i < 90; i++) kept[i] = x[threadIdx.x + i];
               __syncthreads();
               for (int i = 0; i < 90; i++) x[threadIdx.x + i + 90] = kept[i];
             }}
             {setting} k<<<1, {threads}>>>(x);"
        );
        run(&source).unwrap().launches[0].blocks_per_sm
    };
    assert_eq!(blocks("", "", 256), 2);
    assert_eq!(blocks("__launch_bounds__(256, 4)", "", 256), 4);
    assert_eq!(blocks("", "set registers = 32;", 256), 8);
    assert_eq!(blocks("", "set accesses = as_written;", 256), 8);
    assert_eq!(blocks("", "", 1024), 1);
}

#[test]
fn a_loop_takes_the_same_time_however_it_is_spelt() {
    let time = |repeat: &str| {
        let source = format!(
            "buffer float s[MiB]; buffer float out[32];
             __global__ void k(const float* s, float* out) {{
               float x = 0; const float* p = s + threadIdx.x; {repeat} out[threadIdx.x] = x;
             }}
             k<<<1, 32>>>(s, out);"
        );
        run(&source.replace("TRIP", "x += *p; p += 3840;")).unwrap().total.counters.time_ns
    };
    let plain = time("for (int n = 0; n < 256; n++) { TRIP }");
    assert!(plain < time("\n#pragma unroll 1\nfor (int n = 0; n < 256; n++) { TRIP }") / 4.0);
    for repeat in [
        "int n = 256; while (n > 0) { TRIP n--; }",
        "int n = 256; while (n--) { TRIP }",
        "int n = 0; do { TRIP } while (++n < 256);",
        "int n = 0; while (true) { TRIP if (++n == 256) break; }",
        "for (const float* end = p + 256 * 3840; p != end;) { TRIP }",
    ] {
        assert!((time(repeat) / plain - 1.0).abs() < 0.1, "{repeat}: {} against {plain}", time(repeat));
    }
}
