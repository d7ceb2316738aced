//! What a kernel becomes: its values, the widths and hints of its accesses, and its loops.

use crate::{assert_none, cases, in_kernel, run};
use warmline::hint::format_list;
use warmline::ir::{Kernel, Space, Step, Stmt};
use warmline::{Options, lang};

/// `CHECK` stores outside a buffer where its condition is false, which is an error on that line.
#[test]
fn integers_follow_cpp() {
    assert_none(cases(include_str!("values.txt")).filter_map(|(name, text)| {
        let (definitions, body) = text.split_once("// kernel\n").unwrap_or(("", text));
        let source = format!("#define CHECK(...) if (!(__VA_ARGS__)) x[-1] = 0\n{definitions}{}", in_kernel(body));
        run(&source)
            .err()
            .map(|errors| format!("{name}: {} at {}", errors[0].message, errors[0].span.unwrap().text(&source)))
    }));
}

fn kernel(source: &str) -> Kernel {
    lang::compile(source, &Options::default()).unwrap().kernels.remove(0)
}

/// Each global access that is not under a branch or a loop.
fn accesses(source: &str) -> Vec<String> {
    let describe = |statement: Stmt| {
        let (verb, access) = match statement {
            Stmt::Load(access, _) => ("ld", access),
            Stmt::Store(access, _) => ("st", access),
            Stmt::Atomic(atomic) => (if atomic.result.is_some() { "atom" } else { "red" }, atomic.access),
            Stmt::AsyncLoad { from: access, .. } => ("cp", access),
            _ => return None,
        };
        let hints = if access.hints.is_empty() { String::new() } else { format!(" [{}]", format_list(&access.hints)) };
        let path = if access.read_only { " nc" } else { "" };
        access.array.is_none().then(|| format!("{verb}{}{path}{hints} {}", access.bytes, access.span.text(source)))
    };
    kernel(source).body.into_iter().filter_map(describe).collect()
}

#[test]
fn accesses_keep_the_order_of_the_source() {
    assert_eq!(accesses(&in_kernel("x[n[t]] += ramp[t];")), ["ld4 ramp[t]", "ld4 n[t]", "ld4 x[n[t]]", "st4 x[n[t]]"]);
    assert_eq!(
        accesses(&in_kernel("*x; atomicAdd(n, 1); t = atomicMax(n, t);")),
        ["ld4 *x", "red4 atomicAdd(n, 1)", "atom4 atomicMax(n, t)"]
    );
}

#[test]
fn a_type_is_moved_in_pieces_as_wide_as_its_alignment() {
    let widths = |ty| {
        let all = accesses(&in_kernel(&format!("struct Plain {{ float a, b; }}; auto v = *({ty}*)x;")));
        all.iter().map(|access| access.split(' ').next().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        ["float4", "float3", "double4", "half2", "Plain"].map(widths),
        ["ld16", "ld4 ld4 ld4", "ld16 ld16", "ld4", "ld4 ld4"]
    );
    assert_eq!(accesses(&in_kernel("float4* v = (float4*)x; v[t].y = 0;")), ["st4 v[t].y"]);
}

#[test]
fn an_access_carries_its_own_hints() {
    let body = "__stwt(x, __ldcg(x)); *(volatile int*)n = __ldg(n);";
    assert_eq!(
        accesses(&in_kernel(body)),
        [
            "ld4 [l1_bypass] __ldcg(x)",
            "st4 [st_wt] __stwt(x, __ldcg(x))",
            "ld4 [ld_nc] __ldg(n)",
            "st4 [volatile] *(volatile int*)n"
        ]
    );
    let ptx = r#"long p; asm("createpolicy.fractional.L2::evict_last.b64 %0, 0.25;" : "=l"(p));
        asm("ld.global.L1::evict_first.L2::cache_hint.L2::64B.v2.u32 {%0, _}, [%1], %2;" : "=r"(t) : "l"(n), "l"(p));"#;
    assert!(
        accesses(&in_kernel(ptx))[0].starts_with("ld8 [l1_evict_first, l2_prefetch(64), l2_evict_last(0.25)] asm(")
    );
}

#[test]
fn const_restrict_reaches_through_casts_and_calls() {
    let source = "buffer int x[8];
        __device__ int2 pair(const int* p) { return *(const int2*)p; }
        __global__ void k(const int* __restrict__ a, const int* b) { pair(a + 2); pair(b); }
        k<<<1, 1>>>(x, x);";
    assert_eq!(accesses(source), ["ld8 nc *(const int2*)p", "ld8 *(const int2*)p"]);
}

#[test]
fn an_array_is_in_registers_while_its_indices_unroll() {
    let spaces = |body: &str| {
        kernel(&in_kernel(&format!("float a[8]; {body}"))).arrays.iter().map(|array| array.space).collect::<Vec<_>>()
    };
    assert_eq!(spaces("a[1] = a[2];"), []);
    assert_eq!(
        spaces("for (int i = 0; i < 4; i++) for (int j = i; j < 4; j++) { int at = i + j; a[at] = 0; }"),
        [Space::Registers]
    );
    assert_eq!(spaces("for (int i = 0; i < t; i++) a[i] = 0;"), [Space::Local]);
    assert_eq!(spaces("a[t % 8] = 0;"), [Space::Local]);
}

#[test]
fn the_top_level_runs_in_order_with_overrides() {
    let source = "const int PASSES = 1, TWICE = 2 * PASSES;
        __global__ void k(int pass, float scale) {}
        for (int pass = 0; pass < TWICE; pass++) {
          if (pass == 1) continue;
          set registers(k) = 32 + pass;
          k<<<dim3(1, ceil(pass / 2.0) + 1), 256 >> 3>>>(pass, 0.0);
        }
        flush_l2();";
    let steps =
        lang::compile(source, &Options { set: [("PASSES".into(), 2)].into(), ..Options::default() }).unwrap().steps;
    let describe = |step: &Step| match step {
        Step::Launch(it) => format!("{} {} {:?} {:?}", it.grid[1], it.block[0], it.arguments, it.settings.registers),
        other => format!("{other:?}"),
    };
    assert_eq!(
        steps.iter().map(describe).collect::<Vec<_>>(),
        [
            "1 32 [Some(0), Some(0)] Some(32)",
            "2 32 [Some(2), Some(0)] Some(34)",
            "3 32 [Some(3), Some(0)] Some(35)",
            "FlushL2"
        ]
    );
}
