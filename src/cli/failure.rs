//! Messages on standard error, and the exit status that goes with them.

use super::args::Loaded;
use crate::Diagnostic;
use crate::diagnostic::Severity;
use crate::lang::limits;
use crate::sources::Sources;
use codespan_reporting::diagnostic::{self as rendered, Label};
use codespan_reporting::files::SimpleFiles;
use codespan_reporting::term::termcolor::{ColorChoice, StandardStream};
use codespan_reporting::term::{self, Config};
use std::io::{IsTerminal, stderr};

const FAULT_IN_PATTERN: u8 = 1;
const WRONG_USAGE: u8 = 2;
const GREW: u8 = 3;

pub struct Failure {
    status: u8,
    name: String,
    sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    /// The results, where there are some in spite of it.
    pub output: Option<String>,
}

impl Failure {
    pub fn usage(message: String) -> Self {
        Diagnostic::error(None, message).into()
    }

    pub fn fault(message: String) -> Self {
        Self { status: FAULT_IN_PATTERN, ..Self::usage(message) }
    }

    pub fn growth(diagnostic: Diagnostic) -> Self {
        Self { status: GREW, ..diagnostic.into() }
    }

    pub fn report(self) -> u8 {
        show(&self.name, &self.sources, &self.diagnostics);
        self.status
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            status: WRONG_USAGE,
            name: String::new(),
            sources: Sources::default(),
            diagnostics: vec![diagnostic],
            output: None,
        }
    }
}

impl Loaded {
    /// An error with no place in the text comes from an option, unless the text is too long to read.
    pub fn failure(&self, diagnostics: Vec<Diagnostic>) -> Failure {
        let in_pattern = diagnostics.iter().any(|d| d.severity == Severity::Error && d.span.is_some());
        let status =
            if in_pattern || self.job.source.len() > limits::SOURCE_BYTES { FAULT_IN_PATTERN } else { WRONG_USAGE };
        Failure { status, name: self.name.clone(), sources: self.sources(), diagnostics, output: None }
    }

    /// Warns that a sweep skips a value.
    pub fn left_out(&self, constant: &str, value: i64, errors: &[Diagnostic]) {
        let cause = errors.iter().find(|d| d.severity == Severity::Error).map_or("", |error| &error.message);
        self.show(&[Diagnostic::new(Severity::Warning, None, format!("{constant} = {value} is left out: {cause}"))]);
    }

    pub fn show(&self, diagnostics: &[Diagnostic]) {
        show(&self.name, &self.sources(), diagnostics);
    }

    fn sources(&self) -> Sources {
        Sources::new(&self.job.source, &self.job.options.files)
    }
}

fn show(name: &str, sources: &Sources, diagnostics: &[Diagnostic]) {
    let mut out = StandardStream::stderr(if stderr().is_terminal() { ColorChoice::Auto } else { ColorChoice::Never });
    for diagnostic in diagnostics {
        let mut files = SimpleFiles::new();
        let label = diagnostic.span.map(|span| {
            // A byte-order mark takes no column.
            let text = sources.text(span.file);
            let visible = text.trim_start_matches('\u{feff}');
            let place = |offset: u32| (offset as usize).saturating_sub(text.len() - visible.len());
            let file = files.add(sources.name(span.file).unwrap_or(name), visible);
            Label::primary(file, place(span.start)..place(span.end))
        });
        let severity = match diagnostic.severity {
            Severity::Error => rendered::Severity::Error,
            Severity::Warning => rendered::Severity::Warning,
            Severity::Note => rendered::Severity::Note,
        };
        let help = diagnostic.help.iter().map(|help| format!("help: {help}"));
        // A fix of whole lines, such as the buffers and launch of a pasted kernel, is there to be copied.
        let edits = diagnostic.fix.iter().flat_map(|fix| &fix.edits).filter(|edit| edit.text.contains('\n'));
        let message = rendered::Diagnostic::new(severity)
            .with_message(&diagnostic.message)
            .with_labels_iter(label)
            .with_notes_iter(help.chain(edits.map(|edit| format!("try:\n{}", edit.text.trim()))));
        // With standard error closed there is nobody left to tell.
        let _ = term::emit_to_write_style(&mut out, &Config::default(), &files, &message);
    }
}
