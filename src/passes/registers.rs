//! Estimates a thread's registers from the values that are live at once.

use super::analysis::Facts;
use super::tree::{Node, Unit};
use crate::ir::{Expr, Space, Stmt, Unroll, Var};

/// ptxas squeezes a kernel into this many if it can, as they never limit occupancy, and fills them with an unrolled
/// loop's loads.
const FREE: u32 = 32;
/// What it adds for addresses and intermediate results: a fixed number below that, and a share above. Both are fitted
/// to the registers of the kernels measured on an H200.
const SCRATCH: u32 = 12;
const LIVE_PER_SPARE: u32 = 4;

pub fn estimate_registers(unit: &Unit, body: &[Node]) -> u32 {
    let mut lives = Lives { spans: vec![None; unit.kernel.variables as usize], ..Lives::default() };
    lives.walk(body);

    let (facts, mut changes) = (Facts::of(unit, body), vec![0i64; lives.now + 2]);
    for (var, life) in lives.spans.iter().enumerate().skip(unit.parameters) {
        let Some(Life { first, last, through }) = *life else { continue };
        let fact = facts.about(&Expr::Var(Var(var as u32)));
        let words = if fact.varies { fact.words.into() } else { 0 };
        changes[first + 1] += words;
        changes[through.map_or(last, |number| lives.loops[number].1.max(last)) + 1] -= words;
    }
    let live = changes.iter().scan(0, |live, change| Some(*live + change).inspect(|&now| *live = now));
    let arrays = unit.kernel.arrays.iter().filter(|array| array.space == Space::Registers);
    let live = live.max().unwrap_or(0) as u32 + arrays.map(|array| array.bytes.div_ceil(4)).sum::<u32>();
    let is_unrolled = |node: &Node| matches!(node.stmt, Stmt::Loop { unroll: Unroll::Auto, .. });
    if live > FREE {
        live + (live - FREE) / LIVE_PER_SPARE
    } else if body.iter().any(|node| node.any(&is_unrolled)) {
        FREE
    } else {
        (live + SCRATCH).min(FREE)
    }
}

/// From a variable's first statement to its last, and to the end of any loop that it is carried into.
#[derive(Clone, Copy)]
struct Life {
    first: usize,
    last: usize,
    through: Option<usize>,
}

#[derive(Default)]
struct Lives {
    now: usize,
    spans: Vec<Option<Life>>,
    /// Each loop's first and last statements, and the numbers of those that the walk is in.
    loops: Vec<(usize, usize)>,
    open: Vec<usize>,
}

impl Lives {
    fn walk(&mut self, body: &[Node]) {
        for node in body {
            self.now += 1;
            node.each_read(&mut |var| self.touch(var));
            node.stmt.results().into_iter().for_each(|&var| self.touch(var));
            if node.is_loop() {
                self.open.push(self.loops.len());
                self.loops.push((self.now, self.now));
            }
            node.bodies.iter().for_each(|inner| self.walk(inner));
            if let Some(number) = self.open.pop_if(|_| node.is_loop()) {
                self.loops[number].1 = self.now;
            }
        }
    }

    fn touch(&mut self, var: Var) {
        let life = self.spans[var.0 as usize].get_or_insert(Life { first: self.now, last: self.now, through: None });
        let outermost = self.open.partition_point(|&number| self.loops[number].0 < life.first);
        (life.last, life.through) = (self.now, self.open.get(outermost).copied().or(life.through));
    }
}
