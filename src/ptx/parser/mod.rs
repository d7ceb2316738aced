//! Reads PTX into [`syntax`](super::syntax).
//!
//! ```text
//! module      = { directive | declaration ";" | function }
//! function    = (".entry" | ".func" [ parameters ]) name [ parameters ] { directive } ( "{" body "}" | ";" )
//! body        = { "{" | "}" | label ":" | directive | declaration ";" | instruction ";" }
//! instruction = [ "@" [ "!" ] name ] opcode [ operand { "," operand } ]
//! ```

mod body;
mod declaration;
mod module;
mod operand;

pub use body::parse_body;
pub use module::{module_length, starts_module};

use super::Fallible;
use super::lexer::{self, Kind, Token};
use crate::diagnostic::{Diagnostic, Span};

/// Where a text stands in its file.
#[derive(Clone, Copy)]
pub enum Placement {
    /// It starts where this span does.
    From(Span),
    /// It is in the strings of an `asm` statement, so every part of it has the statement's span.
    Within(Span),
}

struct Parser<'a> {
    text: &'a str,
    placement: Placement,
    next: Token<'a>,
    /// Where the token before `next` ends.
    previous_end: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, from: usize, placement: Placement) -> Self {
        Self { text, placement, next: lexer::token(text, from), previous_end: from }
    }

    fn advance(&mut self) -> Token<'a> {
        self.previous_end = self.next.end();
        std::mem::replace(&mut self.next, lexer::token(self.text, self.previous_end))
    }

    fn is(&self, text: &str) -> bool {
        self.next.text == text
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, text: &str) -> Fallible<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    fn take(&mut self, kind: Kind, what: &str) -> Fallible<Token<'a>> {
        if self.next.kind == kind { Ok(self.advance()) } else { self.expected(what) }
    }

    fn span(&self, start: usize, end: usize) -> Span {
        match self.placement {
            Placement::From(base) => Span { start: base.start + start as u32, end: base.start + end as u32, ..base },
            Placement::Within(span) => span,
        }
    }

    fn span_of(&self, token: Token) -> Span {
        self.span(token.start, token.end())
    }

    fn fail<T>(&self, token: Token, message: impl Into<String>) -> Fallible<T> {
        Err(Diagnostic::error(self.span_of(token), message).into())
    }

    fn expected<T>(&self, what: &str) -> Fallible<T> {
        match self.next.kind {
            Kind::End => self.fail(self.next, format!("expected {what}, but the PTX ends here")),
            _ => self.fail(self.next, format!("expected {what} in this PTX, found `{:.60}`", self.next.text)),
        }
    }

    /// Items with commas between them, up to and including `close`.
    fn list<T>(&mut self, close: &str, item: &mut dyn FnMut(&mut Self) -> Fallible<T>) -> Fallible<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return self.expected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn skip_past(&mut self, text: &str) -> Fallible<()> {
        while !self.is(text) && self.next.kind != Kind::End {
            self.advance();
        }
        self.expect(text)
    }

    /// Passes `{`, all that it holds and its `}`.
    fn skip_braces(&mut self) -> Fallible<()> {
        let open = self.next;
        self.expect("{")?;
        let Some(close) = lexer::closing_brace(self.text, open.end()) else {
            return self.fail(open, "this `{` is never closed: the PTX may have been cut short");
        };
        self.next = lexer::token(self.text, close);
        self.expect("}")
    }

    /// A number that counts something.
    fn count(&mut self) -> Fallible<u32> {
        let token = self.take(Kind::Number, "a number")?;
        match operand::integer(token.text).map(u32::try_from) {
            Some(Ok(count)) => Ok(count),
            _ => self.fail(token, format!("`{:.60}` is not a whole number below 2^32", token.text)),
        }
    }
}
