//! Sorts a pattern's top level into what C++ allows there, and the statements that must move into a function.

use crate::lang::lexer::{Kind, Token, among, closing};
use crate::lang::preprocess::spell;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A type, a constant or a function.
    Definition,
    Buffer,
    Statement,
    /// The `device` line, or a host function that nothing calls, which may need a library that is not here.
    Unused,
}

/// A `buffer` line.
pub(super) struct Declaration {
    pub name: String,
    pub element: String,
    /// Those after the first, such as `[64]`.
    pub dimensions: String,
    pub formula: Option<String>,
}

pub(super) fn items(tokens: &[Token]) -> Vec<(Role, Range<usize>)> {
    let buffers = buffers(tokens);
    let mut items = vec![];
    let mut start = 0;
    while start < tokens.len() {
        let end = item_end(tokens, start) + 1;
        items.push((role(&tokens[start..end], tokens, &buffers), start..end));
        start = end;
    }
    items
}

/// The `;` or `}` that ends the item.
fn item_end(tokens: &[Token], start: usize) -> usize {
    let mut at = start;
    let (mut takes_semicolon, mut is_template) = (false, false);
    while at + 1 < tokens.len() {
        let word = &*tokens[at].text;
        // A template's parameters say nothing about what follows them.
        let closes_parameters = word == ">" && !among("> ,", &tokens[at + 1].text);
        is_template = word == "template" || is_template && !closes_parameters;
        takes_semicolon |= !is_template && among("= struct class union enum do", word);
        let is_parameters = word == "(" && !among("__align__ alignas __attribute__", &tokens[at.max(1) - 1].text);
        if among("( [ {", word) {
            at = closing(tokens, at);
        }
        let next = tokens.get(at + 1).map_or("", |next| &next.text);
        takes_semicolon &= !(is_parameters && next == "{");
        if (word == ";" || word == "{" && !takes_semicolon && !among("; ,", next)) && next != "else" {
            break;
        }
        at += 1;
    }
    at.min(tokens.len() - 1)
}

fn role(item: &[Token], all: &[Token], buffers: &[Declaration]) -> Role {
    let first = &*item[0].text;
    let body = if first == "template" { "{" } else { "{ =" };
    let head = &item[..item.iter().position(|token| among(body, &token.text)).unwrap_or(item.len())];
    let has = |words| head.iter().any(|token| among(words, &token.text));
    if item.get(1).is_some_and(|second| second.kind == Kind::Word) && among("device buffer set", first) {
        return [("device", Role::Unused), ("buffer", Role::Buffer)]
            .iter()
            .find(|r| r.0 == first)
            .map_or(Role::Statement, |r| r.1);
    }
    if among("for while do if switch {", first) || item[0].is("#") || has("<<<") {
        Role::Statement
    } else if has(
        "__global__ __device__ __constant__ constexpr struct class union enum typedef using namespace static_assert",
    ) {
        Role::Definition
    } else if let Some(open) = head.iter().position(|token| token.is("(")).filter(|_| item[item.len() - 1].is("}")) {
        let mentions =
            |tokens: &[Token]| tokens.iter().filter(|token| token.text == item[open.max(1) - 1].text).count();
        if mentions(all) > mentions(item) { Role::Definition } else { Role::Unused }
    } else if has("const template extern") && !item.iter().any(|token| buffers.iter().any(|b| token.is(&b.name))) {
        Role::Definition
    } else {
        Role::Statement
    }
}

pub(super) fn buffers(tokens: &[Token]) -> Vec<Declaration> {
    let mut buffers = vec![];
    let mut start = 0;
    while start < tokens.len() {
        let end = item_end(tokens, start);
        buffers.extend(declaration(&tokens[start..end]));
        start = end + 1;
    }
    buffers
}

pub(super) fn declaration(item: &[Token]) -> Option<Declaration> {
    let open = item.iter().position(|token| token.is("[")).filter(|&open| open > 2 && item[0].is("buffer"))?;
    let after = &item[closing(item, open) + 1..];
    let formula = after.iter().position(|token| token.is("="));
    let dimensions = after.iter().position(|token| among("hint = ;", &token.text)).unwrap_or(after.len());
    Some(Declaration {
        name: item[open - 1].text.to_string(),
        element: spell(&item[1..open - 1]),
        dimensions: spell(&after[..dimensions]),
        formula: formula.map(|equals| spell(&after[equals + 1..]).trim_end_matches(';').to_owned()),
    })
}
