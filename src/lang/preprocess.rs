//! The C preprocessor: macros, conditionals, `#pragma unroll`, and the headers that travel with the pattern.
//!
//! A token from a macro's body takes the span of the macro's use; its arguments keep their own.

use super::lexer::{Kind, Name, Token, among, closing, tokenize, tokenize_within};
use super::scopes::Scopes;
use super::{Fallible, fail, include, limits, lower, parser};
use crate::collect::Collect;
use crate::diagnostic::{Diagnostic, FileId, Severity, Span};
use crate::sources::Sources;
use std::rc::Rc;

#[derive(Clone, Default)]
pub struct Preprocessor {
    /// `None` after `#undef`.
    macros: Scopes<Option<Rc<Macro>>>,
    conditions: Vec<Condition>,
    /// The macros being expanded.
    active: Vec<Name>,
    spent: usize,
    pub sources: Sources,
    /// The headers being read, and those that said `#pragma once`.
    including: Vec<FileId>,
    read_once: Vec<FileId>,
    /// The headers that are all one `#ifndef`, and its macro.
    guarded: Vec<(FileId, Name)>,
    included_bytes: usize,
    /// An error that does not stop the reading, as the controls need the declarations that follow.
    pub missing_module: Option<Diagnostic>,
    /// The first `#error` in a header, as a warning.
    pub header_error: Option<Diagnostic>,
    /// The `N` of the `#pragma pack(N)` in force.
    packing: Option<Name>,
    counter: u32,
}

struct Macro {
    parameters: Option<Vec<Name>>,
    body: Vec<Token>,
}

/// An open `#if`.
#[derive(Clone)]
struct Condition {
    span: Span,
    live: bool,
    decided: bool,
}

/// Older Ascend projects define these in their compiler's own terms. They keep the meaning that they have here.
const KEPT: &str = "__aicore__ INIT_TILING_DATA";
const VARIADIC: &str = "__VA_ARGS__";

impl Preprocessor {
    /// Appends to `output` as far as the first error.
    pub fn run(&mut self, tokens: &[Token], output: &mut Vec<Token>) -> Fallible<()> {
        self.spent = 0;
        self.lines(tokens, output)
    }

    fn lines(&mut self, tokens: &[Token], output: &mut Vec<Token>) -> Fallible<()> {
        let outer_conditions = self.conditions.len();
        let mut text = Vec::new();
        for line in tokens.chunk_by(|_, next| !next.starts_line) {
            // These may stand among a macro's arguments, so they do not end the text around them.
            let is_inner = line.get(1).is_some_and(|word| among("if ifdef ifndef elif else endif", &word.text))
                || matches!(line, [_, pragma, word, ..] if pragma.is("pragma") && word.is("unroll"));
            if line[0].is("#") && is_inner {
                self.directive(line, &mut text)?;
            } else if line[0].is("#") {
                self.expand(std::mem::take(&mut text), 0, output)?;
                self.directive(line, output)?;
            } else if self.live() {
                text.extend_from_slice(line);
            }
        }
        self.expand(text, 0, output)?;
        let unclosed = self.conditions.get(outer_conditions..).and_then(<[Condition]>::last);
        unclosed.map_or(Ok(()), |open| fail(open.span, "this `#if` has no `#endif`"))
    }

