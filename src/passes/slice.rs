//! Finds what must be computed: whatever steers an address, or a branch around an access.
//!
//! Needs flow backwards through one graph for the whole program, as one kernel may store what another reads.

use super::points_to::{self, Flow};
use crate::collect::Collect;
use crate::ir::{Access, Direction, Expr, Kernel, Label, Program, Space, Stmt, each_statement, fold};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    None,
    /// Only the time depends on it, so it is computed as far as integers and given contents reach.
    Timing,
    Steering,
    /// It steers by way of floating-point arithmetic.
    AsFloat,
}

pub struct Slice {
    pub kernels: Vec<Needs>,
    /// For each buffer, whether what is stored to it must be kept.
    pub buffers: Vec<bool>,
}

pub struct Needs {
    pub variables: Vec<Need>,
    /// In the order of [`each_statement`]: of the value that each moves, or of an `if`'s condition.
    pub statements: Vec<Need>,
    /// For each array, whether what is stored to it must be kept.
    pub arrays: Vec<bool>,
}

type Node = usize;

const STEERS: Node = 0;
const TIMES: Node = 1;
const FIRST_BUFFER: Node = 2;

/// How a need passes from one node to another.
#[derive(Clone, Copy)]
enum Edge {
    Plain,
    /// To a condition or an address, which is an integer whatever it decides on.
    Control,
    /// To the operand of a floating-point operation.
    Float,
    /// To what memory holds.
    Memory,
    /// To a float that is stored among integers. Whoever loads an integer there is after one of those.
    FloatAmongIntegers,
}

impl Edge {
    fn pass(self, need: Need) -> Need {
        match self {
            Self::Plain => need,
            Self::Control => need.min(Need::Steering),
            Self::Float if need >= Need::Steering => Need::AsFloat,
            Self::Memory if need >= Need::Steering => need,
            Self::FloatAmongIntegers if need == Need::AsFloat => need,
            Self::Float | Self::Memory | Self::FloatAmongIntegers => Need::None,
        }
    }
}

#[derive(Default)]
struct Graph {
    edges: Vec<Vec<(Node, Edge)>>,
    /// Each stored scalar: the memory's node, its own, and whether it is a float.
    stored: Vec<(Node, Node, bool)>,
}

impl Graph {
    /// Returns the first.
    fn add(&mut self, nodes: usize) -> Node {
        self.edges.resize(self.edges.len() + nodes, Vec::new());
        self.edges.len() - nodes
    }

    fn link(&mut self, from: Node, to: Node, edge: Edge) {
        self.edges[from].push((to, edge));
    }

    fn link_stores(&mut self) {
        let mut has_integers = vec![false; self.edges.len()];
        self.stored.iter().for_each(|&(memory, _, is_float)| has_integers[memory] |= !is_float);
        for (memory, scalar, is_float) in std::mem::take(&mut self.stored) {
            let edge = if is_float && has_integers[memory] { Edge::FloatAmongIntegers } else { Edge::Plain };
            self.link(memory, scalar, edge);
        }
    }

    fn needs(&self) -> Vec<Need> {
        let mut needs = vec![Need::None; self.edges.len()];
        let mut queue = vec![(TIMES, Need::Timing), (STEERS, Need::Steering)];
        while let Some((node, need)) = queue.pop() {
            if need > needs[node] {
                needs[node] = need;
                queue.extend(self.edges[node].iter().map(|&(to, edge)| (to, edge.pass(need))));
            }
        }
        needs
    }
}

