//! The error for a pattern that launches nothing.

use super::ast::Stmt;
use super::lower::Lowerer;
use crate::diagnostic::Diagnostic;

pub fn missing_launch(_: &str, _: &[Stmt], lowerer: &mut Lowerer) -> Diagnostic {
    Diagnostic::error(lowerer.host.kernels.first().map(|kernel| kernel.name.span), "nothing is launched")
}