    /// Reads a header if it is there. One that is not is taken to hold nothing that the kernels need.
    fn include(&mut self, span: Span, tokens: &[Token], output: &mut Vec<Token>) -> Fallible<()> {
        let mut expanded = Vec::new();
        if tokens.first().is_some_and(|first| first.kind == Kind::Word) {
            self.expand(tokens.to_vec(), 0, &mut expanded)?;
        }
        let name = include::header_name(if expanded.is_empty() { tokens } else { &expanded }).unwrap_or_default();
        let found = self.sources.find(&name, span.file);
        if found.is_none() && name.to_ascii_lowercase().ends_with(".ptx") {
            let error = Diagnostic::error(span, format!("the file `{name}` is missing"));
            self.missing_module.get_or_insert(error.with_help("put it beside the pattern, or drop it on the page"));
        }
        let is_shut =
            |file: &FileId| self.guarded.iter().any(|(own, guard)| own == file && self.lookup(guard).is_some());
        // One header may be here under two paths.
        let was_read = |file: &FileId| {
            self.read_once.iter().any(|read| read == file || self.sources.bytes(*read) == self.sources.bytes(*file))
        };
        let Some(file) = found.filter(|file| !was_read(file) && !is_shut(file)) else { return Ok(()) };
        if self.including.len() >= limits::INCLUDE_NESTING {
            let message = format!("headers include each other more than {} deep", limits::INCLUDE_NESTING);
            return Err(Diagnostic::error(span, message).with_help("start each with `#pragma once`").into());
        }
        let room = limits::INCLUDED_BYTES.checked_sub(self.included_bytes);
        let Some((tokens, bytes)) = room.and_then(|room| tokenize_within(self.sources.text(file), file, room)) else {
            return fail(span, format!("the headers have more than {} MiB of text", limits::INCLUDED_BYTES >> 20));
        };
        self.included_bytes += bytes.max(1024);
        if tokens.iter().any(|token| token.kind == Kind::Ptx) {
            self.read_once.push(file);
        }
        self.guarded.extend(include::guard(&tokens).map(|guard| (file, guard)));
        self.including.push(file);
        self.lines(&tokens, output)?;
        self.including.pop();
        Ok(())
    }

    /// The macros that are not the prelude's, each with its value if it is one number in the pattern itself.
    pub fn own_macros(&self) -> Vec<(Name, Option<i64>)> {
        let own = self.macros.since(0).filter_map(|(name, definition)| Some((name, &definition.as_ref()?.body)));
        let own = own.filter(|(_, body)| body.first().is_none_or(|first| first.span != Span::default()));
        let in_pattern = |body: &[Token]| body.iter().all(|token| token.span.file == FileId::PATTERN);
        let value = |body| spell(body).trim_matches(['(', ')']).parse().ok().filter(|_| in_pattern(body));
        own.map(|(name, body)| (name.clone(), value(body))).collect_vec()
    }

    fn live(&self) -> bool {
        self.conditions.last().is_none_or(|condition| condition.live)
    }

    fn lookup(&self, name: &str) -> Option<Rc<Macro>> {
        self.macros.find(name).next()?.1.clone()
    }

    fn directive(&mut self, line: &[Token], output: &mut Vec<Token>) -> Fallible<()> {
        let [hash, word, rest @ ..] = line else { return Ok(()) };
        let span = hash.span.to(word.span);
        match &*word.text {
            "if" | "ifdef" | "ifndef" => {
                let live = self.live() && self.test(word, rest)?;
                self.conditions.push(Condition { span, live, decided: live || !self.live() });
            }
            "elif" | "else" | "endif" => {
                let Some(open) = self.conditions.pop() else { return fail(span, "there is no `#if` before this") };
                if !word.is("endif") {
                    let live = !open.decided && (word.is("else") || self.test(word, rest)?);
                    self.conditions.push(Condition { live, decided: open.decided || live, ..open });
                }
            }
            _ if !self.live() => {}
            "define" if rest.first().is_some_and(|name| name.span != Span::default() && among(KEPT, &name.text)) => {}
            "define" => self.define(span, rest)?,
            "undef" => self.macros.define(macro_name(span, rest)?, None),
            "pragma" => self.pragma(span, rest, 0, output)?,
            // A header mostly asks for a flag of its project's build, which the kernel may not need.
            "error" if !self.including.is_empty() => {
                let warning = Diagnostic::new(Severity::Warning, span, format!("#error {}", spell(rest)));
                let help = "if the kernel depends on a flag of its build, `#define` that before the `#include`";
                self.header_error.get_or_insert(warning.with_help(help));
            }
            "error" => return fail(span, format!("#error {}", spell(rest))),
            "include" => self.include(span.to(line[line.len() - 1].span), rest, output)?,
            "warning" | "line" | "include_next" | "import" => {}
            other => {
                let known = ["define", "include", "pragma", "ifdef", "ifndef", "endif", "else", "undef"];
                let error = Diagnostic::error(word.span, format!("unknown directive `#{other}`"));
                return Err(error.with_help("a comment starts with `//`").suggest(other, &known).into());
            }
        }
        Ok(())
    }

