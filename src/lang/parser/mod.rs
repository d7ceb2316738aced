//! A recursive-descent parser for the part of C++ that kernels use, plus the pattern's own statements.
//!
//! It never backtracks. To tell a cast or a declaration from an expression, it tracks which names are types.
//! After an error it resumes at the next statement, so that an outline survives half-typed text, and so that what no
//! launch reaches may be anything.

mod constraint;
mod declaration;
mod expression;
mod function;
mod pattern;
mod record;
mod recovery;
mod statement;
mod type_name;
mod words;

use super::ast::{Expr, Ident, Stmt, StmtKind, Words};
use super::lexer::{Kind, Name, Token, among, closing};
use super::scopes::Scopes;
use super::{Fallible, fail, limits, unsupported};
use crate::diagnostic::{Diagnostic, FileId, Span};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Type,
    /// An alias of a reference.
    Reference,
    TypeTemplate,
    Template,
    Value,
}

#[derive(Clone, Default)]
pub struct Parser {
    /// Ends with `Kind::End`.
    tokens: Vec<Token>,
    words: std::rc::Rc<[Name]>,
    at: usize,
    depth: u32,
    names: Scopes<Meaning>,
    namespace: Name,
    /// What each `namespace a = b;` stands for.
    aliases: Scopes<Name>,
    /// Whether a `goto` has named each label since it was last defined.
    gone_back_to: Scopes<bool>,
    /// What the last `packed` attribute asks for.
    packing: Option<u64>,
    in_function: bool,
    /// In a function whose braces match.
    recovers: bool,
    /// Directly inside template arguments or a launch's configuration, where `>` closes the list.
    in_angles: bool,
    /// The `__launch_bounds__` of the function that is being declared.
    launch_bounds: std::rc::Rc<[Expr]>,
    /// The same for its `__mix__`.
    cores: std::rc::Rc<[Expr]>,
}

/// Parses the condition of an `#if`.
pub fn lone_expression(tokens: Vec<Token>, span: Span) -> Fallible<Expr> {
    let mut parser = Parser::default();
    parser.start(tokens, span);
    let expression = parser.expression()?;
    if parser.peek().kind == Kind::End { Ok(expression) } else { parser.expected("the end of the line") }
}

impl Parser {
    /// Parses a file. The names that it declares stay known for the next one.
    pub fn file(&mut self, tokens: Vec<Token>, errors: &mut Vec<Diagnostic>) -> Vec<Stmt> {
        self.start(tokens, Span::default());
        let (mut items, mut outer_namespaces) = (Vec::new(), Vec::new());
        while self.peek().kind != Kind::End && errors.len() < limits::ERRORS {
            let span = self.peek().span;
            if let Some(inner) = self.open_namespace() {
                outer_namespaces.push((std::mem::replace(&mut self.namespace, inner), span));
            } else if let Some((outer, _)) = outer_namespaces.pop_if(|_| self.eat("}")) {
                self.namespace = outer;
            } else {
                errors.extend(self.item(&mut items));
                continue;
            }
            items.push(Stmt { kind: StmtKind::Namespace(self.namespace.clone()), span });
            if outer_namespaces.len() > limits::NESTING as usize {
                errors.push(Diagnostic::error(span, format!("this is nested more than {} deep", limits::NESTING)));
                break;
            }
        }
        errors.extend(outer_namespaces.pop().map(|(_, span)| Diagnostic::error(span, "this has no closing `}`")));
        self.tokens = Vec::new();
        items
    }

