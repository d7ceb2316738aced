//! Random kernels, against each thread run by itself and against the same warps with no shapes.

use super::{Machine, World};
use crate::device::Device;
use crate::memory::Memory;
use crate::memory::link::Time;
use crate::memory::tally::Count;
use crate::options::Options;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use std::sync::Arc;

const VARIABLES: usize = 4;
const THREADS: i32 = 96;
const BLOCKS: i32 = 2;

#[derive(Clone, Debug)]
enum Term {
    Number(i32),
    Variable(usize),
    Binary(&'static str, Box<[Term; 2]>),
    /// Of `table`, which holds three times its index.
    Load(Box<Term>),
}

#[derive(Clone, Debug)]
enum Statement {
    Assign(usize, Term),
    If(Term, Vec<Statement>, Vec<Statement>),
    /// Up to three trips.
    For(Term, Vec<Statement>),
    /// These two do nothing outside a loop.
    Break(Term),
    Continue(Term),
}

enum Leaves {
    Trip,
    Loop,
}

impl Term {
    fn text(&self) -> String {
        match self {
            Self::Number(number) => format!("({number})"),
            Self::Variable(number) => format!("v{number}"),
            Self::Binary(op @ ("/" | "%"), sides) => {
                format!("({} {op} (({} & 63) + 1))", sides[0].text(), sides[1].text())
            }
            Self::Binary(op @ ("<<" | ">>"), sides) => format!("({} {op} ({} & 7))", sides[0].text(), sides[1].text()),
            Self::Binary("min", sides) => format!("min({}, {})", sides[0].text(), sides[1].text()),
            Self::Binary(op, sides) => format!("(int)({} {op} {})", sides[0].text(), sides[1].text()),
            Self::Load(index) => format!("table[{} & 4095]", index.text()),
        }
    }

