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

mod scopes;
mod types;

pub use outline::{BufferOutline, ConstantOutline, Outline, SettingOutline, outline};

use crate::diagnostic::{Diagnostic, Span};
use crate::ir::Program;
use crate::options::Options;
use lower::Lowerer;

type Fallible<T> = Result<T, Box<Diagnostic>>;

fn fail<T>(span: Span, message: impl Into<String>) -> Fallible<T> {
    Err(Diagnostic::error(span, message).into())
}

/// A pattern's top-level statements, less those that have errors.
pub(crate) struct Parsed {
    pub items: Vec<ast::Stmt>,
    pub errors: Vec<Diagnostic>,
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
        let items = self.parser.file(expanded, &mut errors);
        // The text stops short at the preprocessor's error, which explains any others.
        Parsed { items, errors: error.map_or(errors, |error| vec![*error]) }
    }
}

thread_local! {
    /// Its tokens have empty spans, so that what happens inside it is reported at the user's call.
    static PRELUDE: (Reader, Parsed) = {
        let mut tokens = lexer::tokenize(concat!(include_str!("prelude/cuda.h"), include_str!("prelude/ascend.h")));
        tokens.iter_mut().for_each(|token| token.span = Span::default());
        let mut reader = Reader::default();
        let parsed = reader.read(&tokens);
        debug_assert!(parsed.errors.is_empty());
        (reader, parsed)
    };
}

pub(crate) fn parse(source: &str) -> Parsed {
    if source.len() > limits::SOURCE_BYTES {
        let message = format!("a pattern has at most {} KiB of text", limits::SOURCE_BYTES >> 10);
        return Parsed { items: Vec::new(), errors: vec![Diagnostic::error(None, message)] };
    }
    PRELUDE.with(|(reader, _)| reader.clone()).read(&lexer::tokenize(source))
}

/// A checker that has the prelude's definitions.
fn lowerer(options: &Options) -> Fallible<Lowerer> {
    PRELUDE.with(|(_, prelude)| Lowerer::new(&prelude.items, options))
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
    let mut lowerer = lowerer(options)?;
    parsed.items.iter().try_for_each(|item| lowerer.item(item))?;
    lowerer.check_preferences()?;
    if lowerer.program.kernels.is_empty() {
        return Err(lowerer.missing_launch(source).into());
    }
    lowerer.check_options()?;
    Ok(lowerer.program)
}
