//! What is worked out from a program before it runs: above all, what nvcc and ptxas would make of its accesses.
//!
//! Each pass is a file. A pass leaves every value as it was, as far as the language promises one, and takes time in
//! proportion to the kernel's statements times their nesting.

mod analysis;
mod arrays;
mod branches;
mod copy;
mod dead;
mod hoist;
mod loops;
mod overwritten;
pub(crate) mod own_hints;
pub(crate) mod points_to;
mod propagate;
mod read_only;
mod registers;
mod remainder;
mod reuse;
mod sink;
mod size;
pub(crate) mod slice;
#[cfg(test)]
mod tests;
mod tree;
mod unroll;
mod unused;
mod widen;

use crate::diagnostic::Span;
use crate::ir::{Accesses, Dialect, Kernel, Program, Step};
use crate::sort::sort;
use tree::{Node, Unit};
use widen::Widener;

/// The operations that unrolling may add to a program.
const ROOM: u64 = 150_000;
/// One pass can make work for another. This bounds the depth of loops and pointers that are seen through.
const ROUNDS: usize = 8;
/// A large kernel gets fewer rounds: as many as visit about this many statements.
const ROUND_STATEMENTS: usize = 40_000;

/// What became of a global access in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// Another access, or another trip of this one, does its work.
    Merged,
    /// A load takes its value from an earlier store.
    Forwarded,
    /// A load is made once, before its loop.
    Hoisted,
    /// A store is made once, after its loop.
    KeptInRegister,
    /// It also does the work of its neighbours.
    Widened,
    /// A load leaves out the fields that are not used.
    Narrowed,
    /// Nothing needs it, or some of the instructions that it would take.
    Dropped,
    /// A load is made only where its value is used.
    Sunk,
}

pub(crate) type Rewrites = Vec<(Span, Change)>;

/// Compiles each kernel as its launches' settings ask. One that is launched in both ways becomes two.
pub(crate) fn compile(program: &mut Program) -> Rewrites {
    let mut versions = vec![Vec::<(Accesses, usize, usize)>::new(); program.kernels.len()];
    for step in &mut program.steps {
        let Step::Launch(launch) = step else { continue };
        let (known, accesses) = (&mut versions[launch.kernel], launch.settings.accesses);
        if let Some(&(_, kernel, _)) = known.iter().find(|version| version.0 == accesses) {
            launch.kernel = kernel;
            continue;
        }
        if !known.is_empty() {
            program.kernels.push(program.kernels[launch.kernel].clone());
            launch.kernel = program.kernels.len() - 1;
        }
        known.push((accesses, launch.kernel, launch.arguments.len()));
    }

    let (mut rewrites, mut room) = (Rewrites::new(), ROOM);
    for (accesses, kernel, parameters) in versions.into_iter().flatten() {
        let kernel = &mut program.kernels[kernel];
        let pipeline = pipeline(kernel, accesses);
        let (mut unit, mut body) = Unit::open(kernel, parameters, &mut room, &mut rewrites);
        pipeline(&mut unit, &mut body);
        unit.close(body);
    }
    sort(&mut rewrites);
    rewrites.dedup();
    rewrites
}

type Pass = fn(&mut Unit, &mut Vec<Node>);

fn pipeline(kernel: &Kernel, accesses: Accesses) -> Pass {
    match (kernel.dialect, accesses) {
        (Dialect::Cuda, Accesses::Compiled) if kernel.optimised => as_ptxas,
        (Dialect::Cuda, Accesses::Compiled) => as_nvcc,
        _ => as_written,
    }
}

fn as_written(unit: &mut Unit, body: &mut Vec<Node>) {
    loops::split_tests(body);
    loops::count_loops(unit, body);
}

fn as_nvcc(unit: &mut Unit, body: &mut Vec<Node>) {
    unused::fix_unused_loads(unit, body);
    loops::split_tests(body);
    propagate::propagate_constants(unit, body);
    for _ in 0..rounds(body) {
        if !(unroll::unroll_short_loops(unit, body) || arrays::split_arrays(unit, body)) {
            break;
        }
        propagate::propagate_constants(unit, body);
    }
    read_only::choose_read_only_path(unit, body);
    reuse::reuse_values(unit, body);
    branches::join_arms(unit, body);
    if branches::complete_arms(unit, body) {
        reuse::reuse_values(unit, body);
        branches::join_arms(unit, body);
    }
    overwritten::drop_overwritten_stores(unit, body);
    hoist_all(unit, body);
    dead::drop_dead_code(unit, body);
    sink::sink_loads(unit, body);
    remainder::unroll_in_part(unit, body);
    loops::count_loops(unit, body);
    reuse::reuse_values(unit, body);
    dead::drop_dead_code(unit, body);
    widen::widen_accesses(unit, body, Widener::Nvcc);
    assemble(unit, body);
}

fn as_ptxas(unit: &mut Unit, body: &mut Vec<Node>) {
    unused::fix_unused_loads(unit, body);
    arrays::split_arrays(unit, body);
    reuse::reuse_values(unit, body);
    hoist_all(unit, body);
    dead::drop_dead_code(unit, body);
    loops::count_loops(unit, body);
    assemble(unit, body);
}

fn rounds(body: &[Node]) -> usize {
    let mut statements = 1;
    tree::each(body, &mut |_| statements += 1);
    (ROUND_STATEMENTS / statements).clamp(2, ROUNDS)
}

fn hoist_all(unit: &mut Unit, body: &mut Vec<Node>) {
    for _ in 0..rounds(body) {
        if !hoist::hoist_invariants(unit, body) {
            break;
        }
        propagate::propagate_constants(unit, body);
        reuse::reuse_values(unit, body);
    }
}

fn assemble(unit: &mut Unit, body: &mut Vec<Node>) {
    widen::widen_accesses(unit, body, Widener::Ptxas);
    arrays::select_from_small_arrays(unit, body);
    unit.kernel.registers = Some(registers::estimate_registers(unit, body));
}
