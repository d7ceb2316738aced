//! The changes that a control makes to a pattern's text. Each touches as little as it can, and none needs the
//! pattern to be free of errors. There are no edits for a name that is not there.
//!
//! Each takes the text alone, or the [`Sources`] with the headers that its declarations need. Only the text is edited.

mod hint_list;

use super::ast::{ExprKind, Stmt, StmtKind};
use super::{Outline, lexer, outline, parse_sources};
use crate::collect::Collect;
use crate::diagnostic::{Edit, FileId, Span};
use crate::hint::{self, Hint, HintKind, Slot};
use crate::options::Options;
use crate::sources::Sources;
use hint_list::HintList;

/// Applies edits that do not overlap.
pub fn apply(source: &str, edits: &[Edit]) -> String {
    let (mut text, mut pending) = (source.to_string(), edits.iter().collect_vec());
    while let Some(last) = (0..pending.len()).max_by_key(|&at| pending[at].span.start) {
        let Edit { span, text: new } = pending.remove(last);
        text.replace_range(span.start as usize..span.end as usize, new);
    }
    text
}

/// The statements that the pattern itself has, and their outline.
fn read(sources: &Sources) -> (Vec<Stmt>, Outline) {
    let mut parsed = parse_sources(sources, &Options::default());
    let outline = outline::of_sources(sources, &parsed);
    parsed.items.retain(|item| item.span.file == FileId::PATTERN);
    (parsed.items, outline)
}

/// A buffer's valid hints.
fn hints_of(outline: &Outline, buffer: &str) -> Vec<Hint> {
    let written = outline.buffers.iter().filter(|found| found.name == buffer).flat_map(|found| &found.hints);
    written.filter_map(|text| Hint::parse(text).ok()).collect_vec()
}

fn replace(source: &str, span: Span, text: String) -> Vec<Edit> {
    if span.text(source) == text { Vec::new() } else { vec![Edit { span, text }] }
}

/// The comments between the tokens of a piece of code.
fn comments_within(code: &str) -> String {
    let tokens = lexer::tokenize(code);
    let gaps = tokens.windows(2).map(|pair| &code[pair[0].span.end as usize..pair[1].span.start as usize]);
    gaps.map(hint_list::comments).collect()
}

/// Comments from inside the old value follow the new one.
fn replace_value(source: &str, span: Span, value: &str) -> Vec<Edit> {
    replace(source, span, format!("{value}{}", comments_within(span.text(source))))
}

/// Puts `hints` in place of the buffer's valid ones. Comments, mistakes and hints that stay are kept as written.
pub fn set_hints(pattern: impl Into<Sources>, buffer: &str, hints: &[Hint]) -> Vec<Edit> {
    let sources = pattern.into();
    let (source, (items, outline)) = (sources.text(FileId::PATTERN), read(&sources));
    let declared = items.iter().find_map(|item| match &item.kind {
        StmtKind::Buffer(found) if &*found.variable.name.text == buffer => Some(found),
        _ => None,
    });
    let Some(declared) = declared else { return Vec::new() };
    let before = hints_of(&outline, buffer);
    let written = HintList::read(declared.hint_span.text(source), declared.hints.len());
    let names = if written.is_some() { &declared.hints[..] } else { &[] };
    let mut list = written.unwrap_or_else(HintList::empty);
    let mut missing = hints.to_vec();
    for (index, (name, _)) in names.iter().enumerate() {
        let kind = HintKind::named(&name.text).ok();
        let valid = before.iter().find(|hint| Some(hint.kind) == kind);
        // A hint that goes hands its place to a new one of its slot.
        let is_new = |hint: &Hint| !names.iter().any(|(name, _)| &*name.text == hint.kind.name());
        let is_heir = |hint: &Hint| is_new(hint) && valid.is_some_and(|old| old.kind.slot() == hint.kind.slot());
        let same_kind = missing.iter().position(|hint| Some(hint.kind) == kind);
        match same_kind.or_else(|| missing.iter().position(is_heir)).map(|at| missing.remove(at)) {
            Some(hint) if Some(&hint) != valid => list.set(index, Some(hint.to_string())),
            None if valid.is_some() || &*name.text == "default" => list.set(index, None),
            _ => {}
        }
    }
    missing.iter().for_each(|hint| list.push(hint.to_string()));
    replace(source, declared.hint_span, list.text())
}

/// What choosing `choice` in one of a buffer's controls does: see [`hint::replace_slot`].
pub fn set_slot(pattern: impl Into<Sources>, buffer: &str, slot: Slot, choice: Option<Hint>) -> Vec<Edit> {
    let sources = pattern.into();
    let hints = hints_of(&read(&sources).1, buffer);
    set_hints(sources, buffer, &hint::replace_slot(&hints, slot, choice))
}

