//! Unrolls an innermost loop in part, as nvcc does: one loop takes several trips at a time, and another the remainder.
//!
//! It is done only where it changes a count: where lanes make different numbers of trips, and so wait for one another
//! between the two loops, or where neighbouring trips' accesses can be merged.

use super::analysis::{Carried, Effect, Repetition, Survey, Usage};
use super::copy::{Preview, duplicate};
use super::loops::Counter;
use super::size::size;
use super::tree::{Node, Unit, each_mut, replace_each};
use super::unroll::trips_overlap;
use crate::collect::Collect;
use crate::diagnostic::Span;
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Expr, Int, Label, Stmt, Unroll, fold};

/// The trips that nvcc takes at a time, with the largest body for each. More than 4 must leave no remainder.
const FACTORS: [(u64, u64); 4] = [(16, 12), (8, 24), (4, 46), (2, 76)];

pub fn unroll_in_part(unit: &mut Unit, body: &mut Vec<Node>) {
    if !body.iter().any(|node| node.any(&Node::is_loop)) {
        return;
    }
    let (mut survey, usage) = (Survey::of(unit, body), Usage::of(unit, body));
    replace_each(body, &mut |node, out| match Plan::new(unit, &mut survey, &node) {
        Some(plan) => plan.carry_out(unit, &usage, node, out),
        None => out.push(node),
    });
}

struct Plan {
    factor: u64,
    /// The position of the loop's test.
    test: usize,
    counter: Option<Counter>,
    /// Works out how often the test is passed.
    preview: Vec<Node>,
    passes: Expr,
    int: Int,
    remainder_first: bool,
    span: Span,
}

impl Plan {
    fn new(unit: &mut Unit, survey: &mut Survey, node: &Node) -> Option<Self> {
        let Stmt::Loop { unroll, span, .. } = node.stmt else { return None };
        let (repetition, body) = (node.notes.repetition.as_ref()?, &node.bodies[0]);
        let test = repetition.test?;
        let has = |test: &dyn Fn(&Node) -> bool| body.iter().any(|node| node.any(test));
        if has(&Node::is_loop) || body.iter().map(Node::exits).sum::<usize>() > 1 {
            return None;
        }
        let (condition, _) = body[test.position].as_exit_if()?;
        let diverges = test.passes.is_none()
            && survey.facts.about(condition).varies
            && has(&|node| !node.stmt.accesses().is_empty());
        let meets_others = |node: &Node| {
            matches!(node.notes.effect, Effect::Barrier) || matches!(node.stmt, Stmt::Shuffle { .. } | Stmt::Ballot(..))
        };
        if diverges && has(&meets_others)
            || !(diverges || trips_overlap(survey, repetition, body) || walks_array(survey, repetition, body))
        {
            return None;
        }

        let factor = match (unroll, test.passes) {
            (Unroll::By(factor), _) if factor != Unroll::WHOLE => factor,
            (_, passes) => {
                let divides = |factor: u64| factor <= 4 || passes.is_some_and(|passes| passes % factor == 0);
                FACTORS.into_iter().find(|&(factor, largest)| divides(factor) && size(body) <= largest)?.0
            }
        };
        let counter = Counter::of(repetition, body);
        let mut plan = Self {
            factor,
            test: test.position,
            counter,
            preview: Vec::new(),
            passes: Expr::Const(0),
            int: Int::U64,
            remainder_first: false,
            span,
        };
        match test.passes {
            Some(passes) => plan.passes = Expr::Const(passes.try_into().ok()?),
            None => plan.count_at_run_time(unit, survey, repetition, body)?,
        }
        (factor > 1 && unit.make_room(factor.saturating_mul(size(body)))).then_some(plan)
    }

    fn count_at_run_time(
        &mut self,
        unit: &mut Unit,
        survey: &Survey,
        repetition: &Repetition,
        body: &[Node],
    ) -> Option<()> {
        let mut preview = Preview::default();
        for node in &body[..self.test] {
            node.is_assignment().then(|| preview.pass(unit, node, &mut self.preview))?;
        }
        let (condition, _) = body[self.test].as_exit_if()?;
        let ends = preview.value(condition)?;
        let Expr::Binary(op @ (Eq | Lt | Le), int, sides, _) = &ends else { return None };
        self.int = Int { signed: false, ..*int };
        let is_pointer = |counter: &Counter| {
            counter.int.bits == 64 && survey.facts.about(&Expr::Var(counter.var)).must_come_from != 0
        };
        let cannot_wrap =
            self.counter.as_ref().filter(|counter| counter.int.signed && int.signed && !is_pointer(counter));
        let step = match repetition.test?.step?.constant() {
            Some(step @ 1) => Expr::Const(step),
            Some(step @ 2..) if cannot_wrap.is_some() && *op != Eq => Expr::Const(step),
            Some(-1) if *op == Eq => Expr::Const(-1),
            // nvcc does not pay for a division in 64 bits.
            None if int.bits < 64 => {
                let counter = cannot_wrap.filter(|counter| {
                    *op != Eq && counter.op == Add && condition.operands()[1] == Expr::Var(counter.var)
                })?;
                fold::binary(Max, counter.int, counter.step.clone(), Expr::Const(1), self.span)
            }
            _ => return None,
        };
        let [left, right] = (**sides).clone().map(|side| fold::cast(side, Some(*int), self.int));
        let passes = match op {
            Eq if step == Expr::Const(-1) => self.apply(Sub, right, left),
            Eq => self.apply(Sub, left, right),
            _ => {
                let furthest = self.apply(Sub, self.apply(Sub, left, right), Expr::Const((*op == Le).into()));
                self.apply(Add, self.apply(Div, furthest, step), Expr::Const(1))
            }
        };
        self.passes = unit.keep(fold::select(ends.clone(), Expr::Const(0), passes), &mut self.preview);
        // nvcc takes the remainder last if the loop carries an integer that starts as a constant.
        let starts_constant = |carried: &Carried| {
            carried.first.constant().is_some() && !survey.facts.about(&Expr::Var(carried.var)).is_float
        };
        self.remainder_first = !repetition.carried.iter().any(starts_constant);
        Some(())
    }

