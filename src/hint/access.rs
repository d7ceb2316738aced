//! Which hints one access ends up with. The model and the exported code both ask here, so they agree.

use super::HintKind::{self, *};
use super::{Hint, Qualifier, Slot};
use crate::collect::Collect;
use crate::sort::sort_by_key;

/// An access's instruction, which decides the hints that it can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Load,
    Store,
    Atomic,
    /// `cp.async`, from global to shared memory.
    AsyncCopy,
    /// `cp.async.bulk`, in either direction.
    BulkCopy,
    Prefetch,
}

/// The `own_hints` setting: whether the hints inside a kernel count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OwnHints {
    #[default]
    Keep,
    Ignore,
}

/// What an access says of itself.
#[derive(Clone, Copy, Debug)]
pub struct Hinting<'a> {
    pub operation: Operation,
    /// From an intrinsic, a PTX qualifier or a `volatile` pointer.
    pub own: &'a [Hint],
    /// Through a `const __restrict__` pointer: `ld_nc`, unless a hint names a cache operator.
    pub read_only: bool,
}

impl Operation {
    /// Whether a buffer's hint can be written on it.
    pub fn takes(self, kind: HintKind) -> bool {
        match self {
            Self::Load => kind.suits(false),
            Self::Store => kind.suits(true),
            Self::AsyncCopy => matches!(kind.slot(), Slot::L2 | Slot::Prefetch),
            Self::Atomic | Self::BulkCopy => kind.slot() == Slot::L2,
            Self::Prefetch => kind == L2Persist,
        }
    }

    /// Whether the instruction needs this qualifier to mean what it does, so that it is not merely advice.
    pub fn needs(self, kind: HintKind) -> bool {
        matches!(kind, LdNc | Volatile) || self == Self::AsyncCopy && kind.is_operator()
    }
}

impl Hinting<'_> {
    /// The hints that it carries when it reaches a buffer with these, sorted by kind.
    ///
    /// A hint of its own keeps the buffer's away, except for `l2_persist`, which the host puts on the addresses.
    pub fn carried(&self, buffer: &[Hint], own_hints: OwnHints) -> Vec<Hint> {
        let needed = |hint: &Hint| self.operation.needs(hint.kind);
        let own: Vec<Hint> =
            self.own.iter().copied().filter(|hint| own_hints == OwnHints::Keep || needed(hint)).collect_vec();
        let is_open = own.iter().all(needed);
        let reaches = |hint: &&Hint| {
            let fits = own.iter().all(|own| own.kind.conflict(hint.kind).is_none());
            fits && self.operation.takes(hint.kind) && (is_open || hint.kind == L2Persist)
        };
        let mut hints: Vec<Hint> = own.iter().chain(buffer.iter().filter(reaches)).copied().collect_vec();

        let picks_path = |hint: &Hint| hint.kind.qualifier().is_some_and(|qualifier| qualifier <= Qualifier::Path);
        if self.read_only && self.operation == Operation::Load && !hints.iter().any(picks_path) {
            hints.push(LdNc.into());
        }
        // ptxas encodes `ld.global.cg.nc` and `ld.global.ca.nc` as plain `.nc`.
        if hints.iter().any(|hint| hint.kind == LdNc) {
            hints.retain(|hint| !matches!(hint.kind, L1Bypass | LdCa));
        }
        sort_by_key(&mut hints, |hint| hint.kind);
        hints
    }
}
