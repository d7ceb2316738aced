//! PTX modules, and inline PTX.

mod branches;
mod text;
mod values;

use crate::{assert_none, cases, diagnostics, kernels, run, scaffold};
use warmline::Options;

const HEAD: &str = ".version 8.7\n.target sm_90a\n.address_size 64";

/// The cases of a data file, with their modules' first lines.
fn modules(text: &str) -> impl Iterator<Item = (&str, String)> {
    cases(text).map(|(name, case)| (name, case.replace("HEAD", HEAD)))
}

#[test]
fn requests_and_sectors_match_the_working() {
    assert_none(
        modules(include_str!("counts.txt")).flat_map(|(name, source)| {
            kernels::miscounts(&source).into_iter().map(move |what| format!("{name}: {what}"))
        }),
    );
}

#[test]
fn mistakes_are_named_at_their_place() {
    let failure = |(name, text): (_, String)| diagnostics::check(&text).err().map(|what| format!("{name}: {what}"));
    assert_none(modules(include_str!("errors.txt")).filter_map(failure));
}

#[test]
fn the_offered_launch_covers_the_work() {
    let failure = |(name, case): (_, String)| scaffold::check(&case).err().map(|what| format!("{name}: {what}"));
    assert_none(modules(include_str!("scaffold.txt")).filter_map(failure));
}

/// An entry with this body, which finds a buffer's address in `a`.
fn entry(body: &str) -> String {
    format!("{HEAD}\n.entry k(.param .u64 x) {{ .reg .b32 r; .reg .b64 a, b; ld.param.u64 a, [x];\n{body}\n}}\n")
}

const LAUNCH: &str = "buffer int x[64]; k<<<1, 1>>>(x);";

#[test]
fn an_unknown_result_cannot_steer() {
    let source = entry("mingle.b64 b, a, 3;\nld.global.u32 r, [b];") + LAUNCH;
    let error = run(&source).unwrap_err().remove(0);
    assert!(error.line == 5 || error.message.contains("line 5"), "{error:?}");
}

#[test]
fn qualifiers_and_policies_become_hints() {
    let hints = |body: &str| {
        let report = run(&(entry(body) + LAUNCH)).unwrap();
        report.own_hints.iter().map(|own| own.hint.to_string()).collect::<Vec<_>>().join(", ")
    };
    let with_policy = "ld.global.L2::cache_hint.u32 r, [a], b;";
    assert_eq!(hints("ld.global.cs.L2::256B.u32 r, [a];"), "ld_cs, l2_prefetch(256)");
    assert_eq!(hints("st.global.wt.u32 [a], 0;"), "st_wt");
    assert_eq!(
        hints(&format!("createpolicy.fractional.L2::evict_last.b64 b, 0.3; {with_policy}")),
        "l2_evict_last(0.3)"
    );
    assert_eq!(hints(&format!("mov.b64 b, 0x12F0000000000000; {with_policy}")), "l2_evict_first");
    assert_eq!(hints(&format!("mov.b64 b, 0x1000000000000000; {with_policy}")), "");
}

#[test]
fn an_access_names_the_users_own_line() {
    let body = ".loc 1 10 0
        .loc 1 11 4
        ld.global.u32 r, [a];
        .loc 2 300 8 // library.py:300:8 @[ library.py:90:2 @[ mine.py:12:4 ] ]
        ld.global.u32 r, [a+4];
        .loc 1 13 4
        .loc 1 14 4
        .loc 2 90 2, function_name $L__name, inlined_at 1 13 4
        .loc 2 300 8, function_name $L__name+5, inlined_at 2 90 2
        st.global.u32 [a+8], r;";
    let module = entry(body)
        + ".file 1 \"/home/z\\303\\251/mine.py\", 17, 400\n.file 2 \"library.py\"\n.section .debug_str { .b8 0 }";
    let files = [("k.ptx".into(), module.as_str().into())].into();
    let pattern = format!("#include \"k.ptx\"\nset accesses = as_written;\n{LAUNCH}");
    let report = warmline::simulate(&pattern, &Options { files, ..Options::default() }).unwrap();
    let places: Vec<_> = report.accesses.iter().map(|access| (access.line, access.origin.clone().unwrap())).collect();
    assert_eq!(
        places.iter().map(|(line, origin)| (*line, origin.line)).collect::<Vec<_>>(),
        [(7, 11), (9, 12), (14, 13)]
    );
    assert!(places.iter().all(|(_, origin)| origin.file == "/home/zé/mine.py"));
}

#[test]
fn the_outline_has_what_follows_a_module() {
    let outline =
        warmline::lang::outline(&(entry("not an instruction") + "const int N = 4; buffer int x[N] hint(ld_cs);"));
    assert_eq!((outline.constants[0].value, outline.buffers[0].l1.as_deref()), (4, Some("ld_cs")));
}
