//! What cannot be parsed becomes a [`Broken`] statement, which is an error only where a launch needs it.

use super::{Parser, words};
use crate::diagnostic::{Diagnostic, Span};
use crate::lang::Fallible;
use crate::lang::ast::{Broken, Stmt, StmtKind};
use crate::lang::lexer::{Kind, Name, among, closing};
use crate::lang::preprocess::spell;
use std::rc::Rc;

impl Parser {
    /// Parses one statement or member. After an error it moves past it, and says what it would have declared.
    pub(super) fn attempt(
        &mut self,
        out: &mut Vec<Stmt>,
        parse: impl FnOnce(&mut Self, &mut Vec<Stmt>) -> Fallible<()>,
    ) -> Option<Broken> {
        let (start, length, mark) = (self.at, out.len(), self.names.mark());
        let state = (self.depth, self.in_function, self.in_angles, self.recovers);
        let error = parse(self, out).err()?;
        debug_assert!(
            error.span != Some(Span::default()),
            "in the prelude: {error:?} {}",
            spell(&self.tokens[start..self.at])
        );
        (self.depth, self.in_function, self.in_angles, self.recovers) = state;
        out.truncate(length);
        self.names.close(mark);
        (self.launch_bounds, self.cores) = Default::default();
        self.skip_from(start);
        Some(self.broken(start, *error))
    }

    /// A statement in a function. One whose braces do not match is parsed strictly, so that the error is at the cause.
    pub(super) fn inner_statement(&mut self, out: &mut Vec<Stmt>) -> Fallible<()> {
        if !self.recovers {
            return self.statement(out);
        }
        let span = self.peek().span;
        let broken = self.attempt(out, Self::statement);
        out.extend(broken.map(|broken| Stmt { kind: StmtKind::Broken(Box::new(broken)), span }));
        Ok(())
    }

    /// Whether the braces that open here close before the next kernel or the end.
    pub(super) fn is_balanced(&self) -> bool {
        let mut open = 0;
        let last = self.tokens[self.at..].iter().find(|token| {
            open += i32::from(token.is("{")) - i32::from(token.is("}"));
            open == 0 || token.is("__global__")
        });
        last.is_some_and(|token| token.is("}"))
    }

    fn skip_from(&mut self, start: usize) {
        let failed_at = std::mem::replace(&mut self.at, start);
        let has_header = among("for if", &self.peek().text);
        let (mut braces, mut parentheses) = (0, 0);
        loop {
            let token = self.next();
            braces += i32::from(token.is("{")) - i32::from(token.is("}"));
            parentheses += i32::from(token.is("(")) - i32::from(token.is(")"));
            let next = self.peek();
            let goes_on = among("else catch ; , )", &next.text) || !next.starts_line && self.ahead(1).is(";");
            let ends = token.is(";") && !(has_header && parentheses > 0) || token.is("}") && !goes_on;
            let is_fresh = !self.in_function && next.starts_line && self.at >= failed_at;
            let is_fresh = is_fresh && (self.starts_pattern_statement() || self.is("__global__") && braces > 0);
            if next.kind == Kind::End || is_fresh || braces <= 0 && (ends || next.is("}")) {
                return;
            }
        }
    }

    /// Guesses what the tokens from `start` to the cursor declare.
    fn broken(&self, start: usize, error: Diagnostic) -> Broken {
        let tokens = &self.tokens[start..self.at];
        let (mut names, mut at, mut in_value, mut is_function) = (Vec::<Name>::new(), 0, false, false);
        if tokens.first().is_some_and(|first| first.is("template")) {
            let mut angles = 0;
            at = tokens
                .iter()
                .skip(1)
                .take_while(|token| {
                    angles += i32::from(token.is("<")) - i32::from(token.is(">"));
                    angles > 0
                })
                .count();
        }
        let mut is_specialisation = false;
        while let Some(token) = tokens.get(at).filter(|_| !is_function) {
            let (before, after) =
                (&self.tokens[(start + at).saturating_sub(1)].text, &self.tokens[start + at + 1].text);
            let is_tag = among("struct class", before);
            let is_declared = !in_value && &**before != "::" && (is_tag || among("( = ; [ , {", after));
            if token.kind == Kind::Word && is_declared && !words::is_specifier(&token.text) {
                names.push(token.text.clone());
                is_function = &**after == "(";
                is_specialisation |= is_tag && &**after == "<";
            }
            is_function |= token.is("operator");
            in_value = token.is("=") || in_value && !token.is(",");
            at = if among("( [ {", &token.text) { closing(tokens, at) } else { at } + 1;
        }
        let has = |words| tokens[..at.min(tokens.len())].iter().any(|token| among(words, &token.text));
        Broken {
            names,
            error: Rc::new(error),
            is_overload: is_specialisation || is_function && has("__device__ __global__ __aicore__"),
            is_field: !is_function && !has("static using typedef friend template static_assert"),
        }
    }

    /// The length of a macro that stands here and whose header is missing, such as `HOST_DEVICE` or `BOUNDS(256)`.
    pub(super) fn unknown_macro(&self) -> Option<usize> {
        let word = &self.peek().text;
        let is_macro = word.len() > 3 && !word.bytes().any(|letter| letter.is_ascii_lowercase()) && self.is_name(0);
        if !is_macro || self.meaning(word).is_some() {
            return None;
        }
        Some(if self.ahead(1).is("(") { self.past_group(1) } else { 1 })
    }

    /// Skips such a macro where a declaration goes on after it. `is_typed` says that its type has been read.
    pub(super) fn skip_decoration(&mut self, is_typed: bool) -> bool {
        let Some(length) = self.unknown_macro() else { return false };
        let (next, after) = (&self.ahead(length).text, &self.ahead(length + 1).text);
        let goes_on = if is_typed {
            self.is_name(length) && !among("const hint noexcept __attribute__", next)
        } else {
            let starts_type =
                self.starts_with_specifier(length) && !among("* &", after) || among("float int void", next);
            starts_type
                || among("template namespace using", next)
                || self.is_name(length) && !among("; = , ( ) [ { :", after)
        };
        self.skip(if goes_on { length } else { 0 });
        goes_on
    }
}
