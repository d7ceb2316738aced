//! Finds what in a kernel must be computed: the values that feed an address or a branch.
//!
//! An array counts as one more variable, numbered after the others.

use crate::ir::{Access, Expr, Kernel, Space, Stmt};

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub needed: bool,
    /// Its value comes from a load, directly or not.
    pub loaded: bool,
    pub writes: u32,
    pub reads: u32,
    /// Some use lies outside the statements that follow its first write, so idle lanes' values may matter.
    pub escapes: bool,
}

/// Calls `visit` on each variable in an expression. What feeds floating point is left out unless `all`.
pub fn each_variable(expr: &Expr, all: bool, visit: &mut dyn FnMut(usize)) {
    let operands: &[Expr] = match expr {
        Expr::Var(var) => return visit(var.0 as usize),
        Expr::Binary(_, _, operands, _) => &**operands,
        Expr::Unary(_, _, operand) => std::slice::from_ref(operand),
        Expr::Select(operands) => &**operands,
        Expr::Opaque(operands, _) | Expr::Float(_, _, operands, _) if all => operands,
        Expr::Fused(_, operand) => std::slice::from_ref(operand),
        _ => &[],
    };
    operands.iter().for_each(|operand| each_variable(operand, all, visit));
}

/// What one statement reads and writes, apart from the statements within it.
#[derive(Default)]
pub struct Flow<'a> {
    /// Computed whenever the statement runs.
    pub essential: Vec<&'a Expr>,
    /// Computed only if something that it writes is needed.
    pub inputs: Vec<&'a Expr>,
    pub array_read: Option<usize>,
    pub writes: Vec<usize>,
    /// It goes out to the caches.
    pub traffic: bool,
}

impl<'a> Flow<'a> {
    pub fn of(kernel: &Kernel, stmt: &'a Stmt) -> Self {
        let mut flow = Self::default();
        let as_variable = |array: usize| kernel.variables as usize + array;
        let mut address = |access: &'a Access| {
            let space = access.array.map(|array| kernel.arrays[array].space);
            flow.traffic = matches!(space, None | Some(Space::Local));
            (if space == Some(Space::Registers) { &mut flow.inputs } else { &mut flow.essential })
                .push(&access.address);
            access.array.map(as_variable)
        };
        match stmt {
            Stmt::Load(access, fields) => {
                flow.array_read = address(access);
                flow.writes.extend(fields.iter().map(|field| field.value.0 as usize));
            }
            Stmt::Store(access, fields) => {
                let array = address(access);
                flow.writes.extend(array);
                flow.inputs.extend(fields.iter().map(|field| &field.value));
            }
            Stmt::Atomic(atomic) => {
                let (access, result) = (&atomic.access, atomic.result);
                let array = address(access);
                flow.writes.extend(array.into_iter().chain(result.map(|var| var.0 as usize)));
            }
            Stmt::AsyncLoad { from: access, to } => {
                address(access);
                flow.writes.extend(to.array.map(as_variable));
            }
            Stmt::Prefetch(access) => drop(address(access)),
            Stmt::Assign(var, value) | Stmt::Ballot(var, value) => {
                (flow.writes, flow.inputs) = (vec![var.0 as usize], vec![value])
            }
            Stmt::Shuffle { result, value, lane } => {
                (flow.writes, flow.inputs) = (vec![result.0 as usize], vec![value, lane])
            }
            Stmt::If { condition, .. } => flow.inputs.push(condition),
            Stmt::Copy(copy) => {
                flow.traffic = true;
                flow.essential =
                    vec![&copy.address, &copy.bursts, &copy.burst_bytes, &copy.gap_bytes, &copy.cache_mode];
            }
            Stmt::Reserve { count, tile_bytes, .. } => flow.essential = vec![count, tile_bytes],
            _ => {}
        }
        flow
    }

    pub fn each_read(&self, visit: &mut dyn FnMut(usize)) {
        self.essential.iter().chain(&self.inputs).for_each(|expr| each_variable(expr, true, visit));
    }
}

/// A graph over the variables, a root, and one node for each `if`.
struct Analysis<'a> {
    kernel: &'a Kernel,
    usage: Vec<Usage>,
    /// If a node is needed, so are these.
    needs: Vec<Vec<usize>>,
    /// If a node comes from a load, so do these.
    feeds: Vec<Vec<usize>>,
    root: usize,
    /// The statement list of each variable's first write, and whether each list is still being walked.
    first_scope: Vec<Option<usize>>,
    open: Vec<bool>,
}

pub fn analyse(kernel: &Kernel) -> Vec<Usage> {
    let root = kernel.variables as usize + kernel.arrays.len();
    let mut analysis = Analysis {
        kernel,
        usage: vec![Usage::default(); root],
        needs: vec![Vec::new(); root + 1],
        feeds: vec![Vec::new(); root + 1],
        root,
        first_scope: vec![None; root],
        open: Vec::new(),
    };
    analysis.walk(&kernel.body, root);
    let (needed, loaded) = (reachable(&analysis.needs, root), reachable(&analysis.feeds, root));
    let marked = |(index, usage): (usize, Usage)| Usage { needed: needed[index], loaded: loaded[index], ..usage };
    analysis.usage.into_iter().enumerate().map(marked).collect()
}

impl Analysis<'_> {
    /// `guard` is the node of the innermost `if` around these statements.
    fn walk(&mut self, body: &[Stmt], guard: usize) {
        let scope = self.open.len();
        self.open.push(true);
        for stmt in body {
            let flow = Flow::of(self.kernel, stmt);
            let mut inputs = vec![guard];
            inputs.extend(flow.array_read);
            flow.inputs.iter().for_each(|expr| each_variable(expr, false, &mut |var| inputs.push(var)));
            let always = &mut self.needs[self.root];
            flow.essential.iter().for_each(|expr| each_variable(expr, false, &mut |var| always.push(var)));
            if !flow.essential.is_empty() || matches!(stmt, Stmt::Exit(_) | Stmt::Barrier(_)) {
                always.push(guard);
            }

            let mut sources: Vec<_> = flow.array_read.into_iter().chain(flow.traffic.then_some(self.root)).collect();
            flow.each_read(&mut |var| {
                sources.push(var);
                self.usage[var].reads += 1;
                self.mention(var);
            });
            for &var in &flow.writes {
                self.usage[var].writes += 1;
                self.first_scope[var].get_or_insert(scope);
                self.mention(var);
                self.needs[var].extend(&inputs);
                sources.iter().for_each(|&source| self.feeds[source].push(var));
            }

            let mut inner_guard = guard;
            if matches!(stmt, Stmt::If { .. }) {
                inner_guard = self.needs.len();
                self.needs.push(inputs);
            }
            stmt.bodies().into_iter().for_each(|inner| self.walk(inner, inner_guard));
        }
        self.open[scope] = false;
    }

    fn mention(&mut self, var: usize) {
        self.usage[var].escapes |= !self.first_scope[var].is_some_and(|scope| self.open[scope]);
    }
}

fn reachable(edges: &[Vec<usize>], from: usize) -> Vec<bool> {
    let (mut seen, mut queue) = (vec![false; edges.len()], vec![from]);
    while let Some(node) = queue.pop() {
        if !std::mem::replace(&mut seen[node], true) {
            queue.extend(&edges[node]);
        }
    }
    seen
}
