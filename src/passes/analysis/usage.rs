//! How often each variable is read and written.

use crate::ir::Var;
use crate::passes::tree::{Node, Unit};

#[derive(Clone, Copy, Default)]
struct Uses {
    reads: u32,
    writes: u32,
    /// The list of statements that holds its first write.
    home: Option<usize>,
    /// It is read where that write may not have happened.
    strays: bool,
}

pub struct Usage {
    uses: Vec<Uses>,
    /// Whether the walk is inside each list.
    open: Vec<bool>,
}

impl Usage {
    pub fn of(unit: &Unit, body: &[Node]) -> Self {
        let mut usage = Self { uses: vec![Uses::default(); unit.kernel.variables as usize], open: Vec::new() };
        usage.uses.iter_mut().take(unit.parameters).for_each(|parameter| parameter.writes = 1);
        usage.walk(body);
        usage
    }

    fn walk(&mut self, body: &[Node]) {
        let list = self.open.len();
        self.open.push(true);
        for node in body {
            node.each_read(&mut |var| {
                let uses = &mut self.uses[var.0 as usize];
                uses.reads += 1;
                uses.strays |= uses.home.is_none_or(|home| !self.open[home]);
            });
            for var in node.stmt.results() {
                let uses = &mut self.uses[var.0 as usize];
                uses.writes += 1;
                uses.home.get_or_insert(list);
            }
            node.bodies.iter().for_each(|inner| self.walk(inner));
        }
        self.open[list] = false;
    }

    pub fn reads(&self, var: Var) -> u32 {
        self.uses[var.0 as usize].reads
    }

    pub fn is_read_once(&self, var: Var) -> bool {
        self.uses.get(var.0 as usize).is_some_and(|uses| uses.reads == 1)
    }

    /// Whether one statement writes it, before every read. A variable that is newer than the count is taken to be so.
    pub fn is_temporary(&self, var: Var) -> bool {
        self.uses.get(var.0 as usize).is_none_or(|uses| uses.writes == 1 && !uses.strays)
    }
}
