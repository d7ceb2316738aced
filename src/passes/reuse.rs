//! Replaces a load by the value that an earlier load or store left in a register.

use super::Change;
use super::analysis::{Slot, Survey, Usage};
use super::tree::{Node, Unit, each, replace_each};
use crate::ir::{Expr, Stmt};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn reuse_values(unit: &mut Unit, body: &mut Vec<Node>) {
    Survey::of(unit, body);
    let mut wanted = FxHashSet::default();
    each(body, &mut |node| wanted.extend(node.notes.repeats.iter().map(|repeat| repeat.0)));
    if wanted.is_empty() {
        return;
    }

    let usage = Usage::of(unit, body);
    let mut values = FxHashMap::<Slot, (Expr, Change)>::default();
    replace_each(body, &mut |mut node, out| {
        let (mut after, cells) = (Vec::new(), node.layout());
        for (number, slot) in node.notes.slots.clone().enumerate().filter(|(_, slot)| wanted.contains(slot)) {
            let value = match &mut node.stmt {
                Stmt::Load(_, fields) if usage.is_temporary(fields[number].value) => {
                    (Expr::Var(fields[number].value), Change::Merged)
                }
                Stmt::Load(_, fields) => (unit.keep(Expr::Var(fields[number].value), &mut after), Change::Merged),
                Stmt::Store(_, fields) => {
                    let field = &mut fields[number];
                    // PTX may store part of a register.
                    let stored = cells[number].read(field.value.clone(), field.int.filter(|_| !unit.kernel.optimised));
                    field.value = unit.keep(stored, out);
                    (field.value.clone(), Change::Forwarded)
                }
                _ => continue,
            };
            values.insert(slot, value);
        }
        out.push(node);
        out.append(&mut after);
    });

    replace_each(body, &mut |node, out| match &node.stmt {
        Stmt::Load(access, fields) if !node.notes.repeats.is_empty() => {
            for ((field, cell), (slot, int)) in fields.iter().zip(node.layout()).zip(&node.notes.repeats) {
                let (value, change) = &values[slot];
                out.push(Node::assign(field.value, cell.read(value.clone(), *int)));
                unit.record(access, *change);
            }
        }
        _ => out.push(node),
    });
}
