//! How a loop's values change from trip to trip, and when it ends. How it was spelt makes no difference.

use super::values::{Term, Value, Values};
use crate::collect::Collect;
use crate::ir::{BinaryOp, Label, Var};
use crate::passes::tree::Node;

/// How long a counter such as `d /= 2` is followed.
const IRREGULAR_TRIPS: u64 = 64;
/// And how many such counters are.
const IRREGULAR_COUNTERS: usize = 16;

/// A variable that a loop assigns, other than a temporary: its value before the loop, at the start of a trip, and at that trip's end.
#[derive(Clone, Copy)]
pub struct Carried {
    pub var: Var,
    pub first: Value,
    pub now: Term,
    pub next: Value,
}

#[derive(Clone)]
pub struct Repetition {
    /// Values that predate this are the same on every trip.
    pub start: Term,
    /// In the order of their terms.
    pub carried: Vec<Carried>,
    pub test: Option<Test>,
}

/// The statement of the loop's body that ends it by a counter.
#[derive(Clone, Copy)]
pub struct Test {
    pub position: usize,
    /// What a trip adds to the right side of its comparison, less the left, if that is always the same.
    pub step: Option<Value>,
    /// How many times the loop goes on past it, if that is a constant.
    pub passes: Option<u64>,
}

impl Repetition {
    /// The test jumps to the label, if one is given.
    #[inline(never)]
    pub(super) fn new(
        values: &mut Values,
        start: Term,
        carried: Vec<Carried>,
        label: Option<Label>,
        body: &[Node],
    ) -> Self {
        let mut repetition = Self { start, carried, test: None };
        let mut tests = body
            .iter()
            .enumerate()
            .filter(|(_, node)| node.as_exit_if().is_some_and(|exit| label.is_none_or(|label| exit.1 == label)));
        repetition.test = tests.find_map(|(position, node)| {
            let ends = node.notes.condition?;
            let step = repetition.closing_step(values, ends);
            let passes =
                step.and_then(|step| repetition.solve(values, ends, step)).or_else(|| repetition.follow(values, ends));
            (step.is_some() || passes.is_some()).then_some(Test { position, step, passes })
        });
        repetition
    }

    fn at(&self, values: &mut Values, value: Value, time: fn(&Carried) -> Value) -> Option<Value> {
        let find = |term| self.carried.binary_search_by_key(&term, |carried| carried.now).ok();
        values.substitute(value, self.start, &|term| find(term).map(|at| time(&self.carried[at])))
    }

    /// A value as it is on the first trip.
    pub fn at_first(&self, values: &mut Values, value: Value) -> Option<Value> {
        self.at(values, value, |carried| carried.first)
    }

    /// What each trip adds to a value, if that is always the same.
    pub fn stride(&self, values: &mut Values, value: Value) -> Option<Value> {
        let next = self.at(values, value, |carried| carried.next)?;
        Some(values.add(next, value, -1)).filter(|&stride| values.predates(stride, self.start))
    }

    fn closing_step(&self, values: &mut Values, ends: Value) -> Option<Value> {
        let (_, _, left, right) = values.comparison(ends)?;
        let (left, right) = (self.stride(values, left)?, self.stride(values, right)?);
        Some(values.add(right, left, -1)).filter(|&step| step != Value::default())
    }

    fn solve(&self, values: &mut Values, ends: Value, step: Value) -> Option<u64> {
        let (op, int, left, right) = values.comparison(ends)?;
        let firsts = [self.at_first(values, left)?, self.at_first(values, right)?];
        let (gap, step) = (values.add(firsts[1], firsts[0], -1).constant()?, step.constant()?);
        let passes = match op {
            BinaryOp::Eq if gap.checked_rem(step)? == 0 => u64::try_from((gap / step).checked_neg()?).ok()?,
            BinaryOp::Le if step > 0 => gap.min(0).unsigned_abs().div_ceil(step as u64),
            BinaryOp::Lt if step > 0 => gap.checked_sub(1)?.min(0).unsigned_abs().div_ceil(step as u64),
            _ => return None,
        };
        let [Some(left_first), Some(right_first)] = firsts.map(Value::constant) else {
            // An unsigned counter may wrap round.
            return (int.signed || op == BinaryOp::Eq).then_some(passes);
        };
        let strides = [self.stride(values, left)?.constant()?, self.stride(values, right)?.constant()?];
        let stays_in_range = |first: i64, stride: i64| {
            let last = i64::try_from(passes).ok()?.checked_mul(stride)?.checked_add(first)?;
            [first, last].iter().all(|&value| int.wrap(value) == value && (int.signed || value >= 0)).then_some(passes)
        };
        stays_in_range(left_first, strides[0]).and(stays_in_range(right_first, strides[1]))
    }

    /// Runs the counters that start as constants.
    fn follow(&self, values: &mut Values, ends: Value) -> Option<u64> {
        let constants = self.carried.iter().filter(|carried| carried.first.constant().is_some());
        let mut state = constants.take(IRREGULAR_COUNTERS).map(|carried| (carried, carried.first)).collect_vec();
        for passes in 0..=IRREGULAR_TRIPS {
            let current = |term| state.iter().find(|(carried, _)| carried.now == term).map(|(_, value)| *value);
            if values.substitute(ends, self.start, &current)?.constant()? != 0 {
                return Some(passes);
            }
            // Sums are held without their type, so they are trusted only where no type would wrap.
            let is_plain = |value: &Value| value.constant().is_some_and(|value| (0..=i32::MAX.into()).contains(&value));
            let mut advance =
                |carried: &Carried| values.substitute(carried.next, self.start, &current).filter(is_plain);
            state = state.iter().filter_map(|&(carried, _)| Some((carried, advance(carried)?))).collect_vec();
        }
        None
    }
}
