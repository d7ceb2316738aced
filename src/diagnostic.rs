//! Errors and notes as data. The editor and the terminal each render them in their own way.

use serde::Serialize;

/// A range of bytes in the pattern's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// Replaces a span of the text.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

/// A change that resolves a diagnostic in one click.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// Absent when the cause lies outside the pattern: in an option or a device file.
    pub span: Option<Span>,
    /// Counted from 1, in characters; 0 without a span.
    pub line: u32,
    pub column: u32,
    pub help: Option<String>,
    pub fix: Option<Box<Fix>>,
}

impl Diagnostic {
    pub fn new(severity: Severity, span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Self { severity, message: message.into(), span: span.into(), line: 0, column: 0, help: None, fix: None }
    }

    pub fn error(span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, span, message)
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Points at `span`, and so does a fix that had no place yet.
    pub fn at(mut self, span: Span) -> Self {
        self.span = Some(span);
        for edit in self.fix.iter_mut().flat_map(|fix| &mut fix.edits).filter(|edit| edit.span == Span::default()) {
            edit.span = span;
        }
        self
    }

    pub fn with_fix(self, title: impl Into<String>, span: Span, text: impl Into<String>) -> Self {
        let edits = vec![Edit { span, text: text.into() }];
        Self { fix: Some(Box::new(Fix { title: title.into(), edits })), ..self }
    }

    /// Offers the candidate that `word`, the text at the span, is most likely a misspelling of.
    pub fn suggest(self, word: &str, candidates: &[&str]) -> Self {
        let Some(nearest) = nearest(word, candidates) else { return self };
        let span = self.span.unwrap_or_default();
        self.with_help(format!("did you mean `{nearest}`?")).with_fix(format!("Change to `{nearest}`"), span, nearest)
    }

    /// Fills in the line and column.
    pub fn locate(self, source: &str) -> Self {
        let (line, column) = self.span.map_or((0, 0), |span| span.position(source));
        Self { line, column, fix: self.fix.filter(|_| self.span.is_some()), ..self }
    }
}

/// The closest candidate, if a few slips of the fingers explain the difference.
fn nearest<'a>(word: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let allowed = (word.len() / 3).min(3);
    let lower = word.to_ascii_lowercase();
    let close = candidates
        .iter()
        .filter(|name| **name != word && word.len() <= 64 && name.len().abs_diff(word.len()) <= allowed);
    let scored = close.map(|name| (strsim::osa_distance(&lower, &name.to_ascii_lowercase()), *name));
    scored.min_by_key(|(distance, _)| *distance).filter(|(distance, _)| *distance <= allowed).map(|(_, name)| name)
}

impl Span {
    /// The smallest span that holds both.
    pub fn to(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// The text that the span covers.
    pub fn text(self, source: &str) -> &str {
        source.get(self.start as usize..self.end as usize).unwrap_or_default()
    }

    /// The line and column where the span starts, counted from 1.
    pub fn position(self, source: &str) -> (u32, u32) {
        let before = source.get(..self.start as usize).unwrap_or(source).trim_start_matches('\u{feff}');
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() as u32 + 1, last_line.chars().count() as u32 + 1)
    }
}
