//! Fixes the loads whose value is used nowhere, which is how a pattern says "read this".
//!
//! A record counts as used if any of its fields is.

use super::dead::Needs;
use super::tree::{Node, Unit, each, each_mut};
use crate::ir::Stmt;
use rustc_hash::FxHashSet;

pub fn fix_unused_loads(unit: &mut Unit, body: &mut [Node]) {
    if unit.kernel.optimised && has_output(body) {
        return;
    }
    let needs = Needs::of(unit, body, true);
    let mut used = FxHashSet::default();
    each(body, &mut |node| {
        if let Stmt::Load(access, fields) = &node.stmt
            && fields.iter().any(|field| needs.has(field.value))
        {
            used.insert(access.span);
        }
    });
    each_mut(body, &mut |node| {
        if let Stmt::Load(access, _) = &mut node.stmt {
            access.known.fixed |= !used.contains(&access.span) && !unit.is_private(access);
        }
    });
}

/// Compilers leave dead loads in their PTX for ptxas to drop. A module that only reads was written to read.
fn has_output(body: &[Node]) -> bool {
    body.iter()
        .any(|node| node.any(&|node| matches!(node.stmt, Stmt::Store(..) | Stmt::Atomic(_) | Stmt::TensorCopy(_))))
}
