//! Patterns at and beyond each limit. They run on a stack of 1 MiB, as in the browser.

use crate::{assert_none, in_kernel, run};

/// The first error's message, or nothing if the pattern runs.
fn outcome(source: String) -> String {
    let thread = std::thread::Builder::new().stack_size(1 << 20);
    thread
        .spawn(move || run(&source).err().map(|errors| errors[0].message.clone()))
        .unwrap()
        .join()
        .unwrap()
        .unwrap_or_default()
}

fn nest(open: &str, middle: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + middle + &close.repeat(depth)
}

/// Lines that each define number `@` from number `$`, the one before.
fn tower(first: &str, next: &str, height: usize) -> String {
    (1..=height).fold(format!("{first}\n"), |text, at| {
        text + &next.replace('@', &at.to_string()).replace('$', &(at - 1).to_string()) + "\n"
    })
}

#[test]
fn every_kind_of_nesting_runs_or_is_refused() {
    let kinds = [
        ("(", "t", ")"),
        ("- ", "t", ""),
        ("(int)", "t", ""),
        ("ramp[", "t", "]"),
        ("min(t, ", "t", ")"),
        ("t = ", "t", ""),
        ("t ? ramp[t] : ", "t", ""),
        ("(ramp[t] && ", "t", ")"),
        ("sizeof(", "t", ")"),
        ("[&] { return ", "t", "; }()"),
        ("{", "x[t] = 0;", "}"),
        ("if (t) x[t] = 0; else ", "x[0] = 0", ""),
        ("for (int i = t; i < 1; i++) { if (t) continue;", "x[t] = 0;", "}"),
        ("switch (t) { case 1: break; default: ", "x[t] = 0;", "}"),
        ("struct {", "int a;", "} a;"),
        ("conditional_t<true, int, ", "int", ">"),
    ];
    for (open, middle, close) in kinds {
        let source = |depth| in_kernel(&(nest(open, middle, close, depth) + if close == ">" { " a;" } else { ";" }));
        assert_eq!(outcome(source(25)), "", "{open}");
        for depth in [40, 60, 95, 124, 5000] {
            let message = outcome(source(depth));
            assert!(
                message.contains("nested more than") || message.is_empty() && depth < 128,
                "{open} {depth}: {message}"
            );
        }
    }
}

#[test]
fn long_flat_text_runs() {
    let long = [
        format!("x[{}t] = 0;", "t - t + ".repeat(5000)),
        format!("x[t] = {}0;", "x[t] * 2 + ".repeat(2000)),
        format!("if ({}t) x[t] = 0;", "ramp[t] && ".repeat(2000)),
        format!("switch (t) {{ {} }}", tower("", "case @: x[t] = @; break;", 1000)),
        format!("// {}\n{}", "é".repeat(80_000), " ".repeat(80_000)),
        "if (t > 64) return;".repeat(2000),
    ];
    assert_none(long.iter().map(|body| outcome(in_kernel(body))).filter(|message| !message.is_empty()));
}

#[test]
fn what_multiplies_is_refused() {
    let launch = "__global__ void k() {}\n";
    let refusals = [
        (" ".repeat((256 << 10) + 1), "at most 256 KiB"),
        ("a".repeat(16385), "at most 16384 characters"),
        (tower("#define M0 1", "#define M@ M$ + M$", 40) + "const int N = M40;", "macros expand to more than"),
        (
            tower("#define M0(x) x", "#define M@(x) M$(M$(x))", 40) + "const int N = M40(1);",
            "macros expand to more than",
        ),
        (
            tower("#define M0(x) x", "#define M@(x) M$(x##x x##x)", 40) + "const int N = M40(a);",
            "macros expand to more than",
        ),
        (tower("#define M0 1", "#define M@ M$", 500) + "const int N = M500;", "macros are nested more than"),
        (format!("#define F(x) x\nconst int N = {};", nest("F(", "1", ")", 200)), "macros are nested more than"),
        (
            tower("void f0(float* x) { *x = 0; }", "void f@(float* x) { f$(x); f$(x); }", 40) + &in_kernel("f40(x);"),
            "steps to check",
        ),
        (
            format!("void f(float* x) {{ {} }}", "*x = 0;".repeat(400)) + &in_kernel(&"f(x);".repeat(400)),
            "more than 100000 statements",
        ),
        (tower("void f0() {}", "void f@() { f$(); }", 500) + &in_kernel("f500();"), "once calls are inlined"),
        ("template <int N> struct A { A<N + 1> a; }; A<0> a;".into(), "nested more than"),
        (tower("typedef int T0;", "typedef T$* T@;", 100), "at most 16 pointers"),
        (tower("struct S0 { int a; };", "struct S@ { S$ a, b; };", 60), "1 TiB or more"),
        (
            tower("struct S0 { int a; };", "struct S@ { S$ a, b; };", 14) + &in_kernel("S14 a, b = a;"),
            "more than 4096 scalars",
        ),
        (tower("", "buffer int b@[1];", 251), "at most 250 buffers"),
        (format!("{launch}for (;;) k<<<1, 1>>>();"), "at most 4096 launches"),
        ("for (;;) {}".into(), "steps to check"),
        (format!("buffer int a[1] = {}i;", "i * ".repeat(300)), "at most 256 operations"),
    ];
    assert_none(refusals.into_iter().filter_map(|(source, expected)| {
        let message = outcome(source);
        (!message.contains(expected)).then(|| format!("expected `{expected}`, got `{message}`"))
    }));
}

#[test]
fn the_most_buffers_and_launches_compile() {
    let source = tower("", "buffer int b@[1];", 250)
        + "__global__ void k(int* b, int i) {}
        for (int i = 0; i < 4096; i++) k<<<dim3(1, 1), dim3(1, 1)>>>(b250, i);";
    assert_eq!(warmline::lang::compile(&source, &Default::default()).unwrap().steps.len(), 4096);
}