pub fn slice(program: &Program) -> Slice {
    let mut graph = Graph::default();
    graph.add(FIRST_BUFFER + program.buffers.len());
    let walk = |(kernel, pointers): (&Kernel, Flow)| {
        let mut walk = Walk {
            first_variable: graph.add(kernel.variables as usize),
            first_array: graph.add(kernel.arrays.len()),
            graph: &mut graph,
            kernel,
            pointers,
            floats: floats(kernel),
            statements: Vec::new(),
            exchanges: Vec::new(),
            open: Vec::new(),
        };
        let always = walk.graph.add(1);
        walk.statements(&kernel.body, always);
        (walk.first_variable, walk.first_array, walk.statements)
    };
    let nodes = program.kernels.iter().zip(points_to::flows(program)).map(walk).collect_vec();
    graph.link_stores();

    let needs = graph.needs();
    let kept = |first: Node, count: usize| needs[first..][..count].iter().map(|&need| need > Need::None).collect_vec();
    let of_kernel = |(kernel, (variables, arrays, statements)): (&Kernel, (Node, Node, Vec<Node>))| Needs {
        variables: needs[variables..arrays].to_vec(),
        statements: statements.into_iter().map(|node| needs[node]).collect_vec(),
        arrays: kept(arrays, kernel.arrays.len()),
    };
    Slice {
        kernels: program.kernels.iter().zip(nodes).map(of_kernel).collect_vec(),
        buffers: kept(FIRST_BUFFER, program.buffers.len()),
    }
}

/// An `if` with more statements than this is a real branch, whose sides are worth telling apart.
const PREDICATED_STATEMENTS: usize = 8;

/// A block or loop that the walk is inside.
struct Open {
    label: Label,
    /// Depends on the jumps to its end so far.
    skips: Option<Node>,
    /// For a loop: depends on every jump out of it.
    repeats: Option<Node>,
}

struct Walk<'a> {
    graph: &'a mut Graph,
    kernel: &'a Kernel,
    pointers: Flow<'a>,
    floats: Vec<bool>,
    first_variable: Node,
    first_array: Node,
    statements: Vec<Node>,
    /// The results of the shuffles and votes so far.
    exchanges: Vec<Node>,
    open: Vec<Open>,
}

