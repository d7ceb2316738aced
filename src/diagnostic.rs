//! Errors and notes as data. The editor and the terminal each render them in their own way.

use serde::Serialize;

/// A pattern, or one of its files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub(crate) u32);

impl FileId {
    /// The pattern's own text.
    pub const PATTERN: Self = Self(0);
}

/// A range in the pattern's text, or in the file that is named beside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Span {
    #[serde(skip)]
    pub file: FileId,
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
    /// The file that the span lies in; absent for the pattern itself.
    pub file: Option<String>,
    /// Counted from 1, in characters; 0 without a span.
    pub line: u32,
    pub column: u32,
    pub help: Option<String>,
    pub fix: Option<Box<Fix>>,
}

impl Diagnostic {
    pub fn new(severity: Severity, span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Self {
            severity,
            message: message.into(),
            span: span.into(),
            file: None,
            line: 0,
            column: 0,
            help: None,
            fix: None,
        }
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
    /// In the pattern's own text.
    pub fn new(start: u32, end: u32) -> Self {
        Self { file: FileId::PATTERN, start, end }
    }

    /// The smallest span that holds both, if they are in one file.
    pub fn to(self, other: Self) -> Self {
        if self.file != other.file {
            return self;
        }
        Self { start: self.start.min(other.start), end: self.end.max(other.end), ..self }
    }

    /// The text that the span covers, given the text of its file.
    pub fn text(self, source: &str) -> &str {
        source.get(self.start as usize..self.end as usize).unwrap_or_default()
    }
}
