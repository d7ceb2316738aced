//! Moves a load into the branch that alone uses its value, or below an early exit.
//!
//! A branch that only computes is left alone: nvcc turns most of those into a choice between two values.

use super::Change;
use super::analysis::{Effect, REACH, Survey, Usage};
use super::tree::{Node, Unit, each};
use crate::ir::{Stmt, Var};
use crate::sort::sort_by_key;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::iter::from_fn;

pub fn sink_loads(unit: &mut Unit, body: &mut Vec<Node>) {
    let (survey, usage) = (Survey::of(unit, body), Usage::of(unit, body));
    sink_in(unit, &survey, &usage, body);
}

fn sink_in(unit: &mut Unit, survey: &Survey, usage: &Usage, list: &mut Vec<Node>) {
    if list.iter().any(|node| !node.bodies.is_empty()) {
        Later::default().sink(unit, survey, usage, list);
        list.iter_mut().flat_map(|node| &mut node.bodies).for_each(|inner| sink_in(unit, survey, usage, inner));
    }
}

/// Before the list's statement of this number, or at the start of one of its arms.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Spot {
    position: usize,
    arm: Option<usize>,
}

impl Spot {
    /// The latest spot that comes before both.
    fn before_both(self, other: Self) -> Self {
        if self == other { self } else { Self { position: self.position.min(other.position), arm: None } }
    }
}

/// What the statements after the current one do. The list is walked from its end.
#[derive(Default)]
struct Later {
    /// How often each variable is read, and the spot that comes before all those reads.
    reads: FxHashMap<Var, (u32, Spot)>,
    first_writes: FxHashMap<Var, usize>,
    /// By position, the nearest last: their writes to memory, and those that may leave the list.
    effects: Vec<(usize, Effect)>,
    exits: Vec<usize>,
}

impl Later {
    #[inline(never)]
    fn sink(mut self, unit: &mut Unit, survey: &Survey, usage: &Usage, list: &mut Vec<Node>) {
        let (mut sunk, mut kept) = (Vec::new(), Vec::new());
        for (position, node) in std::mem::take(list).into_iter().enumerate().rev() {
            let Some(spot) = self.destination(survey, usage, &node) else {
                self.pass(position, &node);
                kept.push((position, node));
                continue;
            };
            node.stmt.accesses().into_iter().for_each(|access| unit.record(access, Change::Sunk));
            node.each_read(&mut |var| self.read(var, spot));
            sunk.push((spot, node));
        }
        sort_by_key(&mut sunk, |(spot, _)| Reverse(*spot));
        let mut take_up_to = |last: Spot| sunk.pop_if(|(spot, _)| *spot <= last).map(|(_, node)| node);
        for (position, mut node) in kept.into_iter().rev() {
            list.extend(from_fn(|| take_up_to(Spot { position, arm: None })));
            for (arm, body) in node.bodies.iter_mut().enumerate() {
                body.splice(..0, from_fn(|| take_up_to(Spot { position, arm: Some(arm) })));
            }
            list.push(node);
        }
    }

    fn read(&mut self, var: Var, spot: Spot) {
        let (count, first) = self.reads.entry(var).or_insert((0, spot));
        (*count, *first) = (*count + 1, first.before_both(spot));
    }

    fn pass(&mut self, position: usize, node: &Node) {
        node.each_read(&mut |var| self.read(var, Spot { position, arm: None }));
        for (arm, body) in node.bodies.iter().enumerate() {
            let has_effect = |node: &Node| !matches!(node.notes.effect, Effect::None);
            let takes_loads = matches!(node.stmt, Stmt::If { .. }) && body.iter().any(|node| node.any(&has_effect));
            let spot = Spot { position, arm: takes_loads.then_some(arm) };
            each(body, &mut |inner| inner.each_read(&mut |var| self.read(var, spot)));
        }
        node.each(&mut |inner| {
            self.first_writes.extend(inner.stmt.results().into_iter().map(|&var| (var, position)));
            self.effects.extend(inner.notes.effect.is_write().then_some((position, inner.notes.effect)));
        });
        self.exits.extend((node.exits() > 0).then_some(position));
    }

    fn destination(&self, survey: &Survey, usage: &Usage, node: &Node) -> Option<Spot> {
        let place = if node.is_assignment() { None } else { Some(node.movable().filter(|_| node.is_load())?.1) };
        let needed_at = |&var: &Var| {
            let (count, spot) = *self.reads.get(&var)?;
            (usage.is_temporary(var) && count == usage.reads(var)).then_some(spot)
        };
        let spots = node.stmt.results().into_iter().map(needed_at).collect::<Option<Vec<_>>>()?;
        let mut spot = spots.into_iter().reduce(Spot::before_both)?;
        if spot.arm.is_none() {
            let last_exit = self.exits.partition_point(|&exit| exit >= spot.position);
            spot.position = self.exits.get(last_exit)? + 1;
        }

        let mut operands_last = true;
        node.each_read(&mut |var| {
            operands_last &= self.first_writes.get(&var).is_none_or(|&write| write >= spot.position)
        });
        let mut passed = self.effects.iter().rev().take_while(|(position, _)| *position < spot.position).enumerate();
        let is_intact = place.is_none_or(|place| {
            passed.all(|(count, (_, effect))| count < REACH && !survey.may_change(effect, &survey.anywhere(place)))
        });
        (operands_last && is_intact).then_some(spot)
    }
}
