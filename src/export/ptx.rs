//! Hints as PTX instructions.

use crate::compare::decimal;
use crate::hint::{Hint, HintKind, Qualifier};
use crate::sort::sort_by_key;

/// The qualifiers that carry some hints.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Qualifiers {
    /// What stands before the state space, and what stands between it and the type.
    pub before: String,
    pub after: String,
    /// Declares and makes `policy`, if the instruction takes one.
    pub policy: String,
}

impl Qualifiers {
    pub fn of(hints: &[Hint]) -> Self {
        let mut hints = hints.to_vec();
        sort_by_key(&mut hints, |hint| hint.kind.qualifier());
        let mut all = Self::default();
        for hint in &hints {
            let Some(word) = hint.ptx() else { continue };
            match hint.kind.qualifier() {
                Some(Qualifier::Semantics) => all.before += &format!(".{word}"),
                Some(Qualifier::L2Priority) => {
                    let fraction = fraction(hint);
                    all.policy = format!(".reg .b64 policy; createpolicy.fractional.{word}.b64 policy, {fraction}; ");
                    all.after += ".L2::cache_hint";
                }
                _ => all.after += &format!(".{word}"),
            }
        }
        all
    }

    /// `ld` or `st`, up to its type.
    pub fn instruction(&self, opcode: &str) -> String {
        format!("{opcode}{}.global{}", self.before, self.after)
    }

    /// The instruction's last operand, with its comma.
    pub fn policy_operand(&self) -> &'static str {
        if self.policy.is_empty() { "" } else { ", policy" }
    }
}

/// A hint's fraction or hit ratio, as a floating literal.
pub(super) fn fraction(hint: &Hint) -> String {
    // `createpolicy` takes no fraction of 0.
    let least = if hint.kind == HintKind::L2Persist { 0.0 } else { 1e-6 };
    let digits = decimal(hint.argument.unwrap_or(1.0).max(least), 6);
    if digits.contains('.') { digits } else { digits + ".0" }
}
