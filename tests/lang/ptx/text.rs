//! Modules as people save them, damaged ones, and the limits.

use super::{HEAD, LAUNCH, entry, modules};
use crate::{assert_none, run};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use warmline::{Options, Run, lang};

#[test]
fn saved_text_gives_the_same_result() {
    let (_, clean) = modules(include_str!("counts.txt")).next().unwrap();
    let total = |source: &str| run(source).unwrap().total;
    for other in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.replace(HEAD, "").replace("}\nbuffer", "}\n\0\nbuffer"),
        clean.replace(", ", ",\u{a0}").replace("  ", "\t"),
        clean.replace(";\n", "; /* 缓存 { */ // кэш \" }\n"),
    ] {
        assert_eq!(total(&other), total(&clean));
    }
}

fn compile_on_a_small_stack(source: String) -> Result<(), String> {
    let compile =
        move || lang::compile(&source, &Options::default()).map(|_| ()).map_err(|errors| errors[0].message.clone());
    std::thread::Builder::new().stack_size(1 << 20).spawn(compile).unwrap().join().unwrap()
}

/// Branches that each skip all that the next one does.
fn nested_branches(depth: usize) -> String {
    let opening: String = (0..depth).map(|level| format!("setp.eq.u32 p, r, {level}; @p bra L{level};")).collect();
    let closing: String = (0..depth).rev().map(|level| format!("L{level}: st.global.u32 [a], r;")).collect();
    entry(&format!(".reg .pred p; mov.u32 r, %tid.x; {opening} {closing}")) + LAUNCH
}

#[test]
fn what_multiplies_or_nests_is_refused() {
    let doubling: String =
        (1..40).map(|level| format!(".func f{level}() {{ call f{0}; call f{0}; }}\n", level - 1)).collect();
    let loops: String = (0..400)
        .map(|level| format!("L{level}: add.u32 r, r, 1;"))
        .chain((0..400).rev().map(|level| format!("@p bra L{level};")))
        .collect();
    let refusals = [
        (
            format!("{HEAD}\n.func f0() {{ ret; }}\n{doubling}.entry k() {{ call f39; }}\nk<<<1, 1>>>();"),
            "400000 statements",
        ),
        (nested_branches(400), "nested more than 300 deep"),
        (entry(&format!(".reg .pred p; {loops}")) + LAUNCH, "nested more than 300 deep"),
        (entry(&("{".repeat(100) + &"}".repeat(100))) + LAUNCH, "braces more than 64 deep"),
        (entry(&format!("mov.u32 r, {}1;", "-".repeat(100_000))) + LAUNCH, "nested more than 64 deep"),
        (format!("{HEAD}\n.entry k(.param .b8 vast[4000000000]) {{}}"), "at most 32764 bytes"),
        (entry(".param .b8 vast[4000000000];") + LAUNCH, "at most 32764 bytes"),
    ];
    assert_none(refusals.into_iter().filter_map(|(source, words)| match compile_on_a_small_stack(source) {
        Err(message) if message.contains(words) => None,
        other => Some(format!("expected `{words}`, got {other:?}")),
    }));
}

#[test]
fn the_deepest_branches_run_on_a_small_stack() {
    let stores = || run(&nested_branches(295)).unwrap().total.counters.store_requests;
    assert_eq!(std::thread::Builder::new().stack_size(1 << 20).spawn(stores).unwrap().join().unwrap(), 1.0);
}

#[test]
fn only_the_launched_entry_of_a_large_module_counts() {
    let others: String =
        (0..4000).map(|number| format!(".entry other{number}() {{ {} }}\n", "tex.1d [a];".repeat(50))).collect();
    let source = entry("st.global.u32 [a], 0;") + &others + LAUNCH;
    assert!(source.len() > 2_000_000);
    assert_eq!(run(&source).unwrap().total.counters.store_requests, 1.0);
}

/// Words, and the characters between them.
fn pieces(text: &str) -> Vec<&str> {
    text.split_inclusive(|letter: char| !letter.is_alphanumeric() && letter != '%').collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_module_runs_or_gets_an_error_with_a_place(
        source in select(modules(include_str!("counts.txt")).map(|case| case.1).collect::<Vec<_>>()),
        changes in proptest::collection::vec((any::<Index>(), any::<Index>(), 0..3), 1..4),
    ) {
        let donors = pieces(concat!(include_str!("values.txt"), include_str!("counts.txt")));
        let mut parts = pieces(&source);
        for (place, donor, kind) in changes {
            let place = place.index(parts.len());
            match kind {
                0 => parts[place] = "",
                1 => parts[place] = donors[donor.index(donors.len())],
                _ => parts.insert(place, donors[donor.index(donors.len())]),
            }
        }
        match Run::new(&parts.concat(), &Options::default()) {
            Ok(mut run) => _ = run.step(200),
            Err(errors) => prop_assert!(errors.iter().all(|error| error.span.is_some()), "{errors:?}"),
        }
    }
}