impl Walk<'_> {
    /// `outer` depends on all that decides whether these statements are reached. Returns whether any of them jumps.
    fn statements(&mut self, body: &[Stmt], outer: Node) -> bool {
        let (mut guard, mut jumps) = (outer, false);
        for stmt in body {
            if self.statement(stmt, guard) {
                jumps = true;
                guard = self.graph.add(1);
                let skips = self.open.iter().filter_map(|open| open.skips);
                skips.chain([outer]).for_each(|earlier| self.graph.link(guard, earlier, Edge::Plain));
            }
        }
        jumps
    }

    fn statement(&mut self, stmt: &Stmt, guard: Node) -> bool {
        let node = self.graph.add(1);
        self.statements.push(node);
        self.graph.link(node, guard, Edge::Control);
        for result in stmt.results() {
            self.graph.link(self.first_variable + result.0 as usize, node, Edge::Plain);
        }
        match stmt {
            Stmt::If { condition, then, otherwise, .. } => {
                self.reads(node, condition, Edge::Control);
                let before = self.statements.len();
                let jumps = self.sides(then, otherwise, node);
                if self.statements.len() - before > PREDICATED_STATEMENTS {
                    self.graph.link(TIMES, node, Edge::Plain);
                }
                return jumps;
            }
            Stmt::Block(label, body) => return self.labelled(*label, None, body, node),
            Stmt::Loop { label, body, .. } => {
                if waits_for_others(body) {
                    self.graph.link(STEERS, node, Edge::Plain);
                }
                return self.labelled(*label, Some(node), body, node);
            }
            Stmt::Exit(label) => {
                self.exit(*label, node);
                return true;
            }
            Stmt::Load(access, _) => {
                self.access(node, guard, access);
                self.loads(node, access);
            }
            Stmt::Store(access, fields) => {
                self.access(node, guard, access);
                for field in fields {
                    let scalar = self.stores(node, self.memory(access), is_float(&field.value, &self.floats));
                    self.reads(scalar, &field.value, Edge::Plain);
                }
            }
            Stmt::Atomic(atomic) => {
                self.access(node, guard, &atomic.access);
                self.loads(node, &atomic.access);
                let scalar = self.stores(node, self.memory(&atomic.access), false);
                stmt.exprs().into_iter().skip(1).for_each(|operand| self.reads(scalar, operand, Edge::Plain));
            }
            Stmt::AsyncLoad { from, to, read } => {
                self.reads(node, read, Edge::Control);
                self.access(node, guard, from);
                self.reads(node, &to.address, Edge::Control);
                self.loads(node, from);
                self.stores(node, self.memory(to), false);
            }
            Stmt::TensorCopy(copy) => {
                self.always(stmt, guard, STEERS);
                if matches!(copy.direction, Direction::ToShared(..)) {
                    self.buffers(&copy.base).into_iter().for_each(|buffer| self.graph.link(node, buffer, Edge::Memory));
                    self.stores(node, vec![self.first_array + copy.array], false);
                }
            }
            Stmt::Prefetch(access) => self.access(node, guard, access),
            Stmt::Barrier(barrier) => {
                self.graph.link(STEERS, guard, Edge::Plain);
                [&barrier.id]
                    .into_iter()
                    .chain(&barrier.threads)
                    .for_each(|part| self.reads(STEERS, part, Edge::Plain));
                barrier.count.iter().for_each(|(_, condition)| self.reads(node, condition, Edge::Plain));
            }
            Stmt::Assign(_, value) => self.reads(node, value, Edge::Plain),
            Stmt::Shuffle { .. } | Stmt::Ballot(..) | Stmt::Match(..) | Stmt::Reduce { .. } => {
                self.exchanges.extend(stmt.results().iter().map(|result| self.first_variable + result.0 as usize));
                stmt.exprs().into_iter().for_each(|input| self.reads(node, input, Edge::Plain));
            }
            Stmt::Matrix(_) => self.graph.link(TIMES, guard, Edge::Plain),
            Stmt::Commit(_) | Stmt::Await(..) | Stmt::Fence | Stmt::Pause(_) | Stmt::Trap(_) | Stmt::Pipe(..) => {
                self.always(stmt, guard, TIMES);
            }
            Stmt::SyncWarp(mask) => self.reads(TIMES, mask, Edge::Plain),
            Stmt::Order => {}
            _ => self.always(stmt, guard, STEERS),
        }
        false
    }

    /// Shuffles and votes on a branch's two sides can meet, so each of them needs all the others.
    fn sides(&mut self, then: &[Stmt], otherwise: &[Stmt], guard: Node) -> bool {
        let first = self.exchanges.len();
        let then_jumps = self.statements(then, guard);
        let middle = self.exchanges.len();
        let jumps = self.statements(otherwise, guard) || then_jumps;
        if first < middle && middle < self.exchanges.len() {
            let meeting = self.graph.add(1);
            for &result in &self.exchanges[first..] {
                self.graph.link(result, meeting, Edge::Plain);
                self.graph.link(meeting, result, Edge::Plain);
            }
        }
        jumps
    }

    fn labelled(&mut self, label: Label, repeats: Option<Node>, body: &[Stmt], guard: Node) -> bool {
        self.open.push(Open { label, skips: None, repeats });
        let jumps = self.statements(body, guard);
        self.open.pop();
        jumps
    }

    fn exit(&mut self, label: Label, node: Node) {
        self.graph.link(TIMES, node, Edge::Plain);
        let Some(target) = self.open.iter().rposition(|open| open.label == label) else { return };
        let loops = self.open[target..].iter().filter_map(|open| open.repeats);
        loops.for_each(|repeats| self.graph.link(repeats, node, Edge::Control));
        if let Some(earlier) = self.open[target].skips.replace(node) {
            self.graph.link(node, earlier, Edge::Plain);
        }
    }

    /// A statement that must run as written, for the sake of `root`.
    fn always(&mut self, stmt: &Stmt, guard: Node, root: Node) {
        self.graph.link(root, guard, Edge::Plain);
        stmt.exprs().into_iter().for_each(|input| self.reads(root, input, Edge::Plain));
    }

    fn access(&mut self, node: Node, guard: Node, access: &Access) {
        let root = match access.array.map(|array| self.kernel.arrays[array].space) {
            _ if access.unseen => node,
            None | Some(Space::Local) => STEERS,
            Some(Space::Shared) => TIMES,
            Some(Space::Registers | Space::Constant) => node,
        };
        self.graph.link(root, guard, Edge::Control);
        self.reads(root, &access.address, Edge::Control);
        self.reads(node, &access.address, Edge::Control);
    }

    fn buffers(&self, pointer: &Expr) -> Vec<Node> {
        self.pointers.buffers(pointer).into_iter().map(|buffer| FIRST_BUFFER + buffer).collect_vec()
    }

    fn memory(&self, access: &Access) -> Vec<Node> {
        access.array.map_or_else(|| self.buffers(&access.address), |array| vec![self.first_array + array])
    }

    fn loads(&mut self, node: Node, access: &Access) {
        let in_registers = access.array.is_some_and(|array| self.kernel.arrays[array].space == Space::Registers);
        let edge = if in_registers { Edge::Plain } else { Edge::Memory };
        self.memory(access).into_iter().for_each(|memory| self.graph.link(node, memory, edge));
    }

    /// Returns the node of one scalar that a statement stores.
    fn stores(&mut self, node: Node, memories: Vec<Node>, is_float: bool) -> Node {
        let scalar = self.graph.add(1);
        self.graph.link(scalar, node, Edge::Plain);
        for memory in memories {
            // A store that brings no wanted value must still wipe out the one before.
            self.graph.link(memory, node, Edge::Control);
            self.graph.stored.push((memory, scalar, is_float));
        }
        scalar
    }

    fn reads(&mut self, node: Node, expr: &Expr, edge: Edge) {
        match expr {
            Expr::Var(var) => self.graph.link(node, self.first_variable + var.0 as usize, edge),
            Expr::Opaque(..) => {}
            Expr::Float(_, _, operands, _) => {
                operands.iter().for_each(|operand| self.reads(node, operand, Edge::Float))
            }
            _ => expr.operands().iter().for_each(|operand| self.reads(node, operand, edge)),
        }
    }
}