    fn pragma(&mut self, span: Span, tokens: &[Token], depth: u32, output: &mut Vec<Token>) -> Fallible<()> {
        match tokens {
            [word, factor @ ..] if word.is("unroll") => {
                output.extend([Token::new(Kind::Unroll, "#pragma unroll", span), Token::new(Kind::Symbol, "(", span)]);
                self.expand(factor.to_vec(), depth + 1, output)?;
                output.push(Token::new(Kind::Symbol, ")", span));
            }
            [word] if word.is("once") => self.read_once.extend(self.including.last()),
            [word, rest @ ..] if word.is("pack") => {
                // No scalar is aligned to more than 8 bytes.
                self.packing = rest.iter().find(|token| token.kind == Kind::Number).map(|token| token.text.clone())
            }
            [word] if word.is("nounroll") => self.pragma(span, &tokens_at("unroll 1", span), depth, output)?,
            _ => {}
        }
        Ok(())
    }

    fn define(&mut self, span: Span, tokens: &[Token]) -> Fallible<()> {
        let name = macro_name(span, tokens)?;
        let (mut parameters, mut body) = (None, &tokens[1..]);
        let mut rest = None;
        if body.first().is_some_and(|open| open.is("(") && !open.after_space) {
            let Some(close) = body.iter().take(256).position(|token| token.is(")")) else {
                return fail(body[0].span, "expected `)` after the macro's parameters");
            };
            let listed = body[1..close].split(|token| token.is(",")).filter_map(|parameter| match parameter {
                [name, dots] if dots.is("...") => {
                    rest = Some(&name.text);
                    Some(VARIADIC.into())
                }
                [name, ..] => Some(if name.is("...") { VARIADIC.into() } else { name.text.clone() }),
                [] => None,
            });
            parameters = Some(listed.collect_vec());
            body = &body[close + 1..];
        }
        let mut body = match body {
            // nvcc lets a macro stand for `#pragma unroll`.
            [hash, word, rest @ ..] if hash.is("#") && word.is("pragma") => {
                tokens_at(&format!("_Pragma(\"{}\")", spell(rest)), hash.span)
            }
            _ => body.to_vec(),
        };
        // GNU C lets `args...` give the remaining arguments a name.
        body.iter_mut().filter(|token| Some(&token.text) == rest).for_each(|token| token.text = VARIADIC.into());
        self.macros.define(name, Some(Rc::new(Macro { parameters, body })));
        Ok(())
    }

    fn test(&mut self, directive: &Token, mut tokens: &[Token]) -> Fallible<bool> {
        if among("ifdef ifndef", &directive.text) {
            return Ok(self.lookup(&macro_name(directive.span, tokens)?).is_some() == directive.is("ifdef"));
        }
        let truth = |value: bool, span| Token::new(Kind::Number, if value { "1" } else { "0" }, span);
        let mut replaced = Vec::new();
        while let [first, rest @ ..] = tokens {
            let (name, rest) = match rest {
                [open, name, _, rest @ ..] if first.is("defined") && open.is("(") => (Some(name), rest),
                [name, rest @ ..] if first.is("defined") => (Some(name), rest),
                _ => (None, rest),
            };
            replaced.push(name.map_or(first.clone(), |name| truth(self.lookup(&name.text).is_some(), name.span)));
            tokens = rest;
        }
        let mut expanded = Vec::new();
        self.expand(replaced, 0, &mut expanded)?;
        // A name that is left is 0, with its arguments if it has any: `__has_include(<x>)`, or a missing header's macro.
        let (mut numbers, mut rest) = (Vec::new(), &expanded[..]);
        while let [token, after @ ..] = rest {
            let is_word = token.kind == Kind::Word;
            numbers.push(if is_word { truth(token.is("true"), token.span) } else { token.clone() });
            rest = if is_word && after.first().is_some_and(|open| open.is("(")) {
                &after[closing(after, 0) + 1..]
            } else {
                after
            };
        }
        lower::is_true(&parser::lone_expression(numbers, directive.span)?)
    }

