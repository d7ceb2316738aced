//! `&&`, `||` and `?:`, which become branches only where an operand has an effect or may divide by zero.

use super::value::{Operand, Scalar, Value};
use super::{Lowerer, fold};
use crate::diagnostic::Span;
use crate::ir::{BinaryOp, Expr, Int, Stmt};
use crate::lang::types::Type;
use crate::lang::{Fallible, ast};

impl Lowerer {
    #[inline(never)]
    pub(super) fn logical(&mut self, and: bool, left: Operand, right: &ast::Expr) -> Fallible<Operand> {
        let left = self.convert(left, &Type::Bool)?.expr();
        let result = match fold::constant(&left) {
            Some(value) if (value != 0) == and => self.condition(right)?,
            Some(_) => left,
            None => {
                let outer = self.start_branch();
                let right = self.condition(right)?;
                let mut effects = self.finish_branch(outer);
                if effects.is_empty() && !fold::may_divide_by_zero(&right) {
                    self.operation(if and { BinaryOp::And } else { BinaryOp::Or }, Int::I32, left, right)
                } else {
                    let var = self.variable(false);
                    self.emit(Stmt::Assign(var, left));
                    effects.push(Stmt::Assign(var, right));
                    self.branch(
                        if and { Expr::Var(var) } else { fold::not(Expr::Var(var)) },
                        self.site.span,
                        effects,
                        Vec::new(),
                    );
                    Expr::Var(var)
                }
            }
        };
        Ok(Operand::Value(Value::new(Type::Bool, result)))
    }

    #[inline(never)]
    pub(super) fn conditional(&mut self, [test, arms @ ..]: &[ast::Expr; 3]) -> Fallible<Operand> {
        let condition = self.condition(test)?;
        if let Some(value) = fold::constant(&condition) {
            return self.take_arm(&arms[usize::from(value == 0)], &arms[usize::from(value != 0)]);
        }
        let mut lowered = Vec::new();
        for arm in arms {
            let outer = self.start_branch();
            let value = self.value(arm)?;
            lowered.push((value, self.finish_branch(outer)));
        }
        self.choose(condition, test.span, lowered).map(Operand::Value)
    }

    /// `(test ? a : b) = value`.
    #[inline(never)]
    pub(super) fn assign_to_either(
        &mut self,
        operator: &str,
        [test, a, b]: &[ast::Expr; 3],
        value: Operand,
    ) -> Fallible<Operand> {
        let (condition, value) = (self.condition(test)?, self.read(value)?);
        let value = Operand::Value(self.stable_value(value));
        if let Some(holds) = fold::constant(&condition) {
            return self.assign_to(operator, if holds != 0 { a } else { b }, value);
        }
        let mut arm = |target| {
            let (site, outer) = (self.deepen()?, self.start_branch());
            self.assign_to(operator, target, value.clone())?;
            self.site = site;
            Fallible::Ok(self.finish_branch(outer))
        };
        let (then, otherwise) = (arm(a)?, arm(b)?);
        self.branch(condition, test.span, then, otherwise);
        Ok(Operand::Value(Value::VOID))
    }

    /// The arm that is not taken still has a say in the type.
    #[inline(never)]
    fn take_arm(&mut self, taken: &ast::Expr, other: &ast::Expr) -> Fallible<Operand> {
        let operand = self.operand(taken)?;
        match self.type_of(other) {
            Ok(ty) if ty != *operand.ty() && ty.is_number() && operand.ty().is_number() => {
                let common = ty.common(operand.ty());
                self.convert(operand, &common).map(Operand::Value)
            }
            _ => Ok(operand),
        }
    }

    /// Joins the two arms of `?:`, each a value and the statements that it needs.
    #[inline(never)]
    fn choose(&mut self, condition: Expr, span: Span, mut arms: Vec<(Value, Vec<Stmt>)>) -> Fallible<Value> {
        let ty = match (&arms[0].0.ty, &arms[1].0.ty) {
            (a, b) if a != b && a.is_number() && b.is_number() => a.common(b),
            (a, b) if b.is_pointer() && a.inner().is_none_or(|inner| *inner == Type::Void) => b.clone(),
            (a, _) => a.clone(),
        };
        for (value, effects) in &mut arms {
            std::mem::swap(&mut self.out, effects);
            *value = self.convert(Operand::Value(value.clone()), &ty)?;
            std::mem::swap(&mut self.out, effects);
        }
        let Ok([(a, mut then), (b, mut otherwise)]) = <[_; 2]>::try_from(arms) else { return Ok(Value::VOID) };
        let divides = a.parts.iter().chain(&b.parts).any(|part| fold::may_divide_by_zero(&part.expr));
        let selects = then.is_empty() && otherwise.is_empty() && !divides;
        let condition = if a.parts.len() > 1 { self.leaf(condition) } else { condition };
        let mut parts = Vec::new();
        for (a, b) in a.parts.into_iter().zip(b.parts) {
            let (a, b) = if ty.is_pointer() { (a.clone().beside(&b), b.beside(&a)) } else { (a, b) };
            let tag = self.either(a.tag, b.tag)?;
            let (a, b) = if tag.is_generic() { (self.generic_form(a)?, self.generic_form(b)?) } else { (a, b) };
            let expr = if selects {
                self.bounded(fold::select(condition.clone(), a.expr, b.expr))
            } else {
                let var = self.variable(true);
                then.push(Stmt::Assign(var, a.expr));
                otherwise.push(Stmt::Assign(var, b.expr));
                Expr::Var(var)
            };
            parts.push(Scalar { expr, tag });
        }
        self.branch(condition, span, then, otherwise);
        Ok(Value { ty, parts })
    }
}
