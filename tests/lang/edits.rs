//! The outline, and what the controls do to the text.

use warmline::hint::{Hint, Slot};
use warmline::ir::Dialect;
use warmline::lang::{edit::*, outline};
use warmline::sources::Sources;

#[test]
fn the_outline_survives_errors() {
    let source = "device a100-80gb;
        const int MB = 48, N = MB * MiB / 4;
        const int BROKEN = ;
        set registers(k) = 2 * 32;
        buffer float x[N] hint(ld_nc, l1_no_allocate, l2_persist(MB / 96.0), l2_typo);
        __global__ void fine() {}
        __global__ void k(float* x) { if (x[0] {
        buffer int y[MISSING] hint(st_cs) = i;";
    let found = outline(source);
    assert_eq!((found.device.as_deref(), found.dialect), (Some("a100-80gb"), Some(Dialect::Cuda)));
    let constants: Vec<_> = found.constants.iter().map(|it| (it.span.text(source), it.value, it.derived)).collect();
    assert_eq!(constants, [("MB", 48, false), ("N", 12 << 20, true)]);
    assert_eq!((&*found.settings[0].name, &*found.settings[0].value), ("registers(k)", "2 * 32"));
    let [x, y] = &found.buffers[..] else { panic!("{found:?}") };
    assert_eq!(x.hints, ["ld_nc", "l1_no_allocate", "l2_persist(0.5)"]);
    assert_eq!(
        (x.l1.as_deref(), x.l2.as_deref(), x.bytes),
        (Some("l1_no_allocate"), Some("l2_persist"), Some(48 << 20))
    );
    assert_eq!((y.store.as_deref(), y.bytes), (Some("st_cs"), None));
}

#[test]
fn hints_are_added_replaced_and_removed() {
    let choose = |source, slot, name: Option<&str>| {
        apply(source, &set_slot(source, "x", slot, name.map(|name| Hint::parse(name).unwrap())))
    };
    assert_eq!(
        choose("/* é */ buffer int x[8] = i;", Slot::L1, Some("l1_bypass")),
        "/* é */ buffer int x[8] hint(l1_bypass) = i;"
    );
    assert_eq!(
        choose("buffer int x[8] hint(ld_cs,st_cs);", Slot::L1, Some("ld_lu")),
        "buffer int x[8] hint(ld_lu, st_cs);"
    );
    assert_eq!(choose("buffer int x[8] hint( l2_persist );", Slot::L2, None), "buffer int x[8];");
    assert_eq!(choose("buffer int y[8];", Slot::L2, Some("l2_disable")), "buffer int y[8];");
    // The argument is not this control's to rewrite.
    let computed = "const int P = 50; buffer int x[8] hint(l2_persist(P / 100.0));";
    assert_eq!(choose(computed, Slot::L1, Some("ld_cs")), computed.replace("0))", "0), ld_cs)"));
}

#[test]
fn a_control_keeps_mistakes_and_comments() {
    let cases = [
        ("hint(l1_bypas /* keep */, st_cs)", Some("l2_disable"), "hint(l1_bypas /* keep */, st_cs, l2_disable)"),
        ("hint(l2_persist /* why */, st_cs)", Some("l2_disable"), "hint(l2_disable /* why */, st_cs)"),
        ("hint(l2_persist, l2_prefetch(7))", None, "hint(l2_prefetch(7))"),
        ("hint(l2_persist(2))", Some("l2_persist(0.5)"), "hint(l2_persist(0.5))"),
        ("hint(ld_cs, // a\n  l2_disable // b\n)", None, "hint(ld_cs // a\n   // b\n)"),
        ("hint(ld_cs // a\n)", Some("l2_disable"), "hint(ld_cs // a\n, l2_disable)"),
        ("hint(default)", Some("l2_disable"), "hint(l2_disable)"),
        ("hint( /* soon */)", Some("l2_disable"), "hint(l2_disable /* soon */)"),
        ("hint(l2_disable /* keep */)", None, "/* keep */"),
    ];
    for (before, choice, after) in cases {
        let source = format!("buffer int x[8] {before};");
        let edits = set_slot(&source, "x", Slot::L2, choice.map(|name| Hint::parse(name).unwrap()));
        assert_eq!(apply(&source, &edits), format!("buffer int x[8] {after};"));
    }
}

#[test]
fn a_setting_that_is_given_twice_changes_whole() {
    let source = "set dlcm = ca;\nset dlcm = cg;\nbuffer int x[8];";
    assert_eq!(apply(source, &set_setting(source, "dlcm", Some("ca"))), source.replace("cg", "ca"));
    assert_eq!(apply(source, &set_setting(source, "dlcm", None)), "buffer int x[8];");
}

#[test]
fn a_control_finds_what_a_header_declares_and_edits_only_the_pattern() {
    let source = "#include \"k.cuh\"\nconst index_t N = 8;\nbuffer scalar x[N];";
    let header = "typedef float scalar; typedef long index_t; const int M = 1;";
    let sources = Sources::new(source, &[("k.cuh".into(), header.into())].into());
    let hinted = set_slot(sources.clone(), "x", Slot::L1, Hint::parse("ld_cs").ok());
    assert_eq!(apply(source, &hinted), source.replace("x[N]", "x[N] hint(ld_cs)"));
    assert_eq!(apply(source, &set_constant(sources.clone(), "N", 16)), source.replace('8', "16"));
    assert_eq!(set_constant(sources, "M", 2), []);
}

#[test]
fn the_controls_do_without_a_module() {
    let source = "#include \"k.ptx\"\ndevice h100;\nbuffer float x[8];\nk<<<1, 8>>>(x);";
    assert_eq!(outline(source).buffers[0].name, "x");
    assert_eq!(apply(source, &set_device(source, "h200")), source.replace("h100", "h200"));
}

#[test]
fn a_constant_keeps_its_unit() {
    let set = |source, value| apply(source, &set_constant(source, "N", value));
    assert_eq!(set("const int N = 48 * MiB; // hot", 20 << 20), "const int N = 20 * MiB; // hot");
    assert_eq!(set("const int N = 48 * MiB;", 1536 << 10), "const int N = 1536 * KiB;");
    assert_eq!(set("const int N = 64 * MiB / 16;", 1 << 20), "const int N = 16 * MiB / 16;");
    assert_eq!(set("const long N = 1 * MiB;", 2049 << 20), "const long N = 2049LL * MiB;");
    assert_eq!(set("const int M = 1, N = (1 << 4);", 1024), "const int M = 1, N = 1024;");
    assert_eq!(set("constexpr int N{4};", -3), "constexpr int N{-3};");
}

#[test]
fn the_device_line_is_changed_or_added() {
    let set = |source| apply(source, &set_device(source, "a100-mig-1g"));
    assert_eq!(set("device ascend-310p; // why"), "device a100-mig-1g; // why");
    assert_eq!(
        set("\u{feff}// Title\r\nconst int N = 1;"),
        "\u{feff}// Title\r\ndevice a100-mig-1g;\r\nconst int N = 1;"
    );
    assert_eq!(set("// only a comment"), "// only a comment\ndevice a100-mig-1g;\n");
}

#[test]
fn a_setting_is_changed_added_and_removed() {
    let set = |source, value| apply(source, &set_setting(source, "l2_set_aside", value));
    assert_eq!(set("set l2_set_aside = (1);\n", Some("30 * MiB")), "set l2_set_aside = 30 * MiB;\n");
    assert_eq!(
        set("const int N = 1;\nbuffer int x[N];", Some("N")),
        "const int N = 1;\nset l2_set_aside = N;\nbuffer int x[N];"
    );
    assert_eq!(set("set l2_set_aside = 1;\nset dlcm = cg;", None), "set dlcm = cg;");
}

#[test]
fn comments_inside_a_value_outlast_it() {
    let source = "const int N = 4 // rows\n* 8;\nset l2_set_aside = 2 /* at most */ * MiB;\n";
    let edited = |edits: Vec<_>| apply(source, &edits);
    assert!(edited(set_constant(source, "N", 7)).starts_with("const int N = 7 // rows\n;\n"));
    assert!(edited(set_setting(source, "l2_set_aside", Some("0"))).ends_with("= 0 /* at most */ ;\n"));
    assert!(edited(set_setting(source, "l2_set_aside", None)).ends_with("8;\n /* at most */ \n"));
}
