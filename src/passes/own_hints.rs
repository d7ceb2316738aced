//! The hints that the kernels themselves carry, by buffer: those that `set own_hints = ignore;` turns off.

use super::points_to::{Reach, reaches};
use crate::collect::Collect;
use crate::diagnostic::Span;
use crate::hint::{Hint, HintKind, OwnHints, Slot};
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

/// Why a buffer's hint, which is for accesses such as it has, is on none of them in the end.
pub(crate) fn why_unused(
    hint: &Hint,
    all: &[Hint],
    accesses: &[&Reach],
    settings: &[OwnHints],
) -> Option<&'static str> {
    let suited: Vec<&Reach> = accesses.iter().copied().filter(|reach| hint.kind.suits(reach.writes)).collect_vec();
    let carries = |reach: &Reach, own_hints| reach.hinting().carried(all, own_hints).contains(hint);
    if suited.is_empty() || suited.iter().any(|reach| carries(reach, settings[reach.kernel])) {
        None
    } else if suited.iter().any(|reach| carries(reach, OwnHints::Ignore)) {
        Some("the kernel's accesses have hints of their own, which `set own_hints = ignore;` turns off")
    } else if suited.iter().all(|reach| !reach.operation.takes(hint.kind)) {
        Some("atomics and asynchronous copies take only hints for L2")
    } else if suited.iter().all(|reach| reach.hints.iter().any(|own| own.kind == HintKind::Volatile)) {
        Some("the kernel's accesses are volatile")
    } else {
        Some("the loads take the read-only path, `.nc`, which keeps them in L1")
    }
}
