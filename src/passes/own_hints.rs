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

/// Each buffer's hints once, in the order of the buffers.
pub(crate) fn own_hints(program: &Program) -> Vec<OwnHint> {
    let mut ignored = vec![true; program.kernels.len()];
    for launch in program.launches() {
        ignored[launch.kernel] &= launch.settings.own_hints == OwnHints::Ignore;
    }
    let mut by_buffer: Vec<Vec<OwnHint>> = vec![vec![]; program.buffers.len()];
    for reach in reaches(program) {
        for hint in reach.hints.iter().filter(|hint| !reach.operation.needs(hint.kind)) {
            let (slot, hint, ignored) = (hint.kind.slot(), hint.to_string(), ignored[reach.kernel]);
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
