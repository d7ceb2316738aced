//! A buffer's formula, as one expression in its index.

use super::names::Binding;
use super::value::Value;
use super::{Lowerer, fold};
use crate::ir::{BinaryOp, Expr, Int, Stmt, Var};
use crate::lang::types::Type;
use crate::lang::{Fallible, ast, limits};

impl Lowerer {
    /// Lowers a formula as if it were in a kernel, and then joins its statements into one expression.
    pub(super) fn formula(&mut self, formula: &ast::Expr, index: Type, element: &Type) -> Fallible<Expr> {
        self.point_at(formula.span);
        if self.layouts.bytes(element) > 8 {
            let message =
                format!("a formula gives at most 8 bytes, but this buffer holds `{}`", self.layouts.name(element));
            return self.fail_with(message, "declare a buffer of its scalars, and cast it in the launch");
        }
        let (statements, value) = self.until_settled(None, &mut |lowerer| {
            let index = Value::new(index.clone(), Expr::Var(lowerer.variable(true)));
            lowerer.names.define("i".into(), Binding::Constant(index));
            let value = lowerer.value_as(formula, element)?;
            let bits = lowerer.packed(value)?;
            Ok((std::mem::take(&mut lowerer.out), bits))
        })?;
        let mut values = vec![None; self.body.variables.len()];
        self.flatten(&statements, &Expr::Const(1), &mut values)?;
        self.inlined(&value, &Expr::Const(1), &values)
    }

    /// The bits of a value that has at most 8 bytes.
    fn packed(&mut self, value: Value) -> Fallible<Expr> {
        if value.parts.len() == 1 {
            return Ok(value.expr());
        }
        let mut bits = Expr::Const(0);
        for (leaf, part) in self.leaves(&value.ty)?.into_iter().zip(value.parts) {
            let field = fold::cast(part.expr, Some(leaf.int), Int { signed: false, ..leaf.int });
            let shifted = self.operation(BinaryOp::Shl, Int::U64, field, Expr::Const(8 * leaf.offset as i64));
            bits = self.operation(BinaryOp::Or, Int::U64, bits, shifted);
        }
        Ok(bits)
    }

    /// Records what each variable holds after statements that run where `reached` is true.
    fn flatten(&mut self, statements: &[Stmt], reached: &Expr, values: &mut Vec<Option<Expr>>) -> Fallible<()> {
        for statement in statements {
            match statement {
                Stmt::Assign(Var(var), value) => {
                    let (value, slot) = (self.inlined(value, reached, values)?, &mut values[*var as usize]);
                    *slot = Some(slot.take().map_or(value.clone(), |old| fold::select(reached.clone(), value, old)));
                    self.inlined(&Expr::Var(Var(*var)), reached, values)?;
                }
                Stmt::If { condition, then, otherwise, .. } => {
                    let condition = self.inlined(condition, reached, values)?;
                    for (condition, arm) in [(condition.clone(), then), (fold::not(condition), otherwise)] {
                        self.flatten(arm, &fold::select(reached.clone(), condition, Expr::Const(0)), values)?;
                    }
                }
                _ => {
                    return self.fail("a formula is arithmetic on `i`: it cannot loop, return early or read memory");
                }
            }
        }
        Ok(())
    }

    fn inlined(&mut self, expr: &Expr, reached: &Expr, values: &[Option<Expr>]) -> Fallible<Expr> {
        let guarded = fold::guard_divisions(expr, reached);
        let result = fold::substitute(&guarded, &|Var(var)| values[var as usize].clone());
        self.work += fold::size(&result);
        if fold::contains(&result, &|node| matches!(node, Expr::Opaque(..) | Expr::Builtin(..) | Expr::Var(Var(1..)))) {
            return self.fail("a formula is arithmetic on `i` and constants");
        }
        if fold::size(&result) > limits::FORMULA_NODES {
            return self.fail(format!("a formula has at most {} operations", limits::FORMULA_NODES));
        }
        self.deepen().map(|site| self.site = site)?;
        Ok(result)
    }
}
