//! Replaces a short loop by a copy of its body for each trip, so that the other passes see its indices as constants.
//!
//! Unrolling that only changes time needs no copies: see `loops`.

use super::analysis::{Effect, Repetition, Survey, Usage};
use super::copy::duplicate;
use super::size::size;
use super::tree::{Node, Unit, each, replace_each};
use crate::collect::Collect;
use crate::ir::{Space, Stmt, Unroll};
use rustc_hash::{FxHashMap, FxHashSet};

/// The operations to which nvcc lets a loop grow by itself, and with a pragma or to keep an array in registers.
const PLAIN_SIZE: u64 = 600;
const URGED_SIZE: u64 = 20_000;
/// A longer loop is copied only for a reason that can be seen beforehand.
const FEW_TRIPS: u64 = 16;
const MOST_TRIPS: u64 = 256;

/// Returns whether there was such a loop.
pub fn unroll_short_loops(unit: &mut Unit, body: &mut Vec<Node>) -> bool {
    if !body.iter().any(|node| node.any(&Node::is_loop)) {
        return false;
    }
    let (mut survey, usage, mut changed) = (Survey::of(unit, body), Usage::of(unit, body), false);
    let all_loads = loads_by_origin(body);
    replace_each(body, &mut |mut node, out| {
        if let Stmt::Loop { label, .. } = node.stmt
            && let Some((position, passes)) = plan(unit, &mut survey, &all_loads, &node)
        {
            let mut trip = node.bodies.remove(0);
            trip.remove(position);
            let mut copies = (0..passes).flat_map(|_| duplicate(unit, &usage, &trip)).collect_vec();
            copies.extend(trip.drain(..position));
            // One statement takes the loop's place, so the position of an outer loop's test stays.
            (node, changed) = (Node::block(label, copies), true);
        }
        out.push(node);
    });
    changed
}

/// The position of the loop's test, and how often it is passed.
fn plan(unit: &mut Unit, survey: &mut Survey, all_loads: &FxHashMap<u64, usize>, node: &Node) -> Option<(usize, u64)> {
    let (Stmt::Loop { unroll, .. }, body) = (&node.stmt, &node.bodies[0]) else { return None };
    let repetition = node.notes.repetition.as_ref()?;
    let test = repetition.test?;
    let passes = test.passes.filter(|&passes| passes <= MOST_TRIPS)?;
    let is_urged = match *unroll {
        Unroll::By(factor) if factor < passes => return None,
        pragma => matches!(pragma, Unroll::By(_)),
    };
    let (mut indexes_array, mut has_accesses, mut has_loops) = (false, false, false);
    each(body, &mut |inner| {
        has_loops |= inner.is_loop();
        let Some((access, place)) = inner.movable().filter(|_| !indexes_array) else { return };
        has_accesses = true;
        let is_meant_for_registers =
            access.array.is_some_and(|array| unit.kernel.arrays[array].space == Space::Registers);
        indexes_array = place.is_private
            && !survey.values.predates(place.address, repetition.start)
            && (is_meant_for_registers
                || repetition.stride(&mut survey.values, place.address).is_some_and(|it| it.constant().is_some()));
    });
    let is_read_elsewhere = || loads_by_origin(body).iter().any(|(origin, count)| all_loads.get(origin) > Some(count));
    let may_merge = passes <= FEW_TRIPS || is_read_elsewhere() || trips_overlap(survey, repetition, body);
    let is_wanted = indexes_array || has_accesses && !has_loops && may_merge;
    let grown = size(body) * passes;
    let fits = grown <= if is_urged || indexes_array { URGED_SIZE } else { PLAIN_SIZE };
    (is_wanted && fits && unit.make_room(grown)).then_some((test.position, passes))
}

/// How many global loads there are from each set of pointers.
fn loads_by_origin(body: &[Node]) -> FxHashMap<u64, usize> {
    let mut counts = FxHashMap::default();
    each(body, &mut |node| {
        if let Some((_, place)) = node.movable().filter(|(access, _)| node.is_load() && access.array.is_none()) {
            *counts.entry(place.may_come_from).or_default() += 1;
        }
    });
    counts
}

/// Whether a trip loads what one of the few before it has loaded or stored.
pub fn trips_overlap(survey: &mut Survey, repetition: &Repetition, body: &[Node]) -> bool {
    let (mut reached, mut loads) = (FxHashSet::default(), Vec::new());
    for node in body.iter().filter(|node| node.movable().is_some()) {
        let (Effect::Read(place) | Effect::Write(place)) = node.notes.effect else { continue };
        reached.insert(place.address);
        loads.extend(node.is_load().then_some(place.address));
    }
    loads.into_iter().any(|address| {
        let stride = repetition.stride(&mut survey.values, address).filter(|stride| stride.constant() != Some(0));
        stride.is_some_and(|stride| (1..4).any(|trips| reached.contains(&survey.values.add(address, stride, trips))))
    })
}
