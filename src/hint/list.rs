//! The hints of one buffer: reading and writing the list, and which hints go together.

use super::{Hint, HintKind, Slot};
use crate::collect::Collect;
use crate::diagnostic::Diagnostic;

impl HintKind {
    /// Why one buffer cannot have both hints, if it cannot.
    pub fn conflict(self, other: Self) -> Option<&'static str> {
        use HintKind::*;
        let either = |a: Self, b: Self| match (a, b) {
            _ if a == b => Some("a hint is given once"),
            (Volatile, L2Prefetch | L2Persist | L2Disable) => None,
            (Volatile, _) => Some("a volatile access takes no cache operator or eviction priority"),
            (LdNc, LdLu | LdCv) => Some("ld.global.nc takes only the .ca, .cg and .cs operators"),
            _ if a == LdNc || b == LdNc || b == Volatile || a.slot() != b.slot() => None,
            _ if a.slot() == Slot::L1 => Some("a load carries one cache operator or one L1 priority"),
            _ if a.slot() == Slot::L2 => Some("a buffer has one L2 policy"),
            _ => Some("a store carries one cache operator"),
        };
        either(self, other).or(either(other, self))
    }
}

/// Reads and checks a comma-separated list. `default` is the empty list.
pub fn parse_list(text: &str) -> Result<Vec<Hint>, Diagnostic> {
    let items = split_list(text).filter(|item| !matches!(item.trim(), "" | "default"));
    let hints = items.map(Hint::parse).try_collect_vec()?;
    check(&hints)?;
    Ok(hints)
}

/// Splits at the commas outside parentheses.
fn split_list(text: &str) -> impl Iterator<Item = &str> {
    let mut inside = false;
    text.split(move |character| {
        inside = character == '(' || inside && character != ')';
        character == ',' && !inside
    })
}

/// The inverse of [`parse_list`].
pub fn format_list(hints: &[Hint]) -> String {
    if hints.is_empty() { "default".into() } else { hints.iter().map(Hint::to_string).join(", ") }
}

/// Refuses hints that one buffer cannot have together.
pub fn check(hints: &[Hint]) -> Result<(), Diagnostic> {
    for (index, later) in hints.iter().enumerate() {
        for earlier in &hints[..index] {
            if let Some(reason) = earlier.kind.conflict(later.kind) {
                let message = format!("`{earlier}` and `{later}` cannot be combined");
                return Err(Diagnostic::error(None, message).with_help(reason));
            }
        }
    }
    Ok(())
}

/// Refuses a window that reaches past its buffer.
pub fn check_windows(hints: &[Hint], buffer_bytes: u64) -> Result<(), Diagnostic> {
    let overhangs = |hint: &&Hint| hint.window.is_some_and(|window| window.start + window.bytes > buffer_bytes);
    let Some(hint) = hints.iter().find(overhangs) else { return Ok(()) };
    let error = Diagnostic::error(None, format!("`{hint}` reaches past the buffer's {buffer_bytes} bytes"));
    Err(error.with_help("after the hit ratio come the window's first byte and its size in bytes"))
}

/// Puts `choice` in a slot. Hints of other slots stay, unless they cannot be combined with it.
pub fn replace_slot(hints: &[Hint], slot: Slot, choice: Option<Hint>) -> Vec<Hint> {
    let stays =
        |hint: &Hint| hint.kind.slot() != slot && choice.is_none_or(|new| new.kind.conflict(hint.kind).is_none());
    let place = hints.iter().take_while(|hint| hint.kind.slot() != slot).filter(|hint| stays(hint)).count();
    let mut kept: Vec<Hint> = hints.iter().copied().filter(stays).collect_vec();
    if let Some(choice) = choice {
        kept.insert(place, choice);
    }
    kept
}

/// The hint that a slot's control shows. `ld_nc` gives way to a hint that it is combined with.
pub fn in_slot(hints: &[Hint], slot: Slot) -> Option<Hint> {
    hints.iter().copied().filter(|hint| hint.kind.slot() == slot).min_by_key(|hint| hint.kind == HintKind::LdNc)
}
