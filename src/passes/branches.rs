//! Moves accesses across the ends of a branch, where that saves one.

use super::Change;
use super::analysis::{Effect, Place, REACH, Survey, Usage};
use super::tree::{Node, Unit, each_list, replace_each};
use crate::collect::Collect;
use crate::ir::{Access, Expr, Stmt, Var, fold};
use rustc_hash::FxHashSet;

/// Moves a load into both arms of the branch before it, if one of them has its value already.
/// Returns whether there was one.
pub fn complete_arms(unit: &mut Unit, body: &mut Vec<Node>) -> bool {
    Survey::of(unit, body);
    let mut changed = false;
    each_list(body, &mut |list| {
        // The last branch, what its arms hold at their ends, and the variables that have been written since.
        let (mut branch, mut held, mut written) = (0, Vec::<Place>::new(), FxHashSet::default());
        for mut node in std::mem::take(list) {
            if let Some((access, place)) = node.movable().filter(|_| node.is_load())
                && held.iter().any(|other| other.is(&place))
                && !reads_any(&access.address, &written)
            {
                let moves = load_into_temporaries(unit, &mut node);
                list[branch].bodies.iter_mut().for_each(|arm| arm.push(node.clone()));
                written.extend(moves.iter().flat_map(|it| it.stmt.results()).copied());
                list.extend(moves);
                changed = true;
                continue;
            }
            written.extend(node.stmt.results().into_iter().copied());
            if !node.is_assignment() && !node.is_load() {
                (branch, held, written) = (list.len(), held_in_arms(&node), FxHashSet::default());
            }
            list.push(node);
        }
    });
    changed
}

fn held_in_arms(node: &Node) -> Vec<Place> {
    if !matches!(node.stmt, Stmt::If { .. }) || node.exits() > 0 {
        return Vec::new();
    }
    let mut held = Vec::new();
    for arm in &node.bodies {
        let last_write = arm.iter().rposition(|node| node.any(&|inner| inner.notes.effect.is_write()));
        held.extend(arm[last_write.unwrap_or(0)..].iter().filter_map(|node| Some(node.movable()?.1)).take(REACH));
    }
    held
}

/// Gives a load new variables. Returns the moves from those to the old ones.
fn load_into_temporaries(unit: &mut Unit, load: &mut Node) -> Vec<Node> {
    let rename = |var: &mut Var| {
        let temporary = unit.variable();
        Node::assign(std::mem::replace(var, temporary), Expr::Var(temporary))
    };
    load.stmt.results_mut().into_iter().map(rename).collect_vec()
}

fn reads_any(expr: &Expr, variables: &FxHashSet<Var>) -> bool {
    fold::contains(expr, &|part| matches!(part, Expr::Var(var) if variables.contains(var)))
}

/// Makes one access of a pair in a branch's two arms: the loads that both begin with, or the only load or store of each.
pub fn join_arms(unit: &mut Unit, body: &mut Vec<Node>) {
    Survey::of(unit, body);
    let usage = Usage::of(unit, body);
    replace_each(body, &mut |mut node, out| {
        let mut after = Vec::new();
        if let [then, otherwise] = &mut node.bodies[..] {
            lift_common_loads(unit, then, otherwise, out);
            after = lower_only_access(unit, &usage, [then, otherwise]).unwrap_or_default();
        }
        out.push(node);
        out.append(&mut after);
    });
}

fn lift_common_loads(unit: &mut Unit, then: &mut Vec<Node>, otherwise: &mut Vec<Node>, out: &mut Vec<Node>) {
    let (mut written, mut at) = (FxHashSet::default(), [0, 0]);
    for _ in 0..REACH {
        for (arm, at) in [&*then, &*otherwise].into_iter().zip(&mut at) {
            while let Some(Node { stmt: Stmt::Assign(var, _), .. }) = arm.get(*at) {
                written.insert(*var);
                *at += 1;
            }
        }
        let (Some(first), Some(second)) = (then.get(at[0]), otherwise.get(at[1])) else { return };
        let Some([(access, place), (other, other_place)]) = alike(first, second) else { return };
        if !first.is_load() || !place.is(&other_place) || reads_any(&access.address, &written) {
            return;
        }
        unit.record(other, Change::Merged);
        let mut load = first.clone();
        let moves = load_into_temporaries(unit, &mut load);
        let others = second.stmt.results().into_iter().zip(load.stmt.results());
        let other_moves = others.map(|(&var, &temporary)| Node::assign(var, Expr::Var(temporary))).collect_vec();
        then.splice(at[0]..=at[0], moves);
        otherwise.splice(at[1]..=at[1], other_moves);
        out.push(load);
    }
}

/// Two loads, or two stores, that differ only in their addresses and values.
fn alike<'a>(a: &'a Node, b: &'a Node) -> Option<[(&'a Access, Place); 2]> {
    let pair = [a.movable()?, b.movable()?];
    let [first, second] = pair.map(|(access, _)| (access.array, access.bytes, &access.hints, access.read_only));
    (first == second && a.is_load() == b.is_load() && a.layout() == b.layout()).then_some(pair)
}

/// Returns the statements that follow the branch.
fn lower_only_access(unit: &mut Unit, usage: &Usage, mut arms: [&mut Vec<Node>; 2]) -> Option<Vec<Node>> {
    let only = |arm: &[Node]| {
        let at = arm.iter().position(|node| !node.is_assignment())?;
        arm[at + 1..].iter().all(Node::is_assignment).then_some(at)
    };
    let at = [only(arms[0])?, only(arms[1])?];
    let tails = [&arms[0][at[0]..], &arms[1][at[1]..]];
    let [(_, place), (other, other_place)] = alike(&tails[0][0], &tails[1][0])?;
    let are_joined = match tails[0][0].notes.effect {
        Effect::Read(_) => destinations(tails[0], usage)? == destinations(tails[1], usage)?,
        _ => place.is(&other_place) && tails.iter().all(|tail| tail.len() == 1),
    };
    if !are_joined {
        return None;
    }
    unit.record(other, Change::Merged);

    // Each arm now only chooses the operands.
    let mut after = tails[0].to_vec();
    let operands = after[0].stmt.exprs().iter().map(|_| unit.variable()).collect_vec();
    for (arm, at) in arms.iter_mut().zip(at) {
        let tail = arm.split_off(at);
        arm.extend(operands.iter().zip(tail[0].stmt.exprs()).map(|(&var, value)| Node::assign(var, value.clone())));
    }
    after[0].stmt.exprs_mut().into_iter().zip(operands).for_each(|(expr, var)| *expr = Expr::Var(var));
    if place.member != other_place.member {
        after[0].stmt.accesses_mut()[0].known.member = None;
    }
    Some(after)
}

/// The variables that a load's fields end up in, if all that follows the load is a move of each.
fn destinations(tail: &[Node], usage: &Usage) -> Option<Vec<Var>> {
    let (load, moves) = tail.split_first()?;
    let loaded = load.stmt.results();
    let destination = |(node, &var): (&Node, &Var)| match node.stmt {
        Stmt::Assign(to, Expr::Var(from)) if from == var && usage.is_read_once(var) => Some(to),
        _ => None,
    };
    (moves.len() == loaded.len()).then(|| moves.iter().zip(loaded).map(destination).collect())?
}