    /// Parses one top-level item. An error in a declaration waits until a launch needs it; any other is returned.
    fn item(&mut self, items: &mut Vec<Stmt>) -> Option<Diagnostic> {
        if self.skip_decoration(false) {
            return None;
        }
        let (start, span) = (self.at, self.peek().span);
        // Such as `PYBIND11_MODULE(name, m) { ... }`.
        let is_macro = self.unknown_macro().is_some_and(|length| {
            matches!(&*self.ahead(length).text, ";" | "{" | "}" | "") || self.ahead(length).starts_line
        });
        let is_the_pattern_s = self.starts_pattern_statement();
        let declares =
            !is_the_pattern_s && (is_macro || self.starts_declaration() || self.starts_special_function(None));
        let broken = self.attempt(items, |parser, items| match is_macro {
            true => fail(span, format!("unknown macro `{}`", parser.peek().text)),
            false => parser.statement(items),
        })?;
        let skipped = &self.tokens[start..self.at];
        let braces: i32 = skipped.iter().map(|token| i32::from(token.is("{")) - i32::from(token.is("}"))).sum();
        let hides_launch = skipped.iter().take_while(|token| !token.is("{")).any(|token| token.is("<<<"));
        // Such as `Outer::Inner::Inner() { ... }`.
        let declares = declares || matches!(skipped, [_, colons, .., last] if colons.is("::") && last.is("}"));
        let is_in_header = span.file != FileId::PATTERN
            && !is_the_pattern_s
            && skipped.iter().all(|token| token.kind != Kind::Ptx && !token.is("<<<"));
        if !declares && !is_in_header
            || braces != 0
            || hides_launch
            || skipped.iter().any(|token| token.text.starts_with("/*"))
        {
            return Some((*broken.error).clone());
        }
        items.push(Stmt { kind: StmtKind::Broken(Box::new(broken)), span });
        None
    }

    fn start(&mut self, mut tokens: Vec<Token>, fallback: Span) {
        tokens.push(Token::new(Kind::End, "", tokens.last().map_or(fallback, |last| last.span)));
        self.words = tokens.iter().map(|token| token.text.clone()).collect();
        (self.tokens, self.at) = (tokens, 0);
    }

    fn words_from(&self, start: usize) -> Words {
        Words(self.words.clone(), start..self.at)
    }

