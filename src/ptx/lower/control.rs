//! Turns ordered regions into blocks, loops and exits.
//!
//! A branch forwards leaves a block that ends just before its target, and a branch back leaves a block around its
//! loop's body. A loop with several entries starts by going to the one that a variable names.

use super::Lowering;
use super::word::{Word, not};
use crate::collect::Collect;
use crate::diagnostic::Span;
use crate::ir::{Expr, Label, Stmt, Unroll, Var};
use crate::ptx::code::{Block, End};
use crate::ptx::regions::{self, Region};
use crate::ptx::types::Type;
use crate::ptx::{Fallible, limits, too_deep};

/// A statement of a list that is being built.
struct Placed {
    stmt: Stmt,
    /// Counts up through all lists. A statement that wraps others takes the number of the first.
    number: usize,
    depth: usize,
}

#[derive(Clone, Copy, Default)]
struct Target {
    exits: u32,
    /// The number of the first statement that leaves for it.
    first_exit: usize,
}

/// How a branch gets to a block from where the lowering has got to.
#[derive(Clone, Copy, Default)]
struct Route {
    target: usize,
    /// Takes the block's number, if it is one of a loop's several entries.
    chooser: Option<Var>,
}

struct Builder<'l, 'a> {
    lowering: &'l mut Lowering<'a>,
    routes: Vec<Route>,
    /// The first is the end of the code.
    targets: Vec<Target>,
    statements: usize,
}

impl Lowering<'_> {
    pub(super) fn body(&mut self) -> Fallible<Vec<Stmt>> {
        let (regions, routes) = (regions::order(&self.code.blocks)?, vec![Route::default(); self.code.blocks.len()]);
        let mut builder = Builder { lowering: self, routes, targets: vec![Target::default()], statements: 0 };
        let mut list = builder.sequence(&regions, &[])?;
        builder.close(&mut list, 0)?;
        self.next_label += builder.targets.len() as u32;
        Ok(unwrap(list).0)
    }
}

fn unwrap(list: Vec<Placed>) -> (Vec<Stmt>, usize) {
    let depth = list.iter().map(|placed| placed.depth).max().unwrap_or(0);
    (list.into_iter().map(|placed| placed.stmt).collect_vec(), depth)
}

impl Builder<'_, '_> {
    fn new_target(&mut self) -> usize {
        self.targets.push(Target::default());
        self.targets.len() - 1
    }

    fn label(&self, target: usize) -> Label {
        Label(self.lowering.next_label + target as u32)
    }

    fn push(&mut self, list: &mut Vec<Placed>, stmts: impl IntoIterator<Item = Stmt>) {
        for stmt in stmts {
            list.push(Placed { stmt, number: self.statements, depth: 0 });
            self.statements += 1;
        }
    }

    /// Leaves for a block, if the condition holds.
    fn leave(&mut self, list: &mut Vec<Placed>, condition: Option<Expr>, route: Route, block: usize) {
        let target = &mut self.targets[route.target];
        if target.exits == 0 {
            target.first_exit = self.statements;
        }
        target.exits += 1;
        let choice = route.chooser.map(|chooser| Stmt::Assign(chooser, Expr::Const(block as i64)));
        let then = choice.into_iter().chain([Stmt::Exit(self.label(route.target))]).collect_vec();
        match condition {
            Some(condition) => {
                self.push(list, [Stmt::If { condition, span: self.lowering.span, then, otherwise: Vec::new() }])
            }
            None => self.push(list, then),
        }
    }

    /// The whole code, or the body of a loop with these entries.
    fn sequence(&mut self, regions: &[Region], entries: &[usize]) -> Fallible<Vec<Placed>> {
        let (mut list, first_target) = (Vec::new(), self.targets.len());
        self.targets.resize(first_target + regions.len(), Target::default());
        for (target, region) in (first_target..).zip(regions) {
            match *region {
                Region::Block(block) if entries.contains(&block) => {
                    let chosen =
                        self.routes[block].chooser.map(|chooser| Word(Expr::Var(chooser)).equals(block as i64));
                    if let Some(chosen) = chosen.filter(|_| target > first_target) {
                        self.leave(&mut list, Some(chosen.free()), Route { target, chooser: None }, block);
                    }
                }
                Region::Block(block) => self.routes[block] = Route { target, chooser: None },
                Region::Loop { ref entries, .. } => {
                    let chooser = (entries.len() > 1).then(|| self.lowering.temporary());
                    entries.iter().for_each(|&entry| self.routes[entry] = Route { target, chooser });
                }
            }
        }
        for (target, region) in (first_target..).zip(regions) {
            self.close(&mut list, target)?;
            match region {
                Region::Block(block) => self.block(&mut list, *block)?,
                Region::Loop { entries, body } => self.repeat(&mut list, entries, body)?,
            }
        }
        Ok(list)
    }