/// Whether a loop only watches a flag or tries a lock. That orders what threads do, even in shared memory.
fn waits_for_others(body: &[Stmt]) -> bool {
    let (mut watches, mut works, mut loads, mut fences) = (false, false, false, false);
    each_statement(body, &mut |stmt| match stmt {
        Stmt::Load(access, _) if access.known.fixed => watches = true,
        Stmt::Load(..) => loads = true,
        Stmt::Fence | Stmt::Order | Stmt::Pause(_) => fences = true,
        Stmt::Atomic(atomic) if matches!(atomic.operand, Expr::Const(_)) => watches |= atomic.result.is_some(),
        Stmt::Assign(_, value) => works |= fold::contains(value, &|expr| matches!(expr, Expr::Float(..))),
        _ => works |= !stmt.accesses().is_empty() || matches!(stmt, Stmt::Matrix(_)),
    });
    // A plain load is made again only after a fence.
    !works && if loads { fences } else { watches }
}

/// The variables that hold floats, as far as the operations on them tell.
fn floats(kernel: &Kernel) -> Vec<bool> {
    fn mark_operands(expr: &Expr, floats: &mut [bool]) {
        let takes_floats = matches!(expr, Expr::Float(op, ..) if op.takes_floats());
        for operand in expr.operands() {
            match operand {
                Expr::Var(var) if takes_floats => floats[var.0 as usize] = true,
                _ => mark_operands(operand, floats),
            }
        }
    }
    let mut floats = vec![false; kernel.variables as usize];
    each_statement(&kernel.body, &mut |stmt| {
        stmt.exprs().into_iter().for_each(|expr| mark_operands(expr, &mut floats))
    });
    each_statement(&kernel.body, &mut |stmt| {
        let gives_floats = match stmt {
            Stmt::Assign(_, value) | Stmt::Shuffle { value, .. } => is_float(value, &floats),
            _ => matches!(stmt, Stmt::Matrix(_)),
        };
        stmt.results().into_iter().for_each(|result| floats[result.0 as usize] |= gives_floats);
    });
    floats
}

fn is_float(expr: &Expr, floats: &[bool]) -> bool {
    match expr {
        Expr::Var(var) => floats[var.0 as usize],
        Expr::Float(op, ..) => op.gives_float(),
        Expr::Opaque(..) => true,
        Expr::Select(operands) => operands[1..].iter().any(|side| is_float(side, floats)),
        _ => expr.operands().iter().any(|operand| is_float(operand, floats)),
    }
}
