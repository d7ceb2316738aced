//! Tells the model which loops count their trips, so that it can run several trips' loads together.

use super::analysis::{Repetition, Survey};
use super::tree::{Node, Unit, each_mut, replace_each};
use crate::ir::{BinaryOp, Expr, Int, Stmt, Unroll, Var, fold};

pub fn count_loops(unit: &mut Unit, body: &mut [Node]) {
    if !body.iter().any(|node| node.any(&Node::is_loop)) {
        return;
    }
    Survey::of(unit, body);
    each_mut(body, &mut |node| {
        let Some(repetition) = node.notes.repetition.take() else { return };
        let (test, body) = (repetition.test, &node.bodies[0]);
        let counts = test
            .is_some_and(|test| test.passes.or(test.step.and_then(|step| step.constant()).map(|_| 0)).is_some())
            || Counter::of(&repetition, body).is_some_and(|counter| counter.int == Int::I32);
        let Stmt::Loop { unroll, trips, .. } = &mut node.stmt else { return };
        *trips = test.and_then(|test| {
            let tests_last = test.position + 1 == body.len() || !body[..test.position].iter().all(Node::is_assignment);
            test.passes?.checked_add(tests_last.into())
        });
        *unroll = match (*unroll, *trips) {
            (Unroll::By(Unroll::WHOLE), Some(trips)) => Unroll::By(trips.max(1)),
            (Unroll::By(factor), _) if factor != Unroll::WHOLE => Unroll::By(factor),
            _ if counts => Unroll::Auto,
            _ => Unroll::Never,
        };
    });
}

/// Makes two tests of `a && b`, so that either can be seen to count.
pub fn split_tests(body: &mut Vec<Node>) {
    fn push_tests(condition: &Expr, template: &Node, out: &mut Vec<Node>) {
        match condition {
            Expr::Binary(BinaryOp::And, _, pair, _) if pair.iter().all(is_truth) => {
                pair.iter().for_each(|side| push_tests(side, template, out));
            }
            _ => {
                out.push(template.clone());
                out.last_mut().into_iter().for_each(|test| *test.stmt.exprs_mut()[0] = fold::not(condition.clone()));
            }
        }
    }
    replace_each(body, &mut |mut node, out| {
        if let Stmt::Loop { label, .. } = node.stmt {
            for inner in std::mem::take(&mut node.bodies[0]) {
                match inner.as_exit_if() {
                    Some((Expr::Binary(BinaryOp::Eq, _, pair, _), target))
                        if target == label && is_truth(&pair[0]) && pair[1] == Expr::Const(0) =>
                    {
                        push_tests(&pair[0], &inner, &mut node.bodies[0]);
                    }
                    _ => node.bodies[0].push(inner),
                }
            }
        }
        out.push(node);
    });
}

fn is_truth(expr: &Expr) -> bool {
    match expr {
        Expr::Binary(BinaryOp::And, _, pair, _) => pair.iter().all(is_truth),
        _ => matches!(expr, Expr::Binary(BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Lt | BinaryOp::Le, ..)),
    }
}

/// The variable in a loop's test, where one statement steps it by the same amount on every trip.
pub struct Counter {
    pub var: Var,
    /// A signed counter cannot wrap round, so its trips can be worked out whatever its step.
    pub int: Int,
    pub op: BinaryOp,
    pub step: Expr,
    /// Of that statement.
    pub position: usize,
}

impl Counter {
    pub fn of(repetition: &Repetition, body: &[Node]) -> Option<Self> {
        let test = repetition.test.filter(|test| test.step.is_some())?;
        let (condition, _) = body[test.position].as_exit_if()?;
        let counter = body.iter().enumerate().find_map(|(position, node)| {
            let Stmt::Assign(var, Expr::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), int, pair, _)) = &node.stmt else {
                return None;
            };
            (pair[0] == Expr::Var(*var) && fold::contains(condition, &|part| *part == pair[0])).then(|| Self {
                var: *var,
                int: *int,
                op: *op,
                step: pair[1].clone(),
                position,
            })
        })?;
        let writes = |var: Var| body.iter().filter(|node| node.writes(var)).count();
        let step_changes = fold::contains(&counter.step, &|part| matches!(part, Expr::Var(var) if writes(*var) > 0));
        (writes(counter.var) == 1 && !step_changes).then_some(counter)
    }
}
