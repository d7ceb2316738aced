//! Splits PTX into tokens, one at a time. Nothing fails here: a stray character is a token, which the parser reports.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name, with any qualifiers: `ld.global.L1::evict_last.b32`, `%tid.x`.
    Word,
    /// One word after a point: `.reg`.
    Directive,
    Number,
    /// With its quotes.
    Text,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// In bytes, from the start of the text.
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// The first token at or after `from`.
pub fn token(text: &str, from: usize) -> Token<'_> {
    let start = skip_blanks(text, from);
    let rest = &text[start..];
    let (kind, length) = match rest.as_bytes() {
        [] => (Kind::End, 0),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(rest.as_bytes())),
        [b'.', next, ..] if is_word(*next) => (Kind::Directive, 1 + part_length(&rest.as_bytes()[1..])),
        [b'%', next, ..] if is_word(*next) => (Kind::Word, 1 + word_length(&rest.as_bytes()[1..])),
        [first, ..] if is_word(*first) => (Kind::Word, word_length(rest.as_bytes())),
        [b'"', ..] => (Kind::Text, text_length(rest)),
        [b'<' | b'>' | b'=' | b'!', b'=', ..] => (Kind::Symbol, 2),
        [first @ (b'<' | b'>' | b'&' | b'|'), next, ..] if first == next => (Kind::Symbol, 2),
        _ => (Kind::Symbol, rest.chars().next().map_or(0, char::len_utf8)),
    };
    Token { kind, text: &rest[..length], start }
}

/// Finds the `}` for a `{` that ends at `at`, without the cost of making tokens.
pub fn closing_brace(text: &str, mut at: usize) -> Option<usize> {
    let mut depth = 1;
    loop {
        at += text.as_bytes()[at..].iter().position(|byte| matches!(byte, b'{' | b'}' | b'"' | b'/'))?;
        at = match text.as_bytes()[at..] {
            [b'/', b'/' | b'*', ..] => skip_blanks(text, at),
            [b'"', ..] => at + text_length(&text[at..]),
            [b'}', ..] if depth == 1 => return Some(at),
            [first, ..] => {
                depth += i64::from(first == b'{') - i64::from(first == b'}');
                at + 1
            }
            [] => return None,
        }
    }
}

/// Where the line that holds `from` ends.
pub fn line_end(text: &str, from: usize) -> usize {
    from + text.as_bytes()[from..].iter().take_while(|byte| !matches!(byte, b'\n' | b'\r')).count()
}

fn skip_blanks(text: &str, mut at: usize) -> usize {
    loop {
        at = match text.as_bytes()[at..] {
            [b' ' | b'\t'..=b'\r', ..] => at + 1,
            [b'/', b'/', ..] => line_end(text, at),
            [b'/', b'*', ..] => text[at + 2..].find("*/").map_or(text.len(), |length| at + length + 4),
            [0x80..=0xff, ..] if let Some(blank) = text[at..].chars().next().filter(is_blank) => at + blank.len_utf8(),
            _ => return at,
        }
    }
}

/// The spaces and invisible marks that come with pasted text.
fn is_blank(character: &char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

/// Of a name or one qualifier, which may hold `::`.
fn part_length(bytes: &[u8]) -> usize {
    let mut length = 0;
    loop {
        match bytes[length..] {
            [byte, ..] if is_word(byte) => length += 1,
            [b':', b':', byte, ..] if is_word(byte) => length += 3,
            _ => return length,
        }
    }
}

fn word_length(bytes: &[u8]) -> usize {
    let mut length = part_length(bytes);
    while matches!(bytes[length..], [b'.', next, ..] if is_word(next)) {
        length += 1 + part_length(&bytes[length + 1..]);
    }
    length
}

fn number_length(bytes: &[u8]) -> usize {
    let is_decimal = !matches!(bytes, [b'0', b'x' | b'X' | b'f' | b'F' | b'd' | b'D', ..]);
    let is_exponent_sign =
        |at: usize| is_decimal && matches!(bytes[at], b'+' | b'-') && matches!(bytes[at - 1], b'e' | b'E');
    (0..bytes.len()).take_while(|&at| is_word(bytes[at]) || bytes[at] == b'.' || is_exponent_sign(at)).count()
}

/// A string with no closing quote ends with its line.
fn text_length(rest: &str) -> usize {
    match rest[1..].find(['"', '\n']) {
        Some(length) => length + 1 + usize::from(rest.as_bytes()[length + 1] == b'"'),
        None => rest.len(),
    }
}
