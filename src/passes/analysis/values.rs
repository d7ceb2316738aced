//! Symbolic values: sums of terms, numbered so that equal values compare equal however they were spelt.
//!
//! As in a compiler, index arithmetic is taken not to overflow.

use crate::ir::BinaryOp::{self, *};
use crate::ir::{Builtin, Float, FloatOp, Int, UnaryOp};
use rustc_hash::FxHashMap;

/// A longer sum becomes one term.
const MOST_TERMS: usize = 16;
/// The most terms that one substitution visits.
const FUEL: u32 = 200;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

/// `base + offset`, where the default term is 0.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Value {
    pub base: Term,
    pub offset: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operation {
    Builtin(Builtin, u8),
    Binary(BinaryOp, Int),
    Unary(UnaryOp, Int),
    Float(FloatOp, Float),
    Select,
    /// Of two terms, in any width.
    Product,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Form {
    Unknown,
    Operation(Operation, [Value; 3]),
    /// Terms in order, with their factors.
    Sum(Vec<(Term, i64)>),
}

pub struct Values {
    /// Each term's form, and the newest unknown in it.
    terms: Vec<(Form, Term)>,
    numbers: FxHashMap<Form, Term>,
}

impl Value {
    pub fn of(constant: i64) -> Self {
        Self { base: Term::default(), offset: constant }
    }

    pub fn constant(self) -> Option<i64> {
        (self.base == Term::default()).then_some(self.offset)
    }

    pub fn plus(self, constant: i64) -> Self {
        Self { offset: self.offset.wrapping_add(constant), ..self }
    }
}

impl From<Term> for Value {
    fn from(base: Term) -> Self {
        Self { base, offset: 0 }
    }
}

impl Values {
    pub fn new() -> Self {
        let zero = Form::Sum(Vec::new());
        Self { terms: vec![(zero.clone(), Term(0))], numbers: FxHashMap::from_iter([(zero, Term(0))]) }
    }

    /// The number that the next term will get.
    pub fn now(&self) -> Term {
        Term(self.terms.len() as u32)
    }

    /// Whether all that the value depends on was there before that time.
    pub fn predates(&self, value: Value, time: Term) -> bool {
        self.terms[value.base.0 as usize].1 < time
    }

    pub fn unknown(&mut self) -> Value {
        let term = self.now();
        self.terms.push((Form::Unknown, term));
        term.into()
    }

    fn number(&mut self, form: Form) -> Term {
        if let Some(&term) = self.numbers.get(&form) {
            return term;
        }
        let newest_in = |term: Term| self.terms[term.0 as usize].1;
        let newest = match &form {
            Form::Operation(_, operands) => operands.iter().map(|operand| newest_in(operand.base)).max(),
            Form::Sum(terms) => terms.iter().map(|&(term, _)| newest_in(term)).max(),
            Form::Unknown => None,
        };
        let term = self.now();
        self.terms.push((form.clone(), newest.unwrap_or_default()));
        self.numbers.insert(form, term);
        term
    }

    fn terms_of(&self, base: Term) -> Vec<(Term, i64)> {
        if let Form::Sum(terms) = &self.terms[base.0 as usize].0 { terms.clone() } else { vec![(base, 1)] }
    }

    /// The terms of `a + factor * b`.
    fn merged(&self, a: Term, b: Term, factor: i64) -> Vec<(Term, i64)> {
        let mut terms = self.terms_of(a);
        for (term, times) in self.terms_of(b) {
            match terms.binary_search_by_key(&term, |entry| entry.0) {
                Ok(at) => terms[at].1 = terms[at].1.wrapping_add(times.wrapping_mul(factor)),
                Err(at) => terms.insert(at, (term, times.wrapping_mul(factor))),
            }
        }
        terms.retain(|entry| entry.1 != 0);
        terms
    }

    /// `a + factor * b`.
    pub fn add(&mut self, a: Value, b: Value, factor: i64) -> Value {
        let offset = a.offset.wrapping_add(b.offset.wrapping_mul(factor));
        if b.constant().is_some() {
            return Value { offset, ..a };
        }
        let terms = self.merged(a.base, b.base, factor);
        let form = match terms[..] {
            [(base, 1)] => return Value { base, offset },
            _ if terms.len() <= MOST_TERMS => Form::Sum(terms),
            _ => Form::Operation(Operation::Binary(Add, Int::I64), [a.base.into(), b.base.into(), Value::of(factor)]),
        };
        Value { base: self.number(form), offset }
    }

    fn multiply(&mut self, a: Value, b: Value) -> Value {
        let scaled = self.add(Value::default(), a, b.offset);
        let mut product = self.add(scaled, b.base.into(), a.offset);
        let (mut left, mut right) = (self.terms_of(a.base), self.terms_of(b.base));
        if left.len() * right.len() > MOST_TERMS / 2 {
            (left, right) = (vec![(a.base, 1)], vec![(b.base, 1)]);
        }
        for (x, x_times) in left {
            for &(y, y_times) in &right {
                let term = self
                    .number(Form::Operation(Operation::Product, [x.min(y).into(), x.max(y).into(), Value::default()]));
                product = self.add(product, term.into(), x_times.wrapping_mul(y_times));
            }
        }
        product
    }

    /// The largest power of two that is sure to divide the difference of two terms.
    pub fn common_step(&self, a: Term, b: Term) -> u64 {
        if a == b {
            return 1 << 62;
        }
        let alone = [[(a, 1)], [(b, 1)]];
        let [a, b] = alone.each_ref().map(|alone| match &self.terms[alone[0].0.0 as usize].0 {
            Form::Sum(terms) => &terms[..],
            _ => &alone[..],
        });
        let factor =
            |terms: &[(Term, i64)], term| terms.iter().find(|entry| entry.0 == term).map_or(0, |entry| entry.1);
        let differences = a.iter().chain(b).map(|&(term, _)| factor(a, term).wrapping_sub(factor(b, term)));
        1 << differences.map(i64::trailing_zeros).fold(62, u32::min)
    }

    pub fn apply(&mut self, operation: Operation, operands: [Value; 3]) -> Value {
        let [a, b, c] = operands;
        let simpler = match (operation, operands.map(Value::constant)) {
            (Operation::Binary(op, int), [Some(a), Some(b), _]) => {
                op.apply(int, int.wrap(a), int.wrap(b)).map(Value::of)
            }
            (Operation::Binary(op, int), _) => self.arithmetic(op, int, a, b),
            (Operation::Unary(op, int), [Some(a), ..]) => Some(Value::of(op.apply(int, a))),
            (Operation::Unary(UnaryOp::Cast, int), _) if int.bits >= 32 => Some(a),
            (Operation::Float(op, format), [Some(a), Some(b), Some(c)]) => Some(Value::of(op.apply(format, [a, b, c]))),
            (Operation::Select, [Some(0), ..]) => Some(c),
            (Operation::Select, [condition, ..]) if condition.is_some() || b == c => Some(b),
            (Operation::Product, _) => Some(self.multiply(a, b)),
            _ => None,
        };
        simpler.unwrap_or_else(|| self.number(Form::Operation(operation, operands)).into())
    }

    fn arithmetic(&mut self, op: BinaryOp, int: Int, a: Value, b: Value) -> Option<Value> {
        // An unsigned 0xffffffff that is added stands for -1.
        let signed = |value: Value| Value { offset: Int { signed: true, ..int }.wrap(value.offset), ..value };
        let result = match (op, b.constant()) {
            (Eq | Ne, Some(0)) => return self.truth(a, op == Ne),
            _ if int.bits < 32 => return None,
            (Add, _) => signed(self.add(a, b, 1)),
            (Sub, _) => signed(self.add(a, b, -1)),
            (Mul, _) => signed(self.multiply(signed(a), signed(b))),
            (Shl, Some(by @ 0..31)) => signed(self.add(Value::default(), a, 1 << by)),
            _ => return None,
        };
        // Terms that cancel are sure to do so only in their low 32 bits, and a constant must be exact.
        result.constant().map_or(Some(result), |constant| (int.bits == 32).then(|| Value::of(int.wrap(constant))))
    }

    /// A comparison that holds if this one does, or if it does not.
    fn truth(&mut self, value: Value, holds: bool) -> Option<Value> {
        let (op, int, a, b) = self.comparison(value)?;
        let (op, a, b) = match op {
            _ if holds => return Some(value),
            Eq => (Ne, a, b),
            Ne => (Eq, a, b),
            Lt => (Le, b, a),
            _ => (Lt, b, a),
        };
        Some(self.number(Form::Operation(Operation::Binary(op, int), [a, b, Value::default()])).into())
    }

    pub fn comparison(&self, value: Value) -> Option<(BinaryOp, Int, Value, Value)> {
        match self.terms[value.base.0 as usize].0 {
            Form::Operation(Operation::Binary(op @ (Eq | Ne | Lt | Le), int), [a, b, _]) if value.offset == 0 => {
                Some((op, int, a, b))
            }
            _ => None,
        }
    }

    /// The conditions of the choices that must have taken their first value, for this one to be true or false.
    pub fn implied_by(&mut self, mut value: Value, mut holds: bool, most: usize) -> Vec<Value> {
        let mut implied = Vec::new();
        for _ in 0..2 * most {
            match self.terms[value.base.0 as usize].0 {
                _ if value.offset != 0 => break,
                Form::Operation(Operation::Binary(op @ (Eq | Ne), _), [inner, zero, _]) if zero == Value::of(0) => {
                    (value, holds) = (inner, holds == (op == Ne));
                }
                Form::Operation(Operation::Select, [choice, _, second]) => {
                    let is_false = second == choice || second == Value::of(0);
                    let is_true =
                        self.apply(Operation::Binary(Eq, Int::I32), [second, Value::of(0), Value::of(0)]) == choice;
                    if !(if holds { is_false } else { is_true }) {
                        break;
                    }
                    implied.push(choice);
                    (value, holds) = (choice, true);
                }
                _ => break,
            }
        }
        implied
    }

    /// Replaces the unknowns that are no older than `since`. It fails if `replacement` has nothing for one of them.
    pub fn substitute(
        &mut self,
        value: Value,
        since: Term,
        replacement: &dyn Fn(Term) -> Option<Value>,
    ) -> Option<Value> {
        self.rebuild(value, since, replacement, &mut { FUEL })
    }

    fn rebuild(
        &mut self,
        value: Value,
        since: Term,
        replacement: &dyn Fn(Term) -> Option<Value>,
        fuel: &mut u32,
    ) -> Option<Value> {
        if self.predates(value, since) {
            return Some(value);
        }
        *fuel = fuel.checked_sub(1)?;
        let base = match self.terms[value.base.0 as usize].0.clone() {
            Form::Unknown => replacement(value.base)?,
            Form::Operation(operation, operands) => {
                let [a, b, c] = operands.map(|operand| self.rebuild(operand, since, replacement, fuel));
                match operation {
                    Operation::Binary(Add, Int::I64) if c? != Value::default() => self.add(a?, b?, c?.offset),
                    _ => self.apply(operation, [a?, b?, c?]),
                }
            }
            Form::Sum(terms) => terms.into_iter().try_fold(Value::default(), |sum, (term, times)| {
                let term = self.rebuild(term.into(), since, replacement, fuel)?;
                Some(self.add(sum, term, times))
            })?,
        };
        Some(base.plus(value.offset))
    }
}
