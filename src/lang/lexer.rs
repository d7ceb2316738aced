//! Splits text into tokens. Nothing fails here: a stray character is a token, which the parser reports if it gets there.

use super::limits;
use crate::diagnostic::{FileId, Span};
use crate::ptx;
use logos::{Lexer, Logos};
use std::rc::Rc;

pub type Name = Rc<str>;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Word,
    #[regex(r"\.?[0-9]", number)]
    Number,
    #[token("'", |lexer| quoted(lexer, b'\''))]
    Character,
    #[token("\"", |lexer| quoted(lexer, b'"'))]
    #[token("R\"", raw_text)]
    Text,
    // `>>` is two tokens, since it may close two lists of template arguments.
    #[regex(r"[-+*/%^&|<>=!]=?|[~?:;,.(){}\[\]#]|\+\+|--|&&|\|\||<<[<=]?|->|::|##|\.\.\.")]
    Symbol,
    #[regex(r"[ \t\x0b\x0c]+|\\[ \t]*(\r\n|\r|\n)|[\u{a0}\u{2000}-\u{200f}\u{202f}\u{2060}\u{3000}\u{feff}]")]
    #[token("//", line_comment)]
    #[token("/*", block_comment)]
    Space,
    #[regex(r"[\r\n]")]
    Newline,
    /// A whole module.
    Ptx,
    Stray,
    /// `#pragma unroll`, followed by its factor in parentheses.
    Unroll,
    End,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub text: Name,
    pub span: Span,
    pub starts_line: bool,
    pub after_space: bool,
    /// The name of a macro, met inside its own expansion.
    pub inert: bool,
}

impl Token {
    pub fn new(kind: Kind, text: &str, span: Span) -> Self {
        Self { kind, text: text.into(), span, starts_line: false, after_space: true, inert: false }
    }

    pub fn is(&self, text: &str) -> bool {
        &*self.text == text
    }
}

pub fn tokenize(source: &str) -> Vec<Token> {
    tokenize_file(source, FileId::PATTERN)
}

pub fn tokenize_file(source: &str, file: FileId) -> Vec<Token> {
    tokenize_within(source, file, usize::MAX).unwrap_or_default().0
}

/// The tokens and the bytes outside PTX modules, which have limits of their own. `None` past `most_bytes` of those.
pub fn tokenize_within(source: &str, file: FileId, most_bytes: usize) -> Option<(Vec<Token>, usize)> {
    let (mut tokens, mut bytes) = (Vec::new(), 0);
    let (mut starts_line, mut after_space) = (true, true);
    let mut lexer = Kind::lexer(source);
    while let Some(mut kind) = lexer.next() {
        let rest = &source[lexer.span().start..];
        if starts_line && kind == Ok(Kind::Symbol) && ptx::starts_module(rest) {
            lexer.bump(ptx::module_length(rest) - 1);
            kind = Ok(Kind::Ptx);
        }
        let range = lexer.span();
        bytes += if kind == Ok(Kind::Ptx) { 0 } else { range.len() };
        if bytes > most_bytes {
            return None;
        }
        match kind.unwrap_or(Kind::Stray) {
            Kind::Space => after_space = true,
            Kind::Newline => (starts_line, after_space) = (true, true),
            kind => {
                let is_too_long = !matches!(kind, Kind::Text | Kind::Ptx) && range.len() > limits::WORD_BYTES;
                let kind = if is_too_long { Kind::Stray } else { kind };
                let span = Span { file, start: range.start as u32, end: range.end as u32 };
                tokens.push(Token { starts_line, after_space, ..Token::new(kind, span.text(source), span) });
                (starts_line, after_space) = (false, false);
            }
        }
    }
    Some((tokens, bytes))
}

/// The index of the bracket that closes the one at `open`, or of the last token.
pub fn closing(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth +=
            i32::from(matches!(&*token.text, "(" | "[" | "{")) - i32::from(matches!(&*token.text, ")" | "]" | "}"));
        depth <= 0
    };
    tokens[open..].iter().position(closes).map_or(tokens.len() - 1, |offset| open + offset)
}

/// C's preprocessing number: digits, letters, points, separators and signed exponents.
fn number(lexer: &mut Lexer<Kind>) {
    let mut previous = b'0';
    let length = lexer.remainder().bytes().take_while(|&byte| {
        let exponent = matches!(std::mem::replace(&mut previous, byte), b'e' | b'E' | b'p' | b'P');
        byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'\'' | b'_') || exponent && matches!(byte, b'+' | b'-')
    });
    lexer.bump(length.count());
}

fn quoted(lexer: &mut Lexer<Kind>, quote: u8) -> bool {
    let rest = lexer.remainder().as_bytes();
    let mut at = 0;
    while at < rest.len() && rest[at] != quote && rest[at] != b'\n' {
        at += if rest[at..].starts_with(b"\\\r\n") { 3 } else { 1 + usize::from(rest[at] == b'\\') };
    }
    let closed = rest.get(at) == Some(&quote);
    lexer.bump((at + usize::from(closed)).min(rest.len()));
    closed
}

/// `R"mark(...)mark"`.
fn raw_text(lexer: &mut Lexer<Kind>) -> bool {
    let Some(mark) = raw_mark(lexer.remainder()) else { return quoted(lexer, b'"') };
    let close = format!("){mark}\"");
    let end = lexer.remainder().find(&close);
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + close.len()));
    end.is_some()
}

/// What stands between `R"` and the parenthesis: up to 16 characters.
fn raw_mark(text: &str) -> Option<&str> {
    let length = text.bytes().take(17).position(|byte| byte == b'(' || byte <= b' ')?;
    text[length..].starts_with('(').then(|| &text[..length])
}

/// The text between a raw string's parentheses.
pub fn raw_contents(token: &Token) -> Option<&str> {
    let text = token.text.strip_prefix("R\"").filter(|_| token.kind == Kind::Text)?;
    let mark = raw_mark(text)?.len();
    text.get(mark + 1..text.len() - mark - 2)
}

/// A backslash at the end of a line continues the comment.
fn line_comment(lexer: &mut Lexer<Kind>) {
    loop {
        let rest = lexer.remainder();
        let (line, after) = rest.split_at(rest.find(['\r', '\n']).unwrap_or(rest.len()));
        lexer.bump(line.len());
        if after.is_empty() || !line.trim_end_matches([' ', '\t']).ends_with('\\') {
            return;
        }
        lexer.bump(if after.starts_with("\r\n") { 2 } else { 1 });
    }
}

fn block_comment(lexer: &mut Lexer<Kind>) -> bool {
    let end = lexer.remainder().find("*/");
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + 2));
    end.is_some()
}

/// Whether `word` is in a list of words with spaces between them.
pub fn among(list: &str, word: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|item| item == word.as_bytes())
}
