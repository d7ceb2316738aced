//! Puts constants where they are used, and clears away the branches that they decide.

use super::analysis::{Survey, Value};
use super::tree::{Node, Unit, each_list, replace_each};
use crate::ir::{Expr, Label, Stmt};
use rustc_hash::FxHashSet;

pub fn propagate_constants(unit: &mut Unit, body: &mut Vec<Node>) {
    Survey::of(unit, body);
    replace_each(body, &mut |mut node, out| {
        if let Some(constant) = node.notes.condition.and_then(Value::constant) {
            return out.append(&mut node.bodies[usize::from(constant == 0)]);
        }
        let constants = std::mem::take(&mut node.notes.constants);
        node.substitute(&|var| constants.iter().find(|entry| entry.0 == var).map(|entry| Expr::Const(entry.1)));
        out.push(node);
    });
    open_blocks(body);
}

/// Drops what cannot be reached, and the blocks that no jump leaves early.
fn open_blocks(body: &mut Vec<Node>) {
    let mut left = FxHashSet::<Label>::default();
    each_list(body, &mut |list| {
        for mut node in std::mem::take(list) {
            if matches!(list.last(), Some(Node { stmt: Stmt::Exit(_), .. })) {
                break;
            }
            if let Stmt::Block(label, _) = node.stmt {
                node.bodies[0].pop_if(|last| matches!(last.stmt, Stmt::Exit(target) if target == label));
            }
            // A jump is the last statement of its list.
            let ends = node.bodies.iter().filter_map(|inner| inner.last());
            left.extend(ends.filter_map(|end| if let Stmt::Exit(label) = end.stmt { Some(label) } else { None }));
            match node.stmt {
                Stmt::Block(label, _) if !left.contains(&label) => list.append(&mut node.bodies[0]),
                _ => list.push(node),
            }
        }
    });
}