    /// `pending` is a stack of what is still to be read, in which `End` closes a macro's expansion.
    fn expand(&mut self, mut pending: Vec<Token>, depth: u32, output: &mut Vec<Token>) -> Fallible<()> {
        pending.reverse();
        while let Some(token) = self.next(&mut pending) {
            let called = pending.iter().rfind(|next| next.kind != Kind::End).is_some_and(|next| next.is("("));
            let definition =
                self.lookup(&token.text).filter(|found| !token.inert && (called || found.parameters.is_none()));
            let pragma = token.is("_Pragma") && called;
            if definition.is_none() && !pragma || self.active.contains(&token.text) {
                self.pass_on(Token { inert: token.inert || definition.is_some(), ..token }, output);
                continue;
            }
            if depth + self.active.len() as u32 > limits::NESTING {
                return fail(token.span, format!("macros are nested more than {} deep here", limits::NESTING));
            }
            let (mut span, mut arguments) = (token.span, Vec::new());
            let parameters = definition
                .as_ref()
                .map_or(Some(&[VARIADIC.into()][..]), |found| found.parameters.as_deref())
                .map(<[Name]>::to_vec);
            if let Some(parameters) = parameters {
                arguments = self.arguments(&token, &parameters, &mut pending, &mut span)?;
            }
            let Some(definition) = definition else {
                self.pragma(span, &tokens_at(spell(&arguments[0]).trim_matches('"'), span), depth, output)?;
                continue;
            };
            let mut body = self.substitute(&definition, &arguments, span, depth)?;
            if let Some(first) = body.first_mut() {
                (first.after_space, first.starts_line) = (token.after_space, token.starts_line);
            }
            self.active.push(token.text.clone());
            pending.push(Token { kind: Kind::End, ..token });
            pending.extend(body.into_iter().rev());
        }
        Ok(())
    }

    /// Appends a token that is no macro, or what it stands for if it is predefined.
    fn pass_on(&mut self, token: Token, output: &mut Vec<Token>) {
        let number = match &*token.text {
            "__LINE__" => self.sources.line(token.span),
            "__COUNTER__" => {
                self.counter += 1;
                self.counter - 1
            }
            "struct" if let Some(bytes) = &self.packing => {
                return output.extend(tokens_at(&format!("struct __attribute__((packed({bytes})))"), token.span));
            }
            _ => return output.push(token),
        };
        output.push(Token { kind: Kind::Number, text: number.to_string().into(), ..token });
    }

    fn next(&mut self, pending: &mut Vec<Token>) -> Option<Token> {
        while pending.pop_if(|token| token.kind == Kind::End).is_some() {
            self.active.pop();
        }
        pending.pop()
    }

    fn spend(&mut self, tokens: usize, span: Span) -> Fallible<()> {
        self.spent += tokens;
        if self.spent > limits::MACRO_TOKENS {
            return fail(span, format!("macros expand to more than {} tokens", limits::MACRO_TOKENS));
        }
        Ok(())
    }