    fn ahead(&self, by: usize) -> &Token {
        &self.tokens[(self.at + by).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &Token {
        self.ahead(0)
    }

    fn next(&mut self) -> Token {
        let token = self.peek().clone();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    fn skip(&mut self, tokens: usize) {
        self.at = (self.at + tokens).min(self.tokens.len() - 1);
    }

    /// How far ahead the brackets that open `ahead` tokens on have closed.
    fn past_group(&self, ahead: usize) -> usize {
        closing(&self.tokens, (self.at + ahead).min(self.tokens.len() - 1)) + 1 - self.at
    }

    fn is(&self, text: &str) -> bool {
        self.peek().is(text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Fallible<()> {
        if self.eat(text) {
            return Ok(());
        }
        if text == ";" && self.peek().kind != Kind::Stray && (self.peek().starts_line || self.is("}") || self.is("")) {
            let end = self.previous().end;
            let error = Diagnostic::error(self.previous(), "expected `;` after this");
            return Err(error.with_fix("Add `;`", Span { start: end, end, ..self.previous() }, ";").into());
        }
        self.expected(&format!("`{text}`"))
    }

    fn expected<T>(&self, what: &str) -> Fallible<T> {
        Err(self.surprise(what))
    }

    /// The error for a next token that is not `what`.
    fn surprise(&self, what: &str) -> Box<Diagnostic> {
        let Token { kind, text, span, .. } = self.peek();
        let message = match (kind, text.chars().next().unwrap_or_default()) {
            (Kind::End, _) => format!("expected {what}, but the text ends here"),
            (Kind::Stray, '/') if text.starts_with("/*") => {
                let opening = Span { end: span.end.min(span.start + 2), ..*span };
                return Diagnostic::error(opening, "this comment has no closing `*/`").into();
            }
            (Kind::Stray, '"' | '\'') => "this quotation mark is never closed".into(),
            (Kind::Stray, '\u{fffd}') => "the text is not UTF-8; save it in that encoding".into(),
            (Kind::Stray, '\0') => "this is not text; a file of data goes in `file(...)`, on a buffer's line".into(),
            (Kind::Stray, first) if first.is_ascii() && text.len() > 1 => {
                format!("a name or a number has at most {} characters", limits::WORD_BYTES)
            }
            (Kind::Stray, control) if control.is_control() => {
                format!("the text has the control character U+{:04X}", control as u32)
            }
            (Kind::Stray, stray) => {
                format!("the character `{stray}` (U+{:04X}) can only be in a comment", stray as u32)
            }
            _ if among("new delete throw try", text) => return unsupported(*span, &format!("`{text}` is")).into(),
            _ => format!("expected {what}, found `{text}`"),
        };
        Diagnostic::error(*span, message).into()
    }

    fn unsupported<T>(&self, what: &str) -> Fallible<T> {
        Err(unsupported(self.peek().span, what).into())
    }

    fn previous(&self) -> Span {
        self.tokens[self.at.saturating_sub(1)].span
    }

    fn span_from(&self, start: Span) -> Span {
        start.to(self.previous())
    }

    fn is_name(&self, ahead: usize) -> bool {
        let token = self.ahead(ahead);
        token.kind == Kind::Word && !words::is_keyword(&token.text)
    }

    fn ident(&mut self) -> Fallible<Ident> {
        if !self.is_name(0) {
            return self.expected("a name");
        }
        let Token { text, span, .. } = self.next();
        Ok(Ident { text, span })
    }

    fn optional_ident(&mut self) -> Ident {
        if self.is_name(0) {
            self.ident().unwrap_or_default()
        } else {
            Ident { text: "".into(), span: self.previous() }
        }
    }

    fn meaning(&self, name: &str) -> Option<Meaning> {
        self.names.find(name).next().map(|(_, meaning)| *meaning)
    }

    /// Counts a level of nesting. The caller restores `depth`.
    fn descend(&mut self) -> Fallible<()> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            return fail(self.peek().span, format!("this is nested more than {} deep", limits::NESTING));
        }
        Ok(())
    }

    /// Whether a comma-separated list has another item. Consumes the comma or the closing token.
    fn continues(&mut self, first: bool, close: &str) -> Fallible<bool> {
        if !first && !self.is(close) && !self.eat(",") {
            return self.expected(&format!("`,` or `{close}`"));
        }
        Ok(!self.eat(close))
    }

    /// Skips from an opening bracket past its partner.
    fn skip_group(&mut self, open: &str, close: &str) -> Fallible<()> {
        let start = self.peek().span;
        self.expect(open)?;
        let mut depth = 1;
        while depth > 0 {
            let token = self.next();
            if token.kind == Kind::End {
                return fail(start, format!("this `{open}` has no closing `{close}`"));
            }
            depth += i32::from(token.is(open)) - i32::from(token.is(close));
        }
        Ok(())
    }

    /// Adjacent string literals, joined.
    fn text(&mut self) -> Fallible<String> {
        if self.peek().kind != Kind::Text {
            return self.expected("a string");
        }
        let mut text = String::new();
        while self.peek().kind == Kind::Text && text.len() < limits::SOURCE_BYTES {
            let literal = self.next().text;
            if let Some((mark, rest)) = literal.strip_prefix('R').and_then(|raw| raw.split_once('(')) {
                text += &rest[..rest.len() - mark.len() - 1];
                continue;
            }
            let mut characters = literal[1..literal.len() - 1].chars();
            while let Some(character) = characters.next() {
                text.push(if character == '\\' { escaped(&mut characters) } else { character });
            }
        }
        Ok(text)
    }
}

/// What a backslash and the characters after it stand for. A line break becomes a space.
fn escaped(characters: &mut std::str::Chars) -> char {
    let rest = characters.as_str();
    let (digits, radix, most) = rest.strip_prefix('x').map_or((rest, 8, 3), |digits| (digits, 16, 2));
    let length = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
    if let Ok(byte) = u8::from_str_radix(&digits[..length], radix) {
        *characters = digits[length..].chars();
        return byte.into();
    }
    match characters.next() {
        Some('n') => '\n',
        Some('t') => '\t',
        Some('r') => '\r',
        Some(other) if other.is_ascii_punctuation() => other,
        _ => ' ',
    }
}
