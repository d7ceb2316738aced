//! Loops: how many trips' loads are in flight together, and which loops need not run at all.

use super::{Compiler, Pending};
use crate::diagnostic::Span;
use crate::exec::code::Op;
use crate::exec::slice::Flow;
use crate::ir::each_statement;
use crate::ir::{Label, Stmt, Unroll};
use std::collections::BTreeMap;

/// nvcc unrolls no further by itself.
const MOST_TRIPS: u32 = 16;

/// What a loop's body holds, at any depth.
#[derive(Default)]
struct Contents {
    /// The registers that one trip's loads fill.
    load_words: u32,
    /// A store or an atomic, which no load passes.
    stores: bool,
    /// An access that reaches the caches, or anything else that must happen on every trip.
    effects: bool,
    loops: bool,
    /// Jumps out of the loop.
    exits: u32,
    reads: BTreeMap<usize, u32>,
    writes: Vec<usize>,
}

impl Compiler<'_> {
    pub(super) fn repeat(&mut self, label: Label, span: Span, unroll: Unroll, trips: Option<u64>, body: &[Stmt]) {
        let contents = self.contents(body);
        let outer = (self.batch, self.weight);
        let whole = trips.map_or(u32::MAX, |trips| trips.clamp(1, u32::MAX.into()) as u32);
        let unrolled = match unroll {
            Unroll::Never => 1,
            Unroll::Auto if contents.loops => 1,
            Unroll::Auto => (self.unroll_words / contents.load_words.max(1)).clamp(1, MOST_TRIPS),
            Unroll::By(factor) => factor.clamp(1, u32::MAX.into()) as u32,
        };
        let batch = unrolled.min(whole);
        self.batch = if contents.stores { 1 } else { batch };

        if let Some(trips) = trips.filter(|_| self.only_takes_time(&contents)) {
            self.weight = self.weight.saturating_mul(trips);
            self.labelled(label, |this| this.statements(body));
        } else {
            for &var in contents.writes.iter().filter(|&&var| self.usage[var].loaded) {
                self.pending.insert(var, Pending::EarlierTrip);
            }
            self.labelled(label, |this| {
                let target = this.here();
                this.depth += 1;
                this.statements(body);
                this.depth -= 1;
                this.span = span;
                // A loop that is unrolled whole has no way back to pay for.
                let batch = if batch == whole { u32::MAX } else { batch };
                let waits = contents.load_words > 0 && !this.pending.is_empty();
                this.emit(Op::Repeat { target, batch, waits });
            });
        }
        (self.batch, self.weight) = outer;
    }

    /// Whether one trip can stand for all: the inner product of a tiled matrix kernel, say.
    fn only_takes_time(&self, contents: &Contents) -> bool {
        let private = |&var: &usize| {
            let usage = self.usage[var];
            !usage.needed || (var < self.kernel.variables as usize && contents.reads.get(&var) == Some(&usage.reads))
        };
        !contents.effects && contents.exits == 1 && contents.writes.iter().all(private)
    }

    fn contents(&self, body: &[Stmt]) -> Contents {
        let (mut contents, mut inner) = (Contents::default(), Vec::new());
        each_statement(body, &mut |stmt| {
            let flow = Flow::of(self.kernel, stmt);
            contents.effects |= flow.traffic || matches!(stmt, Stmt::Barrier(_) | Stmt::Reserve { .. });
            contents.loops |= matches!(stmt, Stmt::Loop { .. });
            match stmt {
                Stmt::Load(access, _) if flow.traffic => contents.load_words += u32::from(access.bytes).div_ceil(4),
                Stmt::Store(..) | Stmt::Atomic(..) => contents.stores |= flow.traffic,
                Stmt::Block(label, _) | Stmt::Loop { label, .. } => inner.push(*label),
                Stmt::Exit(label) => contents.exits += u32::from(!inner.contains(label)),
                _ => {}
            }
            flow.each_read(&mut |var| *contents.reads.entry(var).or_default() += 1);
            contents.writes.extend(flow.writes);
        });
        contents
    }
}
