//! Sends a load down the read-only path if it goes through a `__restrict__` pointer and no store can reach its buffer.

use super::analysis::Facts;
use super::tree::{Node, Unit, each, each_mut};
use crate::ir::Stmt;

pub fn choose_read_only_path(unit: &mut Unit, body: &mut [Node]) {
    let facts = Facts::of(unit, body);
    // The origins that each store may have, and those that it must have.
    let mut stores = Vec::new();
    each(body, &mut |node| {
        let access = match &node.stmt {
            Stmt::Store(access, _) => access,
            Stmt::Atomic(atomic) => &atomic.access,
            _ => return,
        };
        let fact = facts.about(&access.address);
        stores.extend(access.array.is_none().then_some((fact.may_come_from, fact.must_come_from)));
    });
    let stored = stores.iter().fold(0, |all, store| all | store.0);
    let stored_parameters = stores.iter().try_fold(0, |all, &(_, origins)| {
        (origins & facts.restricted != 0 && origins & facts.parameters != 0).then_some(all | origins)
    });

    each_mut(body, &mut |node| {
        let Stmt::Load(access, _) = &mut node.stmt else { return };
        if access.known.fixed {
            return;
        }
        let origins = facts.about(&access.address).must_come_from;
        let (promises, parameters) = (origins & facts.restricted & !stored, origins & facts.parameters);
        // A promise that is made inside the kernel says nothing of the stores outside its scope.
        access.read_only = promises & facts.parameters != 0
            || promises != 0 && stored_parameters.is_some_and(|stored| parameters != 0 && parameters & stored == 0);
    });
}