    fn value(&self, variables: &[i32]) -> i32 {
        let (op, [a, b]) = match self {
            Self::Number(number) => return *number,
            Self::Variable(number) => return variables[*number],
            Self::Load(index) => return 3 * (index.value(variables) & 4095),
            Self::Binary(op, sides) => (*op, sides.each_ref().map(|side| side.value(variables))),
        };
        match op {
            "+" => a.wrapping_add(b),
            "-" => a.wrapping_sub(b),
            "*" => a.wrapping_mul(b),
            "/" => a / ((b & 63) + 1),
            "%" => a % ((b & 63) + 1),
            "<<" => a << (b & 7),
            ">>" => a >> (b & 7),
            "&" => a & b,
            "|" => a | b,
            "^" => a ^ b,
            "<" => (a < b).into(),
            "==" => (a == b).into(),
            _ => a.min(b),
        }
    }
}

fn text(body: &[Statement], loops: usize) -> String {
    let of_one = |statement: &Statement| match statement {
        Statement::Assign(number, value) => format!("v{number} = {};\n", value.text()),
        Statement::If(test, then, otherwise) => {
            format!("if ({} & 2) {{\n{}}} else {{\n{}}}\n", test.text(), text(then, loops), text(otherwise, loops))
        }
        Statement::For(trips, body) => {
            format!(
                "for (int n{loops} = {} & 3; n{loops} > 0; n{loops}--) {{\n{}}}\n",
                trips.text(),
                text(body, loops + 1)
            )
        }
        Statement::Break(test) if loops > 0 => format!("if ({} & 4) break;\n", test.text()),
        Statement::Continue(test) if loops > 0 => format!("if ({} & 4) continue;\n", test.text()),
        _ => String::new(),
    };
    body.iter().map(of_one).collect()
}

fn run_thread(body: &[Statement], in_loop: bool, variables: &mut [i32]) -> Result<(), Leaves> {
    for statement in body {
        match statement {
            Statement::Assign(number, value) => variables[*number] = value.value(variables),
            Statement::If(test, then, otherwise) => {
                run_thread(if test.value(variables) & 2 != 0 { then } else { otherwise }, in_loop, variables)?;
            }
            Statement::For(trips, body) => {
                let mut trips = 0..trips.value(variables) & 3;
                while trips.next().is_some() && !matches!(run_thread(body, true, variables), Err(Leaves::Loop)) {}
            }
            Statement::Break(test) if in_loop && test.value(variables) & 4 != 0 => return Err(Leaves::Loop),
            Statement::Continue(test) if in_loop && test.value(variables) & 4 != 0 => return Err(Leaves::Trip),
            _ => {}
        }
    }
    Ok(())
}

/// A kernel that reads outside `table` unless every thread ends with the values that it gets by itself.
fn pattern(body: &[Statement]) -> String {
    let of_thread = |thread: i32| {
        let mut variables = [thread, thread % THREADS, thread / THREADS, thread % 8];
        let _ = run_thread(body, false, &mut variables);
        variables.iter().fold(0i32, |all, value| all.wrapping_mul(31).wrapping_add(*value)).to_string()
    };
    let expected = (0..THREADS * BLOCKS).map(of_thread).collect::<Vec<_>>().join(", ");
    format!(
        "buffer int table[4096] = 3 * i; buffer int expected[{THREADS} * {BLOCKS}] = {{{expected}}};
         __global__ void k(const int* table, const int* expected) {{
           __shared__ int tile[1024];
           int t = blockIdx.x * {THREADS} + threadIdx.x, v0 = t, v1 = threadIdx.x, v2 = blockIdx.x, v3 = t % 8;
           {}
           tile[v1 & 1023] = table[v0 & 4095];
           int checked = table[((v0 * 31 + v1) * 31 + v2) * 31 + v3 == expected[t] ? 0 : -1];
         }}
         k<<<{BLOCKS}, {THREADS}>>>(table, expected);",
        text(body, 0)
    )
}

/// When the launch ends, and each access's requests, sectors, hits and latency.
fn simulate(source: &str, most_shapes: usize) -> (Time, Vec<[u64; 4]>) {
    let options = Options::default();
    let program = Arc::new(crate::lang::compile(source, &options).unwrap());
    let (device, launch) = (Device::select(&options, None).unwrap(), program.launches().next().unwrap());
    let (occupancy, memory) =
        (device.occupancy(&program.kernels[0], launch, None).unwrap(), Memory::new(&device.figures));
    let mut world =
        World { most_shapes, ..World::new(program.clone(), device, memory, vec![1 << 21, 2 << 21, 3 << 21]) };
    let mut machine = Machine::new(&mut world, launch, occupancy, None).unwrap();
    assert_eq!(machine.advance(&mut world, u64::MAX), Ok(true), "{source}");
    let counts = [Count::Requests, Count::Sectors, Count::L1Hits, Count::LatencyCycles];
    (machine.end(), machine.entries().map(|(_, entry)| counts.map(|count| entry.tally[count])).collect())
}

#[test]
fn floats_that_come_up_again_give_what_they_gave_before() {
    // Columns and rows recur. Any lane whose floats are wrong reads outside `table`.
    let source = "buffer int table[4096];
         __global__ void k(const int* table) {
           int column = (blockIdx.x * 96 + threadIdx.x) % 80, row = blockIdx.x % 7;
           float x = (column + 0.5f) * 2.0f;
           if (column & 1) x = x * row + 0.25f;
           int read = table[(int)x == (2 * column + 1) * (column & 1 ? row : 1) ? (int)x : -1];
         }
         k<<<200, 96>>>(table);";
    assert_eq!(simulate(source, super::values::MOST_SHAPES), simulate(source, 0));
}

#[test]
fn a_coalesced_load_is_sent_again_only_where_it_is_alike() {
    let loads = [
        "a[i]",
        "a[i + blockIdx.x % 3]",
        "(blockIdx.x % 5 ? a : b)[i]",
        "a[i ^ blockIdx.x % 2]",
        "i % 200 < 170 ? a[i] : 0",
    ];
    for (element, load) in
        ["float", "double", "float4"].into_iter().flat_map(|element| loads.map(|load| (element, load)))
    {
        let load = if element == "float4" { load.replace(": 0", ": b[0]") } else { load.into() };
        let source = format!(
            "buffer {element} a[40000]; buffer {element} b[40000];
             __global__ void k(const {element}* a, const {element}* b) {{
               int i = (blockIdx.x * 96 + threadIdx.x) % 32000;
               {element} v = {load};
             }}
             k<<<900, 96>>>(a, b);"
        );
        assert_eq!(simulate(&source, super::values::MOST_SHAPES), simulate(&source, 0), "{source}");
    }
}

#[test]
fn a_coalesced_load_is_stopped_at_either_end_of_its_buffer() {
    for (length, index) in [(32_000, "i"), (32_031, "i"), (32_000, "31968 - 32 * blockIdx.x + threadIdx.x")] {
        let run = |blocks: u32| {
            let source = format!(
                "buffer float a[{length}];
                 __global__ void k(const float* a) {{ int i = blockIdx.x * 32 + threadIdx.x; float v = a[(int)({index})]; }}
                 k<<<{blocks}, 32>>>(a);"
            );
            crate::simulate(&source, &Options::default()).map(|report| report.total.counters.l1_load_sectors).ok()
        };
        assert_eq!((run(1000), run(1001)), (Some(4000.0), None), "{index} of {length}");
    }
}

fn term() -> impl Strategy<Value = Term> + Clone {
    let numbers = select(&[0, 1, 2, 5, 8, 31, 32, 96, 1024, -1, -7, i32::MAX][..]);
    let leaf = prop_oneof![numbers.prop_map(Term::Number), (0..VARIABLES).prop_map(Term::Variable)];
    let operators = select(&["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "<", "==", "min"][..]);
    leaf.prop_recursive(3, 8, 2, move |inner| {
        prop_oneof![
            6 => (operators.clone(), [inner.clone(), inner.clone()]).prop_map(|(op, sides)| Term::Binary(op, Box::new(sides))),
            1 => inner.prop_map(|index| Term::Load(Box::new(index))),
        ]
    })
}

fn statements() -> impl Strategy<Value = Vec<Statement>> {
    let simple = prop_oneof![
        5 => (0..VARIABLES, term()).prop_map(|(number, value)| Statement::Assign(number, value)),
        1 => term().prop_map(Statement::Break),
        1 => term().prop_map(Statement::Continue),
    ];
    let any = simple.prop_recursive(3, 16, 3, |inner| {
        let body = prop::collection::vec(inner, 0..4);
        prop_oneof![
            (term(), body.clone(), body.clone())
                .prop_map(|(test, then, otherwise)| Statement::If(test, then, otherwise)),
            (term(), body).prop_map(|(trips, body)| Statement::For(trips, body)),
        ]
    });
    prop::collection::vec(any, 1..6)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn warps_compute_what_their_threads_would_and_shapes_change_no_figure(body in statements()) {
        let source = pattern(&body);
        prop_assert_eq!(simulate(&source, super::values::MOST_SHAPES), simulate(&source, 0), "{}", source);
    }
}