/// Keeps the unit that the value was written in, where the new value is a whole number of it.
pub fn set_constant(pattern: impl Into<Sources>, name: &str, value: i64) -> Vec<Edit> {
    let sources = pattern.into();
    let (source, (items, _)) = (sources.text(FileId::PATTERN), read(&sources));
    let written = items.iter().find_map(|item| match &item.kind {
        StmtKind::Variable(variable) if &*variable.name.text == name => variable.value.as_ref(),
        _ => None,
    });
    let Some(written) = written else { return Vec::new() };
    let words = lexer::tokenize(written.span.text(source));
    let words: Vec<&str> = words.iter().map(|word| &*word.text).collect_vec();
    // A size such as `64 * MiB / 16` keeps its divisor too.
    let divisor = match words[..] {
        [_, "*", _, "/", divisor] => divisor.parse().unwrap_or(1),
        _ => 1i64,
    };
    let units = [("GiB", 30), ("MiB", 20), ("KiB", 10)];
    let bytes =
        value.checked_mul(divisor).filter(|bytes| *bytes > 0 && units.iter().any(|unit| words.contains(&unit.0)));
    let in_unit = bytes.and_then(|bytes| {
        let (unit, shift) =
            units.into_iter().find(|&(_, shift)| bytes.trailing_zeros() >= shift && (shift < 30 || bytes >> 31 > 0))?;
        let (wide, divisor) = (
            if shift < 30 && bytes >> 31 > 0 { "LL" } else { "" },
            if divisor > 1 { format!(" / {divisor}") } else { String::new() },
        );
        Some(format!("{}{wide} * {unit}{divisor}", bytes >> shift))
    });
    let text = in_unit.unwrap_or_else(|| value.to_string());
    let text = if matches!(written.kind, ExprKind::Braces(_)) { format!("{{{text}}}") } else { text };
    replace_value(source, written.span, &text)
}

pub fn set_device(source: &str, id: &str) -> Vec<Edit> {
    let (items, _) = read(&source.into());
    let found =
        items.iter().find_map(|item| if let StmtKind::Device(found) = &item.kind { Some(found.span) } else { None });
    match found {
        Some(span) => replace(source, span, id.into()),
        None => {
            insert_line(source, lexer::tokenize(source).first().map(|token| token.span.start), format!("device {id};"))
        }
    }
}

/// Changes every `set` line with this name, such as `dlcm` or `registers(gemm)`, or adds one before the buffers.
/// `None` removes them.
pub fn set_setting(pattern: impl Into<Sources>, name: &str, value: Option<&str>) -> Vec<Edit> {
    let sources = pattern.into();
    let (source, (items, Outline { settings, .. })) = (sources.text(FileId::PATTERN), read(&sources));
    let values: Vec<Span> =
        settings.iter().filter(|setting| setting.name == name).map(|setting| setting.span).collect_vec();
    let Some(value) = value else {
        let holds = |item: &&Stmt| matches!(&item.kind, StmtKind::Set(setting) if values.contains(&setting.value.span));
        return items.iter().filter(holds).map(|item| remove_line(source, item.span)).collect_vec();
    };
    if !values.is_empty() {
        return values.into_iter().flat_map(|span| replace_value(source, span, value)).collect_vec();
    }
    // A value that names a constant must come after it.
    let words = lexer::tokenize(value);
    let used = |item: &Stmt| matches!(&item.kind, StmtKind::Variable(variable) if words.iter().any(|word| word.text == variable.name.text));
    let after = items.iter().rposition(used).map_or(0, |at| at + 1);
    let next = items[after..]
        .iter()
        .find(|item| matches!(item.kind, StmtKind::Buffer(_) | StmtKind::Launch(_) | StmtKind::Block(_)));
    insert_line(source, next.map(|item| item.span.start), format!("set {name} = {value};"))
}

/// Removes a statement but for its comments, and its line break if that leaves the line empty.
fn remove_line(source: &str, mut span: Span) -> Edit {
    let text = comments_within(span.text(source));
    let (before, rest) = (&source[..span.start as usize], &source[span.end as usize..]);
    if text.is_empty() && (before.is_empty() || before.ends_with('\n')) {
        span.end += ["\r\n", "\n"].into_iter().find(|ending| rest.starts_with(ending)).map_or(0, str::len) as u32;
    }
    Edit { span, text }
}

pub(super) fn line_break(source: &str) -> &'static str {
    if source.contains("\r\n") { "\r\n" } else { "\n" }
}

/// Adds a line before a position, or else at the end.
fn insert_line(source: &str, before: Option<u32>, line: String) -> Vec<Edit> {
    let (at, ending) = (before.unwrap_or(source.len() as u32), line_break(source));
    let opening = if before.is_none() && !source.is_empty() && !source.ends_with('\n') { ending } else { "" };
    vec![Edit { span: Span::new(at, at), text: format!("{opening}{line}{ending}") }]
}
