//! Loops, and what a compiler can tell of the arrays that their counters index.

use super::names::Binding;
use super::value::{Operand, Place};
use super::{Lowerer, fold};
use crate::collect::Collect;
use crate::ir::{Expr, Label, Stmt, Unroll, Var};
use crate::lang::types::Type;
use crate::lang::{Fallible, ast};

/// A variable that a loop's step assigns.
struct Counter {
    var: Var,
    first: Option<Expr>,
    next: Expr,
}

impl Lowerer {
    /// One trip, which `continue` ends and `break` leaves for `end`.
    fn trip(&mut self, body: &[ast::Stmt], end: Label) -> Fallible<()> {
        let (next, start) = (self.label(), self.out.len());
        let outer = (self.frame.break_to.replace(end), self.frame.continue_to.replace(next));
        self.block(body)?;
        (self.frame.break_to, self.frame.continue_to) = outer;
        self.close_block(next, start);
        Ok(())
    }

    fn holds(&mut self, condition: Option<&ast::Expr>) -> Fallible<Expr> {
        condition.map_or(Ok(Expr::Const(1)), |condition| self.condition(condition))
    }

    /// Runs a loop while folding.
    #[inline(never)]
    pub(super) fn repeat_now(&mut self, repeat: &ast::Loop) -> Fallible<()> {
        let (end, start, mut skips_test) = (self.label(), self.out.len(), repeat.tests_last);
        let (counts, mut trips) = (self.rehearsal_counts(), 0);
        while std::mem::take(&mut skips_test) || self.holds(repeat.condition.as_ref())? != Expr::Const(0) {
            self.site = self.deepen()?;
            if repeat.is_goto { self.block(&repeat.body) } else { self.trip(&repeat.body, end) }?;
            trips += 1;
            if self.has_left() || self.is_rehearsing() && self.has_rehearsed_enough(trips, counts) {
                break;
            }
            repeat.step.iter().try_for_each(|step| self.discard(step))?;
        }
        self.close_block(end, start);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn repeat(&mut self, repeat: &ast::Loop) -> Fallible<()> {
        let (label, span) = (self.label(), self.site.span);
        // The step comes first, so that the test and the body see its counters as variables.
        let outer = self.start_branch();
        repeat.step.iter().try_for_each(|step| self.discard(step))?;
        let step = std::mem::take(&mut self.out);
        let condition = self.holds(repeat.condition.as_ref())?;
        let exit = vec![self.exit(label)];
        self.branch(
            fold::not(condition.clone()),
            repeat.condition.as_ref().map_or(span, |test| test.span),
            exit,
            Vec::new(),
        );
        let test = std::mem::take(&mut self.out);
        let counters = counters_of(&step, &outer);
        self.mark_unrolled(&counters, &condition);
        if repeat.tests_last || condition != Expr::Const(0) {
            if repeat.is_goto { self.block(&repeat.body) } else { self.trip(&repeat.body, label) }?;
        }
        let mut body = self.finish_branch(outer);
        if condition == Expr::Const(0) {
            // As in `do { ... } while (0)`.
            let start = self.out.len();
            self.body.exits[label.0 as usize] -= 1;
            self.out.append(&mut body);
            self.close_block(label, start);
            return Ok(());
        }
        let unroll = match &repeat.unroll {
            Some(Some(factor)) => Unroll::By(self.integer(factor)?.max(1) as u64),
            Some(None) => Unroll::By(Unroll::WHOLE),
            None => Unroll::Auto,
        };
        let body = if repeat.tests_last { [body, test, step] } else { [test, body, step] };
        self.emit(Stmt::Loop { label, span, unroll, trips: None, body: body.into_iter().flatten().collect_vec() });
        Ok(())
    }

    /// Marks the counters of a loop with constant bounds: an array that they index can stay in registers.
    #[inline(never)]
    fn mark_unrolled(&mut self, counters: &[Counter], condition: &Expr) {
        for counter in counters {
            self.body.variables[counter.var.0 as usize].unrolls =
                counter.first.as_ref().is_some_and(|first| self.unrolls(first));
        }
        for counter in counters {
            self.body.variables[counter.var.0 as usize].unrolls &= self.unrolls(&counter.next);
        }
        let bounded = self.unrolls(condition) && fold::constant(condition).is_none();
        for counter in counters {
            self.body.variables[counter.var.0 as usize].unrolls &= bounded;
        }
    }

    /// A range `for` over a struct with `begin()` and `end()`.
    #[inline(never)]
    fn iterate(&mut self, range: Operand, each: &ast::Each) -> Fallible<()> {
        let (range, mark) = (self.materialise(range)?, self.names.mark());
        let range = self.pinned(range);
        self.names.define(ast::RANGE.into(), Binding::Place(range));
        each.iterators.iter().try_for_each(|iterator| self.statement(iterator))?;
        if self.folding { self.repeat_now(&each.repeat) } else { self.repeat(&each.repeat) }?;
        self.names.close(mark);
        Ok(())
    }

    /// `for (element : range)`, unrolled over an array.
    #[inline(never)]
    pub(super) fn each(&mut self, each: &ast::Each) -> Fallible<()> {
        let elements = match self.operand(&each.range)? {
            range if !self.methods(range.ty(), "begin").is_empty() => return self.iterate(range, each),
            Operand::Place(place) if matches!(place.ty, Type::Array(..)) => {
                self.elements(&place)?.into_iter().map(Operand::Place).collect_vec()
            }
            // Such as `std::array`.
            Operand::Place(place) if let [inner @ Place { ty: Type::Array(..), .. }] = &self.elements(&place)?[..] => {
                self.elements(inner)?.into_iter().map(Operand::Place).collect_vec()
            }
            Operand::List(items) => items,
            other => return self.mismatch("an array, or a struct with `begin()` and `end()`", other.ty()),
        };
        let (end, start, mark) = (self.label(), self.out.len(), self.names.mark());
        self.frame.nesting += 1;
        for element in elements {
            if !self.has_left() {
                self.bind(&each.element, element)?;
                self.trip(&each.repeat.body[1..], end)?;
                self.names.close(mark);
            }
        }
        self.frame.nesting -= 1;
        self.close_block(end, start);
        Ok(())
    }
}

/// The variables that `step` assigns, with the values that the assignments just `before` the loop gave them.
fn counters_of(step: &[Stmt], before: &[Stmt]) -> Vec<Counter> {
    let assignment =
        |statement: &Stmt| if let Stmt::Assign(var, value) = statement { Some((*var, value.clone())) } else { None };
    let first = |var| {
        before.iter().rev().take(16).map_while(assignment).find(|(target, _)| *target == var).map(|(_, value)| value)
    };
    step.iter()
        .rev()
        .take(16)
        .filter_map(assignment)
        .map(|(var, next)| Counter { var, first: first(var), next })
        .collect_vec()
}
