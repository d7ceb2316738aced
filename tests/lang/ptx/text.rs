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

const ODD_QUALIFIERS: &str = "pred b1 b8 s16 b32 u64 s64 b128 f16 bf16x2 f32 f32x2 f64 tf32 e4m3x2 e2m1x2 s4 u16x2 b8x4 \
    v2 v8 shared local param const global sat wide hi cc";
const ODD_OPERANDS: &str = "a A p h _ w {a,b} {A,B} {a,b,c,r} {} [A] [a] [] [words] [x+-8] [x+9999] [A,{a,b}] p|q !p -1 \
    0 64 0x7fffffffffffffff 0x8000000000000000 1.5 0f7fc00000 %tid.x %clock64 x words";

/// An instruction with some of its qualifiers and operands replaced.
fn odd_instructions() -> impl Strategy<Value = String> {
    let values = include_str!("values.txt").lines().filter_map(|line| Some(line.split_once(" | ")?.0));
    let all =
        values.chain(include_str!("memory.txt").lines().skip(2).cycle().take(100)).flat_map(|line| line.split(';'));
    let all: Vec<_> = all.filter_map(|text| text.trim().split_once(' ')).collect();
    let changes = |words: &'static str| {
        proptest::collection::vec((any::<Index>(), select(words.split_whitespace().collect::<Vec<_>>())), 0..3)
    };
    let replaced = |mut parts: Vec<&str>, first: usize, changes: Vec<(Index, &'static str)>, separator: &str| {
        for (place, word) in changes.into_iter().filter(|_| parts.len() > first).collect::<Vec<_>>() {
            let place = first + place.index(parts.len() - first);
            parts[place] = word;
        }
        parts.join(separator)
    };
    (select(all), changes(ODD_QUALIFIERS), changes(ODD_OPERANDS)).prop_map(
        move |((opcode, rest), qualifiers, operands)| {
            let opcode = replaced(opcode.split('.').collect(), 1, qualifiers, ".");
            format!("{opcode} {};", replaced(rest.split(", ").collect(), 0, operands, ", "))
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_odd_instruction_runs_or_gets_an_error_with_a_place(instruction in odd_instructions()) {
        let source = entry(&format!(
            "{{ .shared .align 16 .b32 words[32]; .reg .pred p, q; .reg .b16 h, g; .reg .b32 a, b, c, s, t;
            .reg .b64 A, B, C, R; .reg .b128 w;
            ld.param.u64 A, [x]; mov.u32 a, %tid.x; mov.u32 b, %ctaid.x; mov.u32 t, a; mov.u32 c, 3;
            cvt.u64.u32 B, a; setp.eq.u32 p, a, 0; {instruction} }}
            and.b32 r, r, 3; mad.wide.u32 a, r, 4, a; st.global.u32 [a], 0;"
        ));
        match Run::new(&(source + "buffer int x[64] = 0; k<<<1, 32>>>(x);"), &Options::default()) {
            Ok(mut run) => _ = run.step(200),
            Err(errors) => prop_assert!(errors.iter().all(|error| error.span.is_some()), "{errors:?}"),
        }
    }
}
