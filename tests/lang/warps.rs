//! The model computes a warp's integers all at once. That must agree with each thread computing its own.

use crate::run;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use std::collections::BTreeSet;

const BLOCKS: u32 = 2;

#[derive(Clone, Debug)]
enum Term {
    Number(u32),
    /// One of `AXES`.
    Axis(usize),
    /// On operands cast to `int` if signed, and otherwise to `unsigned`.
    Binary {
        operator: &'static str,
        signed: bool,
        operands: Box<[Term; 2]>,
    },
}

const AXES: [&str; 5] =
    ["threadIdx.x", "threadIdx.y", "threadIdx.z", "blockIdx.x", "(blockIdx.x * blockDim.x + threadIdx.x)"];

impl Term {
    fn text(&self) -> String {
        match self {
            Self::Number(number) => format!("{number}u"),
            Self::Axis(axis) => AXES[*axis].into(),
            Self::Binary { operator, signed, operands } => {
                let cast = if *signed { "int" } else { "unsigned" };
                let [a, b] = operands.each_ref().map(|term| format!("({cast}){}", term.text()));
                if operator.starts_with('m') {
                    format!("{operator}({a}, {b})")
                } else {
                    format!("({a} {operator} {b})")
                }
            }
        }
    }

    fn value(&self, thread: [u32; 5]) -> u32 {
        let (operator, signed, operands) = match self {
            Self::Number(number) => return *number,
            Self::Axis(axis) => return thread[*axis],
            Self::Binary { operator, signed, operands } => (*operator, *signed, operands),
        };
        let widen = |bits: u32| if signed { i64::from(bits as i32) } else { i64::from(bits) };
        let [a, b] = operands.each_ref().map(|term| widen(term.value(thread)));
        (match operator {
            "+" => a + b,
            "-" => a - b,
            "*" => a.wrapping_mul(b),
            "/" => a / b,
            "%" => a % b,
            "<<" => a << b,
            ">>" => a >> b,
            "&" => a & b,
            "|" => a | b,
            "^" => a ^ b,
            "<" => (a < b).into(),
            "<=" => (a <= b).into(),
            "==" => (a == b).into(),
            "min" => a.min(b),
            _ => a.max(b),
        }) as u32
    }
}

fn binary(
    operators: &'static [&'static str],
    left: impl Strategy<Value = Term>,
    right: impl Strategy<Value = Term>,
) -> impl Strategy<Value = Term> {
    // Signed overflow is undefined in C++, so what can overflow is unsigned.
    (select(operators), any::<bool>(), left, right).prop_map(|(operator, signed, a, b)| Term::Binary {
        operator,
        signed: signed && !["+", "-", "*", "<<"].contains(&operator),
        operands: Box::new([a, b]),
    })
}

fn terms() -> impl Strategy<Value = Term> {
    // Around a row, a warp, and the points at which 32 bits wrap.
    let numbers = || select(&[1, 2, 3, 4, 7, 8, 15, 16, 31, 32, 33, 64, 1000, 0x7fff_fff0, 0xffff_fff0]);
    let leaves =
        prop_oneof![1 => numbers().prop_map(Term::Number), 3 => select(&[0, 0, 0, 1, 1, 2, 3, 4]).prop_map(Term::Axis)];
    leaves.prop_recursive(4, 24, 2, move |inner| {
        prop_oneof![
            3 => binary(&["+", "-"], inner.clone(), inner.clone()),
            4 => binary(&["+", "*", "/", "%", "&"], inner.clone(), numbers().prop_map(Term::Number)),
            1 => binary(&["<<", ">>"], inner.clone(), (0..8u32).prop_map(Term::Number)),
            2 => binary(&["*", "|", "^", "<", "<=", "==", "min", "max"], inner.clone(), inner),
        ]
    })
}

/// Each warp's threads, as their values of `AXES`.
fn warps([x, y, z]: [u32; 3]) -> Vec<Vec<[u32; 5]>> {
    let threads =
        |block| (0..x * y * z).map(|n| [n % x, n / x % y, n / x / y, block, block * x + n % x]).collect::<Vec<_>>();
    (0..BLOCKS).flat_map(|block| threads(block).chunks(32).map(<[_]>::to_vec).collect::<Vec<_>>()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_index_touches_the_sectors_that_its_threads_do(
        index in terms(),
        guard in prop_oneof![Just(Term::Number(1)), terms()],
        block in select(&[[64, 1, 1], [40, 1, 1], [32, 2, 1], [16, 4, 1], [8, 3, 1], [4, 4, 4], [12, 5, 1], [1, 33, 1]]),
    ) {
        let (mut requests, mut sectors, mut all) = (0.0, 0.0, BTreeSet::new());
        for warp in warps(block) {
            let active = warp.into_iter().filter(|&thread| guard.value(thread) != 0);
            let touched: BTreeSet<_> = active.map(|thread| index.value(thread) / 8).collect();
            requests += f64::from(!touched.is_empty());
            sectors += touched.len() as f64;
            all.extend(touched);
        }

        let (index, guard, [x, y, z]) = (index.text(), guard.text(), block);
        let source = format!(
            "set l2_fetch_bytes = 32;
             buffer float a[4 * GiB]; buffer float b[4 * GiB];
             __global__ void k(float* a, float* b) {{ unsigned i = {index}; if ({guard}) b[i] = a[i]; }}
             k<<<{BLOCKS}, dim3({x}, {y}, {z})>>>(a, b);"
        );
        let total = run(&source).unwrap().total;
        let (counters, fills) = (&total.counters, total.buffers.get("a").map_or(0.0, |a| a.dram_read_sectors));
        prop_assert_eq!((counters.load_requests, counters.l1_load_sectors), (requests, sectors), "{}", source);
        prop_assert_eq!((counters.store_requests, counters.l1_store_sectors), (requests, sectors), "{}", source);
        prop_assert_eq!(fills, all.len() as f64, "{}", source);
    }
}
