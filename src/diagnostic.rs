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

    /// Fills in the line and column.
    pub fn locate(self, source: &str) -> Self {
        let (line, column) = self.span.map_or((0, 0), |span| span.position(source));
        Self { line, column, ..self }
    }
}

impl Span {
    /// The line and column where the span starts, counted from 1.
    pub fn position(self, source: &str) -> (u32, u32) {
        let before = source.get(..self.start as usize).unwrap_or(source).trim_start_matches('\u{feff}');
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() as u32 + 1, last_line.chars().count() as u32 + 1)
    }
}
