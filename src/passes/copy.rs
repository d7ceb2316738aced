//! Copies of statements, under new names.

use super::analysis::Usage;
use super::tree::{Node, Unit, each_mut};
use crate::ir::{Expr, Label, Stmt, Var, fold};
use rustc_hash::FxHashMap;

/// Another run of the statements, with temporaries and labels of its own.
pub fn duplicate(unit: &mut Unit, usage: &Usage, nodes: &[Node]) -> Vec<Node> {
    let (mut copy, mut names, mut labels) =
        (nodes.to_vec(), FxHashMap::default(), FxHashMap::<Label, Label>::default());
    each_mut(&mut copy, &mut |node| {
        node.substitute(&|var| names.get(&var).copied().map(Expr::Var));
        for var in node.stmt.results_mut().into_iter().filter(|var| usage.is_temporary(**var)) {
            *var = *names.entry(*var).or_insert_with(|| unit.variable_like(*var));
        }
        match &mut node.stmt {
            Stmt::Block(label, _) | Stmt::Loop { label, .. } => {
                *label = *labels.entry(*label).or_insert_with(|| unit.label())
            }
            Stmt::Exit(label) => *label = labels.get(label).copied().unwrap_or(*label),
            _ => {}
        }
    });
    copy
}

/// Works out, ahead of a loop, what its first trip will compute. It changes none of the loop's variables.
#[derive(Default)]
pub struct Preview {
    /// What stands for each variable that the trip has written so far, if that could be worked out.
    names: FxHashMap<Var, Option<Var>>,
}

impl Preview {
    pub fn value(&self, expr: &Expr) -> Option<Expr> {
        let is_lost = |part: &Expr| matches!(part, Expr::Var(var) if self.names.get(var) == Some(&None));
        let name = |var| self.names.get(&var).copied().flatten().map(Expr::Var);
        (!fold::contains(expr, &is_lost)).then(|| fold::substitute(expr, &name))
    }

    /// Follows an assignment, and loses track of what any other statement writes.
    pub fn pass(&mut self, unit: &mut Unit, node: &Node, out: &mut Vec<Node>) {
        if let Stmt::Assign(var, value) = &node.stmt
            && let Some(value) = self.value(value)
        {
            let name = unit.variable_like(*var);
            out.push(Node::assign(name, value));
            self.names.insert(*var, Some(name));
        } else {
            self.lose(node);
        }
    }

    pub fn lose(&mut self, node: &Node) {
        node.each(&mut |inner| self.names.extend(inner.stmt.results().into_iter().map(|&var| (var, None))));
    }
}