    fn repeat(&mut self, list: &mut Vec<Placed>, entries: &[usize], regions: &[Region]) -> Fallible<()> {
        let (number, again, own) = (self.statements, self.new_target(), self.new_target());
        self.statements += 1;
        entries.iter().for_each(|&entry| self.routes[entry].target = again);
        let mut body = self.sequence(regions, entries)?;
        self.close(&mut body, again)?;
        let ((body, depth), &Block { span, is_rolled, .. }) = (unwrap(body), &self.lowering.code.blocks[entries[0]]);
        let unroll = if is_rolled { Unroll::By(1) } else { Unroll::Never };
        let stmt = Stmt::Loop { label: self.label(own), span, unroll, trips: None, body };
        list.push(nested(stmt, number, depth, span)?);
        Ok(())
    }

    #[inline(never)]
    fn block(&mut self, list: &mut Vec<Placed>, index: usize) -> Fallible<()> {
        let (block, stmts) = (&self.lowering.code.blocks[index], self.lowering.block(index)?);
        self.push(list, stmts);
        self.lowering.span = block.span;
        match &block.end {
            End::Finish | End::Jump(_) => {}
            End::Trap => self.push(list, [Stmt::Trap(block.span)]),
            End::Branch(guard, [taken, _]) => {
                let condition = self.lowering.read(guard, Type::PREDICATE)?;
                self.leave(list, Some(condition), self.routes[*taken], *taken);
            }
            End::Indexed(index, blocks) => {
                let index = self.lowering.word(index, Type::U32)?;
                for (case, &block) in (0..).zip(&blocks[..blocks.len() - 1]) {
                    self.leave(list, Some(index.clone().equals(case).free()), self.routes[block], block);
                }
            }
        }
        match block.end.targets().last() {
            Some(&last) => self.leave(list, None, self.routes[last], last),
            None => self.leave(list, None, Route::default(), 0),
        }
        Ok(())
    }

    /// Wraps the end of the list, from the first exit to `target` on, so that those exits arrive here.
    #[inline(never)]
    fn close(&mut self, list: &mut Vec<Placed>, target: usize) -> Fallible<()> {
        let (label, Target { mut exits, first_exit }) = (self.label(target), self.targets[target]);
        let is_exit = |stmt: &Stmt| matches!(stmt, Stmt::Exit(to) if *to == label);
        exits -= u32::from(list.pop_if(|last| is_exit(&last.stmt)).is_some());
        if exits == 0 {
            return Ok(());
        }
        let start = list.partition_point(|placed| placed.number <= first_exit) - 1;
        let (number, (mut body, depth)) = (list[start].number, unwrap(list.split_off(start)));
        let is_unused = |own: Label| self.targets[(own.0 - self.lowering.next_label) as usize].exits == 0;
        let stmt = match &mut body[..] {
            [Stmt::Loop { label: own, .. }] if is_unused(*own) => {
                *own = label;
                body.remove(0)
            }
            [Stmt::If { condition, span, then, otherwise }, ..]
                if exits == 1 && otherwise.is_empty() && then.last().is_some_and(is_exit) =>
            {
                then.pop();
                let (condition, span, then) = (condition.clone(), *span, std::mem::take(then));
                choice(condition, span, then, body.split_off(1))
            }
            _ => Stmt::Block(label, body),
        };
        list.push(nested(stmt, number, depth, self.lowering.span)?);
        Ok(())
    }
}

fn nested(stmt: Stmt, number: usize, inner_depth: usize, span: Span) -> Fallible<Placed> {
    if inner_depth < limits::CONTROL_NESTING {
        Ok(Placed { stmt, number, depth: inner_depth + 1 })
    } else {
        too_deep(span)
    }
}

/// An `If` whose first side is not empty.
fn choice(condition: Expr, span: Span, then: Vec<Stmt>, otherwise: Vec<Stmt>) -> Stmt {
    if then.is_empty() {
        Stmt::If { condition: not(condition), span, then: otherwise, otherwise: then }
    } else {
        Stmt::If { condition, span, then, otherwise }
    }
}
