//! Hints as PTX instructions.

use crate::compare::decimal;
use crate::hint::{Hint, HintKind, HintKind::*};

/// In the order that PTX wants them.
const LOAD_QUALIFIERS: [(HintKind, &str); 9] = [
    (LdCa, ".ca"),
    (L1Bypass, ".cg"),
    (LdCs, ".cs"),
    (LdLu, ".lu"),
    (LdCv, ".cv"),
    (LdNc, ".nc"),
    (L1EvictFirst, ".L1::evict_first"),
    (L1EvictLast, ".L1::evict_last"),
    (L1NoAllocate, ".L1::no_allocate"),
];
const STORE_QUALIFIERS: [(HintKind, &str); 4] = [(StWb, ".wb"), (StCg, ".cg"), (StCs, ".cs"), (StWt, ".wt")];

pub(super) const PLAIN_LOAD: &str = "ld.global";
pub(super) const PLAIN_STORE: &str = "st.global";

/// The load and the store that carry a buffer's hints, up to their type.
#[derive(Clone, PartialEq)]
pub(super) struct Instructions {
    pub load: String,
    pub store: String,
    /// Declares and makes `policy`, if the instructions take one.
    pub policy: String,
}

impl Instructions {
    /// A `read_only` load is `.nc`, unless a hint names another operator.
    pub fn new(hints: &[Hint], read_only: bool) -> Self {
        let find = |kind| hints.iter().find(|hint| hint.kind == kind);
        let qualifiers = |table: &[(HintKind, &str)]| -> String {
            table.iter().filter(|(kind, _)| find(*kind).is_some()).map(|(_, qualifier)| *qualifier).collect()
        };
        let space = if find(Volatile).is_some() { ".volatile.global" } else { ".global" };
        let has_operator = [Volatile, LdCa, L1Bypass, LdCs, LdLu, LdCv, LdNc].into_iter().any(|k| find(k).is_some());
        let implied = if read_only && !has_operator { ".nc" } else { "" };
        let mut load = format!("ld{space}{implied}{}", qualifiers(&LOAD_QUALIFIERS));
        let mut store = format!("st{space}{}", qualifiers(&STORE_QUALIFIERS));
        let mut policy = String::new();
        if let Some(hint) = find(L2EvictFirst).or(find(L2EvictLast)) {
            let priority = hint.kind.name().trim_start_matches("l2_");
            policy =
                format!(".reg .b64 policy; createpolicy.fractional.L2::{priority}.b64 policy, {}; ", fraction(hint));
            load += ".L2::cache_hint";
            store += ".L2::cache_hint";
        }
        if let Some(bytes) = find(L2Prefetch).and_then(|hint| hint.argument) {
            load += &format!(".L2::{}B", bytes as u32);
        }
        Self { load, store, policy }
    }

    /// The instructions' last operand, with its comma.
    pub fn policy_operand(&self) -> &'static str {
        if self.policy.is_empty() { "" } else { ", policy" }
    }
}

/// A hint's fraction or hit ratio, as a floating literal.
pub(super) fn fraction(hint: &Hint) -> String {
    let digits = decimal(hint.argument.unwrap_or(1.0).max(1e-6), 6);
    if digits.contains('.') { digits } else { digits + ".0" }
}
