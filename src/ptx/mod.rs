//! From PTX to the program form.
//!
//! ```text
//! text -> lexer -> parser -> syntax -> resolve -> code -> regions, spaces -> lower -> ir
//! ```
//!
//! A module and an `asm` statement take the same path. [`opcode`] is the one table of instructions.

mod code;
mod lexer;
pub mod limits;
mod lower;
pub mod names;
mod opcode;
mod parser;
mod regions;
mod resolve;
mod spaces;
mod syntax;
pub mod tensor_map;
mod types;

pub use lower::{InlineOperand, lower_entry, lower_inline, parameters};
pub use parser::{module_length, starts_module};
pub use syntax::{Declaration, Function, Module};
pub use types::Type;

use crate::diagnostic::{Diagnostic, Span};

type Fallible<T> = Result<T, Box<Diagnostic>>;

fn fail<T>(span: Span, message: impl Into<String>) -> Fallible<T> {
    Err(Diagnostic::error(span, message).into())
}

fn too_deep<T>(span: Span) -> Fallible<T> {
    fail(span, format!("the loops and branches here are nested more than {} deep", limits::CONTROL_NESTING))
}
