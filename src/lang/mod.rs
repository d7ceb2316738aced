//! From a pattern's text to a checked [`Program`].
//!
//! ```text
//! text -> lexer -> preprocess -> parser -> ast -> lower -> program
//! ```
//!
//! The headers that a kernel would include are a *prelude*, written in the language itself.

pub(crate) mod ast;
mod data;
pub mod edit;
mod include;
pub(crate) mod lexer;
pub mod limits;
mod lower;
mod outline;
mod parser;
mod pasted;
mod prelude;
pub(crate) mod preprocess;
mod scopes;
pub(crate) mod target;
mod types;

pub use include::{Mention, mentions};
pub use outline::{BufferOutline, ConstantOutline, Outline, SettingOutline, outline, outline_with};

use crate::collect::Collect;
use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::files::Files;
use crate::ir::Program;
use crate::options::Options;
use crate::sources::Sources;
use lower::Lowerer;

type Fallible<T> = Result<T, Box<Diagnostic>>;

fn fail<T>(span: Span, message: impl Into<String>) -> Fallible<T> {
    Err(Diagnostic::error(span, message).into())
}

const HOW_TO_GET_PTX: &str =
    "compile the kernel with `nvcc -ptx -lineinfo -arch=sm_90 kernel.cu`, and use its PTX instead";

/// The error for valid C++ that has no model here. `subject` ends with its verb.
fn unsupported(span: Span, subject: &str) -> Diagnostic {
    Diagnostic::error(span, format!("{subject} not supported")).with_help(HOW_TO_GET_PTX)
}

/// A pattern's top-level statements, less those that have errors.
#[derive(Default)]
pub(crate) struct Parsed {
    pub items: Vec<ast::Stmt>,
    pub errors: Vec<Diagnostic>,
    macros: Vec<(lexer::Name, Option<i64>)>,
    warning: Option<Diagnostic>,
}

/// The macros and names that the text so far has declared.
#[derive(Clone, Default)]
struct Reader {
    preprocessor: preprocess::Preprocessor,
    parser: parser::Parser,
}

impl Reader {
    fn read(&mut self, tokens: &[lexer::Token]) -> Parsed {
        let (mut expanded, mut errors) = (Vec::new(), Vec::new());
        let error = self.preprocessor.run(tokens, &mut expanded).err();
        let error = self.preprocessor.missing_module.take().map(Box::new).or(error);
        let items = self.parser.file(expanded, &mut errors);
        // The text stops short at the preprocessor's error, which explains any others.
        let errors = error.map_or(errors, |error| vec![*error]);
        Parsed { items, errors, macros: self.preprocessor.own_macros(), warning: self.preprocessor.header_error.take() }
    }
}

pub(crate) fn parse_sources(sources: &Sources, options: &Options) -> Parsed {
    let source = sources.text(FileId::PATTERN);
    let tokens = lexer::tokenize_within(source, FileId::PATTERN, limits::SOURCE_BYTES);
    let Some((tokens, _)) = tokens else {
        let message = format!("a pattern has at most {} KiB of text, apart from its PTX", limits::SOURCE_BYTES >> 10);
        return Parsed { errors: vec![Diagnostic::error(None, message)], ..Parsed::default() };
    };
    let mut reader = prelude::needed_by(sources).reader.clone();
    reader.preprocessor.sources = sources.clone();
    reader.read(&target::definitions(&tokens, sources, options));
    reader.read(&tokens)
}

/// A checker that has the prelude's definitions.
fn lowerer(sources: &Sources, options: &Options) -> Fallible<Lowerer> {
    let mut lowerer = Lowerer::new(&prelude::needed_by(sources).items, options)?;
    lowerer.program.sources = sources.clone();
    Ok(lowerer)
}

/// Checks a pattern, with the constants and hints of `options` in place of its own.
pub fn compile(source: &str, options: &Options) -> Result<Program, Vec<Diagnostic>> {
    let sources = Sources::new(source, &options.files);
    check_files(&options.files).map_err(|error| vec![error])?;
    let parsed = parse_sources(&sources, options);
    let warning = parsed.warning.clone();
    let locate = |diagnostics: Vec<Diagnostic>| {
        diagnostics.into_iter().chain(warning.clone()).map(|diagnostic| diagnostic.locate(&sources)).collect_vec()
    };
    let checked = if parsed.errors.is_empty() { check(&sources, &parsed, options) } else { Err(parsed.errors) };
    let program = checked.map_err(|errors| locate(pasted::cause(source).map_or(errors, |cause| vec![cause])))?;
    Ok(Program { diagnostics: locate(program.diagnostics), ..program })
}

fn check_files(files: &Files) -> Result<(), Diagnostic> {
    let message = match files.iter().find(|(_, file)| file.bytes().len() > limits::FILE_BYTES) {
        Some((name, _)) => format!("`{name}` is too long: a file has at most {} MiB", limits::FILE_BYTES >> 20),
        None if files.len() > limits::FILES => format!("a pattern has at most {} files", limits::FILES),
        None => return Ok(()),
    };
    Err(Diagnostic::error(None, message))
}

fn check(sources: &Sources, parsed: &Parsed, options: &Options) -> Result<Program, Vec<Diagnostic>> {
    let alone = |error: Box<Diagnostic>| vec![*error];
    let mut lowerer = lowerer(sources, options).map_err(alone)?;
    for item in &parsed.items {
        if let ast::StmtKind::Variable(variable) = &item.kind
            && (!variable.storage.is_extern || variable.value.is_some())
        {
            lowerer.host.defined.insert(variable.name.text.clone());
        }
    }
    parsed.items.iter().try_for_each(|item| lowerer.item(item)).map_err(alone)?;
    if lowerer.host.kernels.is_empty() && lowerer.program.kernels.is_empty() && !lowerer.host.skipped.is_empty() {
        return Err(lowerer.host.skipped);
    }
    lowerer.check_preferences().map_err(alone)?;
    if lowerer.program.kernels.is_empty() {
        lowerer.host.macros.clone_from(&parsed.macros);
        return Err(vec![lowerer.missing_launch(sources.text(FileId::PATTERN), options)]);
    }
    lowerer.check_options().map_err(alone)?;
    lowerer.note_skipped();
    Ok(lowerer.program)
}
