//! Concepts and `requires`.

use super::{Meaning, Parser};
use crate::lang::Fallible;
use crate::lang::ast::*;

impl Parser {
    /// A `requires` clause, if one stands here.
    pub(super) fn constraint(&mut self) -> Fallible<Option<Expr>> {
        if !self.eat("requires") {
            return Ok(None);
        }
        let (first, mut rest) = (self.constraint_term()?, Vec::new());
        while let Some(operator) = ["&&", "||"].into_iter().find(|operator| self.eat(operator)) {
            rest.push((operator, self.constraint_term()?));
        }
        Ok(Some(Expr { span: self.span_from(first.span), kind: ExprKind::Chain(Box::new(first), rest) }))
    }

    /// The braces after a name here are the function's body.
    fn constraint_term(&mut self) -> Fallible<Expr> {
        if self.is("(") || self.is("requires") {
            return self.primary();
        }
        Ok(Expr { span: self.peek().span, kind: ExprKind::Path(self.path(true)?) })
    }

    /// `requires (T a) { a.x; typename T::type; }`.
    pub(super) fn requirements(&mut self) -> Fallible<ExprKind> {
        let (mark, mut required) = (self.names.mark(), Vec::new());
        self.next();
        self.descend()?;
        let parameters = self.parameters()?;
        self.expect("{")?;
        while !self.eat("}") {
            required.push(self.argument()?);
            self.skip_statement()?;
        }
        self.depth -= 1;
        self.names.close(mark);
        Ok(ExprKind::Requires(parameters, required))
    }

    /// The concept that stands here in the place of `class`, applied to the parameter after it.
    pub(super) fn concept(&mut self) -> Fallible<Option<Expr>> {
        let Some((end, Some(Meaning::Template))) = self.skim_path(0) else { return Ok(None) };
        let (name, mut path) = (self.ahead(end).clone(), self.path(true)?);
        let parameter = Path::of(Ident { text: name.text, span: name.span });
        let parameter = Argument::Value(Expr { kind: ExprKind::Path(parameter), span: name.span });
        path.last.arguments.get_or_insert_default().insert(0, parameter);
        Ok(Some(Expr { kind: ExprKind::Path(path), span: name.span }))
    }
}