    fn arguments(
        &mut self,
        name: &Token,
        parameters: &[Name],
        pending: &mut Vec<Token>,
        span: &mut Span,
    ) -> Fallible<Vec<Vec<Token>>> {
        let variadic = parameters.last().is_some_and(|last| &**last == VARIADIC);
        let (mut arguments, mut current, mut open) = (Vec::new(), Vec::new(), 1);
        self.next(pending);
        while open > 0 {
            let Some(token) = self.next(pending) else {
                return fail(name.span, format!("the arguments of `{}` have no closing `)`", name.text));
            };
            self.spend(1, name.span)?;
            *span = span.to(token.span);
            open += i32::from(token.is("(")) - i32::from(token.is(")"));
            if open == 0 || open == 1 && token.is(",") && !(variadic && arguments.len() + 1 == parameters.len()) {
                arguments.push(std::mem::take(&mut current));
            } else {
                current.push(token);
            }
        }
        if variadic && arguments.len() + 1 == parameters.len() || parameters.is_empty() && arguments[0].is_empty() {
            arguments.resize(parameters.len(), Vec::new());
        }
        if arguments.len() != parameters.len() {
            return fail(
                *span,
                format!("`{}` takes {} arguments, not {}", name.text, parameters.len(), arguments.len()),
            );
        }
        Ok(arguments)
    }

    fn substitute(
        &mut self,
        definition: &Macro,
        arguments: &[Vec<Token>],
        span: Span,
        depth: u32,
    ) -> Fallible<Vec<Token>> {
        let argument = |token: &Token| {
            definition.parameters.iter().flatten().position(|name| *name == token.text).map(|index| &arguments[index])
        };
        let body = &*with_options(&definition.body, arguments.last().is_some_and(|last| !last.is_empty()));
        let mut result: Vec<Token> = Vec::new();
        // Where the left operand of `##` starts in the result.
        let mut operand = 0;
        self.spend(1, span)?;
        for (index, token) in body.iter().enumerate().filter(|(_, token)| !token.is("##") && !token.is("#")) {
            let follows = |text| index > 0 && body[index - 1].is(text);
            let start = result.len();
            self.spend(1 + argument(token).map_or(0, Vec::len), span)?;
            match argument(token) {
                Some(tokens) if follows("#") => {
                    let text = format!("\"{}\"", spell(tokens).replace('"', "'"));
                    self.spend(text.len(), span)?;
                    result.push(Token::new(Kind::Text, &text, span));
                }
                Some(tokens) if follows("##") || body.get(index + 1).is_some_and(|next| next.is("##")) => {
                    result.extend_from_slice(tokens)
                }
                Some(tokens) => self.expand(tokens.clone(), depth + 1, &mut result)?,
                None => result.push(Token { span, ..token.clone() }),
            }
            self.spend(
                result[start..].iter().map(|token| 1 + token.text.len() / 64).sum::<usize>().saturating_sub(1),
                span,
            )?;
            if !follows("##") {
                operand = start;
            } else if token.is(VARIADIC) && result.len() == start {
                result.pop_if(|comma| comma.is(","));
            } else if operand < start && start < result.len() {
                let text = format!("{}{}", result[start - 1].text, result[start].text);
                self.spend(text.len(), span)?;
                result.splice(start - 1..=start, tokens_at(&text, span));
            }
        }
        Ok(result)
    }
}

/// Replaces each `__VA_OPT__(tokens)` with its tokens, or with nothing.
fn with_options(mut body: &[Token], keeps: bool) -> Vec<Token> {
    let mut result = Vec::new();
    while let Some(at) = body.windows(3).position(|three| three[0].is("__VA_OPT__") && three[1].is("(")) {
        let close = closing(body, at + 1);
        result.extend_from_slice(&body[..at]);
        result.extend_from_slice(&body[at + 2..if keeps { close } else { at + 2 }]);
        body = &body[close + 1..];
    }
    result.extend_from_slice(body);
    result
}

fn tokens_at(text: &str, span: Span) -> Vec<Token> {
    tokenize(text).into_iter().map(|token| Token { span, starts_line: false, ..token }).collect_vec()
}

fn macro_name(span: Span, tokens: &[Token]) -> Fallible<Name> {
    match tokens.first() {
        Some(name) if name.kind == Kind::Word => Ok(name.text.clone()),
        _ => fail(span, "expected a macro's name after this"),
    }
}

/// The tokens' text, with single spaces; cut short where no real pattern reaches.
pub fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if text.len() > 4096 {
            break;
        }
        if token.after_space && !text.is_empty() {
            text.push(' ');
        }
        text += &token.text;
    }
    text
}
