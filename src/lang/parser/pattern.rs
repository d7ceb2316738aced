//! The statements that a pattern adds to C++: `device`, `buffer`, `set` and launches.

use super::{Meaning, Parser};
use crate::diagnostic::{Diagnostic, Span};
use crate::lang::ast::*;
use crate::lang::lexer::{Kind, among};
use crate::lang::preprocess::spell;
use crate::lang::{Fallible, fail};

impl Parser {
    pub(super) fn starts_pattern_statement(&self) -> bool {
        among("device buffer set", &self.peek().text) && self.ahead(1).kind == Kind::Word
    }

    pub(super) fn pattern_statement(&mut self) -> Fallible<StmtKind> {
        let kind = match &*self.next().text {
            "device" => self.device(),
            "buffer" => self.buffer()?,
            _ => self.setting()?,
        };
        self.expect(";")?;
        Ok(kind)
    }

    pub(super) fn module(&mut self) -> Fallible<StmtKind> {
        let token = self.next();
        Ok(StmtKind::Module(crate::ptx::Module::parse(token.text, token.span)?.into()))
    }

    /// An id such as `a100-80gb` is several tokens with no space between them.
    fn device(&mut self) -> StmtKind {
        let (first, start) = (self.at, self.next().span);
        while !self.peek().after_space && !self.is(";") {
            self.next();
        }
        StmtKind::Device(Ident { text: spell(&self.tokens[first..self.at]).into(), span: self.span_from(start) })
    }

    fn buffer(&mut self) -> Fallible<StmtKind> {
        let specifiers = self.specifiers(&mut Vec::new(), None)?;
        let (name, ty) = self.declarator(&specifiers.ty, true)?;
        if name.text.is_empty() || !matches!(ty.layers.last(), Some(Layer::Array(_))) {
            let error = Diagnostic::error(name.span, "a buffer needs a type, a name and a length");
            return Err(error.with_help("write it as `buffer float x[1024];`").into());
        }
        self.names.define(name.text.clone(), Meaning::Value);
        let (start, mut hints) = (self.previous().end, Vec::new());
        if self.eat("hint") {
            self.expect("(")?;
            while self.continues(hints.is_empty(), ")")? {
                let name = if self.is("default") {
                    Ident { span: self.next().span, text: "default".into() }
                } else {
                    self.ident()?
                };
                hints.push((name, if self.is("(") { Some(self.parenthesised()?) } else { None }));
            }
        }
        let hint_span = Span { start, end: self.previous().end.max(start), ..self.previous() };
        let value = if self.eat("=") { Some(self.assignment()?) } else { None };
        if self.peek().kind == Kind::Word && !self.peek().starts_line {
            return fail(self.peek().span, "hints go in `hint(...)`, after the length and before the formula");
        }
        let variable = Variable { storage: specifiers.storage, value, ..Variable::new(name, ty) };
        Ok(StmtKind::Buffer(Box::new(Buffer { variable, hints, hint_span })))
    }

    fn setting(&mut self) -> Fallible<StmtKind> {
        let (name, mut kernel) = (self.ident()?, None);
        if self.eat("(") {
            kernel = Some(self.ident()?);
            self.expect(")")?;
        }
        self.expect("=")?;
        let start = self.peek().span;
        let value = Expr { kind: self.conditional()?.kind, span: self.span_from(start) };
        Ok(StmtKind::Set(Box::new(Setting { name, kernel, value })))
    }

    pub(super) fn launch(&mut self, kernel: Path) -> Fallible<StmtKind> {
        self.expect("<<<")?;
        let configuration = self.list(">")?;
        if !(self.eat(">") && self.eat(">")) {
            return self.expected("`>>>`");
        }
        self.expect("(")?;
        Ok(StmtKind::Launch(Box::new(Launch { kernel, configuration, arguments: self.list(")")? })))
    }
}
