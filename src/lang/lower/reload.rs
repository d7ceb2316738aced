//! The one load that is not counted twice: the second in `x[i] > 0 ? x[i] : 0`.
//!
//! Which lanes repeat it depends on data that is not computed, so it could not be counted. nvcc does not repeat it either.

use super::{Lowerer, fold};
use crate::ir::{Access, Expr, Stmt, Var};

/// How many statements around the branch are searched.
const REACH: usize = 16;

impl Lowerer {
    /// For an arm of the branch that is about to be emitted.
    pub(super) fn reuse_loads(&self, condition: &Expr, arm: &mut Vec<Stmt>) {
        if fold::contains(condition, &|node| matches!(node, Expr::Opaque(..) | Expr::Float(..))) {
            reuse(&self.out, arm);
        }
    }
}

/// Turns the loads at the start of `arm` that repeat those at the end of `before` into moves.
fn reuse(before: &[Stmt], arm: &mut Vec<Stmt>) {
    let latest = before.iter().rev().take(REACH);
    let tested: Vec<_> = latest
        .map_while(|it| if let Stmt::Load(access, fields) = it { Some((access, fields)) } else { None })
        .collect();
    let (mut moves, mut rest): (Vec<(Var, Var)>, _) = (Vec::new(), std::mem::take(arm).into_iter());
    for statement in rest.by_ref().take(REACH) {
        let Stmt::Load(access, fields) = &statement else {
            arm.push(statement);
            break;
        };
        let address =
            fold::substitute(&access.address, &|var| moves.iter().find(|it| it.0 == var).map(|it| Expr::Var(it.1)));
        let is_plain = |access: &Access| access.array.is_none() && access.hints.is_empty();
        let same = tested.iter().find(|(first, loaded)| {
            let layout = loaded
                .iter()
                .map(|field| (field.offset, field.int))
                .eq(fields.iter().map(|field| (field.offset, field.int)));
            is_plain(first)
                && is_plain(access)
                && fold::same(&first.address, &address)
                && first.bytes == access.bytes
                && layout
        });
        let Some((_, loaded)) = same else {
            arm.push(statement);
            continue;
        };
        for (field, source) in fields.iter().zip(*loaded) {
            moves.push((field.value, source.value));
            arm.push(Stmt::Assign(field.value, Expr::Var(source.value)));
        }
    }
    arm.extend(rest);
}
