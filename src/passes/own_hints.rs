//! The hints that the kernels themselves carry, by buffer: those that `set own_hints = ignore;` turns off.

use super::points_to::reaches;
use crate::diagnostic::Span;
use crate::hint::{OwnHints, Slot};
use crate::ir::Program;
use serde::Serialize;

/// A hint that some access to a buffer has inside a kernel.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct OwnHint {
    pub buffer: String,
    /// As `hint(...)` spells it.
    pub hint: String,
    pub slot: Slot,
    /// The first access that has it.
    pub span: Span,
    /// Every launch of its kernel runs without it.
    pub ignored: bool,
}

/// For each kernel: `Ignore` if all its launches say so.
pub(crate) fn kernel_settings(program: &Program) -> Vec<OwnHints> {
    let mut settings = vec![OwnHints::Ignore; program.kernels.len()];
    for launch in program.launches().filter(|launch| launch.settings.own_hints == OwnHints::Keep) {
        settings[launch.kernel] = OwnHints::Keep;
    }
    settings
}

/// Each buffer's hints once, in the order of the buffers.
pub(crate) fn own_hints(program: &Program) -> Vec<OwnHint> {
    let settings = kernel_settings(program);
    let mut by_buffer: Vec<Vec<OwnHint>> = vec![vec![]; program.buffers.len()];
    for reach in reaches(program) {
        for hint in reach.hints.iter().filter(|hint| !reach.operation.needs(hint.kind)) {
            let (slot, hint, ignored) =
                (hint.kind.slot(), hint.to_string(), settings[reach.kernel] == OwnHints::Ignore);
            for &buffer in &reach.buffers {
                let found = &mut by_buffer[buffer];
                if let Some(known) = found.iter_mut().find(|known| known.hint == hint) {
                    known.ignored &= ignored;
                } else {
                    let buffer = program.buffers[buffer].name.clone();
                    found.push(OwnHint { buffer, hint: hint.clone(), slot, span: reach.span, ignored });
                }
            }
        }
    }
    by_buffer.concat()
}