    fn apply(&self, op: BinaryOp, a: Expr, b: Expr) -> Expr {
        fold::binary(op, self.int, a, b, self.span)
    }

    /// The loop that comes second keeps the test, so one that never ends still does not.
    fn carry_out(mut self, unit: &mut Unit, usage: &Usage, mut node: Node, out: &mut Vec<Node>) {
        let mut trip = node.bodies[0].clone();
        let test = trip.remove(self.test);
        let factor = Expr::Const(self.factor as i64);
        let Stmt::Loop { unroll, .. } = &mut node.stmt else { return };
        let many =
            if matches!(*unroll, Unroll::By(factor) if factor != Unroll::WHOLE) { Unroll::By(1) } else { Unroll::Auto };
        out.append(&mut self.preview);
        if self.remainder_first {
            let single = duplicate(unit, usage, &trip);
            self.repeat(unit, self.apply(Rem, self.passes.clone(), factor), Unroll::By(1), single, out);
            *unroll = many;
            node.bodies[0] = self.trips(unit, usage, &trip, Some(test));
        } else {
            let trips = self.trips(unit, usage, &trip, None);
            self.repeat(unit, self.apply(Div, self.passes.clone(), factor), many, trips, out);
            *unroll = Unroll::By(1);
            if self.test == 0 && self.apply(Rem, self.passes.clone(), Expr::Const(self.factor as i64)) == Expr::Const(0)
            {
                return;
            }
        }
        out.push(node);
    }

    /// A loop that runs its body so many times.
    fn repeat(&self, unit: &mut Unit, times: Expr, unroll: Unroll, body: Vec<Node>, out: &mut Vec<Node>) {
        let (left, label, span): (_, Label, _) = (unit.variable(), unit.label(), self.span);
        let test = Node::exit_if(self.apply(Eq, Expr::Var(left), Expr::Const(0)), span, label);
        let step = Node::assign(left, self.apply(Sub, Expr::Var(left), Expr::Const(1)));
        let bodies = vec![[test].into_iter().chain(body).chain([step]).collect_vec()];
        let repeat = Node { bodies, ..Stmt::Loop { label, span, unroll, trips: None, body: Vec::new() }.into() };
        out.extend([Node::assign(left, times), repeat]);
    }

    /// Several trips in a row, of which the first may have the test.
    fn trips(&self, unit: &mut Unit, usage: &Usage, trip: &[Node], mut test: Option<Node>) -> Vec<Node> {
        // A counter that takes all its steps at once is seen to stay aligned.
        let is_last = |counter: &&Counter| counter.position == trip.len() && counter.position > self.test;
        let counter =
            self.counter.as_ref().filter(is_last).and_then(|counter| Some((counter, fold::constant(&counter.step)?)));
        let mut all = Vec::new();
        for number in 0..self.factor as i64 {
            let mut copy = trip.to_vec();
            if let Some((counter, step)) = counter {
                let after = |steps: i64| {
                    fold::binary(
                        counter.op,
                        counter.int,
                        Expr::Var(counter.var),
                        Expr::Const(counter.int.wrap(step.wrapping_mul(steps))),
                        self.span,
                    )
                };
                copy.pop();
                each_mut(&mut copy, &mut |node| node.substitute(&|var| (var == counter.var).then(|| after(number))));
                copy.extend((number + 1 == self.factor as i64).then(|| Node::assign(counter.var, after(number + 1))));
            }
            copy.splice(self.test..self.test, test.take());
            all.extend(duplicate(unit, usage, &copy));
        }
        all
    }
}

/// Whether the trips step through an array in memory by less than a wide access.
fn walks_array(survey: &mut Survey, repetition: &Repetition, body: &[Node]) -> bool {
    body.iter().filter_map(Node::movable).filter(|(access, _)| access.array.is_some()).any(|(_, place)| {
        let stride = repetition.stride(&mut survey.values, place.address).and_then(|stride| stride.constant());
        stride.is_some_and(|stride| stride.unsigned_abs() == u64::from(place.bytes) && place.bytes < 16)
    })
}
