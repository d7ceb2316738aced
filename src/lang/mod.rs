//! From a pattern's text to a checked [`Program`].
//!
//! ```text
//! text -> lexer -> preprocess -> parser -> ast -> lower -> program
//! ```
//!
//! The headers that a kernel would include are a *prelude*, written in the language itself.

pub(crate) mod ast;
pub mod edit;
pub(crate) mod lexer;
pub mod limits;
mod lower;
mod outline;
mod parser;
pub(crate) mod preprocess;
pub mod program;

mod scopes;
mod types;

pub use outline::{BufferOutline, ConstantOutline, Outline, SettingOutline, outline};

use crate::diagnostic::{Diagnostic, Span};
use crate::options::Options;
use lower::Lowerer;
use program::Program;

type Fallible<T> = Result<T, Box<Diagnostic>>;

fn fail<T>(span: Span, message: impl Into<String>) -> Fallible<T> {
    Err(Diagnostic::error(span, message).into())
}

const PRELUDE: &str = concat!(include_str!("prelude/cuda.h"), include_str!("prelude/ascend.h"));

/// A pattern's top-level statements, less those that have errors.
pub(crate) struct Parsed {
    prelude: Vec<ast::Stmt>,
    pub items: Vec<ast::Stmt>,
    pub errors: Vec<Diagnostic>,
}

pub(crate) fn parse(source: &str) -> Parsed {
    let (mut preprocessor, mut parser, mut errors) =
        (preprocess::Preprocessor::default(), parser::Parser::default(), Vec::new());
    let mut read = |text: &str, has_spans: bool| {
        if text.len() > limits::SOURCE_BYTES {
            errors.push(Diagnostic::error(
                None,
                format!("a pattern has at most {} KiB of text", limits::SOURCE_BYTES >> 10),
            ));
            return Vec::new();
        }
        let (mut tokens, mut expanded) = (lexer::tokenize(text), Vec::new());
        tokens.iter_mut().filter(|_| !has_spans).for_each(|token| token.span = Span::default());
        let error = preprocessor.run(&tokens, &mut expanded).err();
        let items = parser.file(expanded, &mut errors);
        // The text stops short after the preprocessor's error, which explains any others.
        if let Some(error) = error {
            errors = vec![*error];
        }
        items
    };
    Parsed { prelude: read(PRELUDE, false), items: read(source, true), errors }
}

/// Checks a pattern, with the constants and hints of `options` in place of its own.
pub fn compile(source: &str, options: &Options) -> Result<Program, Vec<Diagnostic>> {
    let locate =
        |diagnostics: Vec<Diagnostic>| diagnostics.into_iter().map(|diagnostic| diagnostic.locate(source)).collect();
    let parsed = parse(source);
    if !parsed.errors.is_empty() {
        return Err(locate(parsed.errors));
    }
    let program = check(source, &parsed, options).map_err(|error| locate(vec![*error]))?;
    Ok(Program { diagnostics: locate(program.diagnostics), ..program })
}

fn check(source: &str, parsed: &Parsed, options: &Options) -> Fallible<Program> {
    let mut lowerer = Lowerer::new(&parsed.prelude, options)?;
    parsed.items.iter().try_for_each(|item| lowerer.item(item))?;
    lowerer.check_preferences()?;
    if lowerer.program.kernels.is_empty() {
        return Err(lowerer.missing_launch(source).into());
    }
    lowerer.check_options()?;
    Ok(lowerer.program)
}
