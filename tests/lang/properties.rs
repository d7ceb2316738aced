//! Seeded random patterns.

use crate::{in_kernel, kernels, run};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use warmline::lang::{compile, edit, outline};
use warmline::{Options, hint};

/// An expression in `t`, and its value where `t` is 5, as 32-bit arithmetic defines it.
#[derive(Clone, Debug)]
struct Term {
    text: String,
    bits: u32,
    unsigned: bool,
}

fn combine(operator: &str, a: Term, b: Term) -> Term {
    let unsigned = a.unsigned || b.unsigned;
    let number = |term: &Term, unsigned| if unsigned { i64::from(term.bits) } else { i64::from(term.bits as i32) };
    let (x, y) = (number(&a, unsigned), number(&b, unsigned));
    let (value, unsigned) = match operator {
        "+" => (x + y, unsigned),
        "-" => (x - y, unsigned),
        "*" => (x.wrapping_mul(y), unsigned),
        "/" | "%" if y == 0 => return a,
        "/" => (x / y, unsigned),
        "%" => (x % y, unsigned),
        "&" => (x & y, unsigned),
        ">>" => {
            return Term {
                text: format!("({} >> ({} & 31))", a.text, b.text),
                bits: (number(&a, a.unsigned) >> (y & 31)) as u32,
                ..a
            };
        }
        "<" => ((x < y).into(), false),
        ">=" => ((x >= y).into(), false),
        _ => ((x != 0 && y != 0).into(), false),
    };
    Term { text: format!("({} {operator} {})", a.text, b.text), bits: value as u32, unsigned }
}

fn terms() -> impl Strategy<Value = Term> {
    let leaves = [
        ("t", 5, false),
        ("threadIdx.x", 5, true),
        ("0", 0, false),
        ("1", 1, false),
        ("-7", -7, false),
        ("0x80000000", i32::MIN, true),
        ("65537", 65537, false),
    ];
    let leaf = select(leaves.to_vec()).prop_map(|(text, value, unsigned)| Term {
        text: text.into(),
        bits: value as u32,
        unsigned,
    });
    leaf.prop_recursive(6, 64, 2, |inner| {
        let operators = select(vec!["+", "-", "*", "/", "%", "&", ">>", "<", ">=", "&&"]);
        prop_oneof![
            4 => (operators, inner.clone(), inner.clone()).prop_map(|(operator, a, b)| combine(operator, a, b)),
            1 => inner.clone().prop_map(|a| Term { text: format!("(int){}", a.text), unsigned: false, ..a }),
            1 => inner.prop_map(|a| Term { text: format!("(+(char){})", a.text), bits: a.bits as i8 as u32, unsigned: false }),
        ]
    })
}

fn any_kernel() -> impl Strategy<Value = String> {
    select(kernels().into_iter().map(|kernel| kernel.1).collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn folding_keeps_an_expressions_value(term in terms()) {
        let report = run(&in_kernel(&format!("if (t == 5) if ({} == {}u) x[0] = 0;", term.text, term.bits))).unwrap();
        prop_assert_eq!(report.total.counters.store_requests, 1.0);
    }

    #[test]
    fn damaged_text_compiles_or_points_inside_itself(source in any_kernel(), cuts: [(Index, Index); 2]) {
        let mut words: Vec<_> = source.split_inclusive(|character: char| !character.is_alphanumeric()).collect();
        for (from, to) in cuts {
            let moved = words.remove(from.index(words.len()));
            words.insert(to.index(words.len()), moved);
        }
        let damaged = words.concat();
        for error in compile(&damaged, &Options::default()).err().unwrap_or_default() {
            let span = error.span.unwrap();
            prop_assert!(damaged.get(span.start as usize..span.end as usize).is_some() && error.line > 0);
        }
    }

    #[test]
    fn text_as_people_save_it_means_the_same(source in any_kernel(), space in select(vec!["\t", "\u{a0}", "\u{3000}", " /* 注释 */ "])) {
        let respace = |line: &str| if line.contains(['"', '/']) { line.into() } else { line.replace(' ', space) };
        let saved = "\u{feff}".to_string() + &source.lines().map(respace).collect::<Vec<_>>().join("\r\n");
        let shape = |text: &str| {
            let program = format!("{:?}", compile(text, &Options::default()).unwrap().kernels);
            program.split("Span {").map(|part| part.split_once('}').map_or(part, |halves| halves.1)).collect::<String>()
        };
        prop_assert_eq!(shape(&saved), shape(&source));
    }

    #[test]
    fn a_control_shows_what_was_chosen(source in any_kernel(), buffer: Index, kinds in prop::array::uniform3(select(hint::ALL.to_vec()))) {
        let (mut source, name) = (source.clone(), buffer.get(&outline(&source).buffers).name.clone());
        for kind in kinds {
            let choice = hint::Hint::new(kind, None).or(hint::Hint::new(kind, Some(128.0))).unwrap();
            source = edit::apply(&source, &edit::set_slot(&source, &name, kind.slot(), Some(choice)));
            let program = compile(&source, &Options::default()).unwrap();
            let hints = &program.buffers.iter().find(|found| found.name == name).unwrap().hints;
            prop_assert_eq!(hint::in_slot(hints, kind.slot()), Some(choice));
        }
    }
}
