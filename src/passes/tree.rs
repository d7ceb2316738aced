//! A kernel while the passes work on it: its statements, each with what the last survey found there.

use super::analysis::{Effect, Notes, Place};
use super::{Change, Rewrites};
use crate::collect::Collect;
use crate::diagnostic::Span;
use crate::ir::{Access, Expr, Field, Int, Kernel, Label, Space, Stmt, UnaryOp, Var, each_statement, fold};

/// A statement whose bodies are held beside it.
#[derive(Clone)]
pub struct Node {
    pub stmt: Stmt,
    pub bodies: Vec<Vec<Node>>,
    pub notes: Notes,
}

/// All of a kernel but its statements.
pub struct Unit<'a> {
    pub kernel: &'a mut Kernel,
    pub parameters: usize,
    /// The operations that unrolling may still add.
    room: &'a mut u64,
    rewrites: &'a mut Rewrites,
    labels: u32,
}

impl<'a> Unit<'a> {
    /// Takes the kernel's statements, which `close` gives back.
    pub fn open(
        kernel: &'a mut Kernel,
        parameters: usize,
        room: &'a mut u64,
        rewrites: &'a mut Rewrites,
    ) -> (Self, Vec<Node>) {
        let mut labels = 0;
        each_statement(&kernel.body, &mut |stmt| {
            if let Stmt::Block(label, _) | Stmt::Loop { label, .. } = stmt {
                labels = labels.max(label.0 + 1);
            }
        });
        let body = std::mem::take(&mut kernel.body).into_iter().map(Node::from).collect_vec();
        (Self { kernel, parameters, room, rewrites, labels }, body)
    }

    pub fn close(self, body: Vec<Node>) {
        self.kernel.body = body.into_iter().map(Stmt::from).collect_vec();
    }

    pub fn variable(&mut self) -> Var {
        self.kernel.variables += 1;
        Var(self.kernel.variables - 1)
    }

    /// A variable for a copy of the statement that writes `original`, with the same promise.
    pub fn variable_like(&mut self, original: Var) -> Var {
        let var = self.variable();
        if self.kernel.restricted.binary_search(&original).is_ok() {
            self.kernel.restricted.push(var);
        }
        var
    }

    /// Whether the kernel may grow by so many operations, which are then spent.
    pub fn make_room(&mut self, size: u64) -> bool {
        self.room.checked_sub(size).map(|left| *self.room = left).is_some()
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// Assigns a value to a new variable at the end of `out`, and returns that variable.
    pub fn keep(&mut self, value: Expr, out: &mut Vec<Node>) -> Expr {
        let var = self.variable();
        out.push(Node::assign(var, value));
        Expr::Var(var)
    }

    /// Whether it goes to an array that only its own thread sees.
    pub fn is_private(&self, access: &Access) -> bool {
        access.array.is_some_and(|array| matches!(self.kernel.arrays[array].space, Space::Local | Space::Registers))
    }

    /// Tells the report, if it is a global access.
    pub fn record(&mut self, access: &Access, change: Change) {
        if access.array.is_none() {
            self.rewrites.push((access.span, change));
        }
    }
}

impl From<Stmt> for Node {
    fn from(mut stmt: Stmt) -> Self {
        let take = |body: &mut Vec<Stmt>| std::mem::take(body).into_iter().map(Self::from).collect_vec();
        Self { bodies: stmt.bodies_mut().into_iter().map(take).collect_vec(), stmt, notes: Notes::default() }
    }
}

impl From<Node> for Stmt {
    fn from(Node { mut stmt, bodies, .. }: Node) -> Self {
        for (empty, body) in stmt.bodies_mut().into_iter().zip(bodies) {
            *empty = body.into_iter().map(Self::from).collect_vec();
        }
        stmt
    }
}

impl Node {
    pub fn assign(var: Var, value: Expr) -> Self {
        Stmt::Assign(var, value).into()
    }

    pub fn block(label: Label, body: Vec<Self>) -> Self {
        Self { bodies: vec![body], ..Stmt::Block(label, Vec::new()).into() }
    }

    pub fn exit_if(condition: Expr, span: Span, label: Label) -> Self {
        Stmt::If { condition, span, then: vec![Stmt::Exit(label)], otherwise: Vec::new() }.into()
    }

    /// The condition and label of a branch that does nothing but leave.
    pub fn as_exit_if(&self) -> Option<(&Expr, Label)> {
        let Stmt::If { condition, .. } = &self.stmt else { return None };
        match (&self.bodies[0][..], &self.bodies[1][..]) {
            ([Self { stmt: Stmt::Exit(label), .. }], []) => Some((condition, *label)),
            _ => None,
        }
    }

    /// The access of a load or a store that a compiler is free to change, and where the last survey found it to go.
    pub fn movable(&self) -> Option<(&Access, Place)> {
        match (&self.stmt, self.notes.effect) {
            (Stmt::Load(access, _), Effect::Read(place)) | (Stmt::Store(access, _), Effect::Write(place)) => {
                is_movable(access).then_some((access, place))
            }
            _ => None,
        }
    }

    pub fn is_load(&self) -> bool {
        matches!(self.stmt, Stmt::Load(..))
    }

    pub fn is_assignment(&self) -> bool {
        matches!(self.stmt, Stmt::Assign(..))
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.stmt, Stmt::Loop { .. })
    }

    /// Visits it and all within it.
    pub fn each<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        self.bodies.iter().for_each(|body| each(body, visit));
    }

    /// Whether it or anything within it passes the test.
    pub fn any(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self) || self.bodies.iter().flatten().any(|node| node.any(test))
    }

    /// How many jumps within it go past its end, or further.
    pub fn exits(&self) -> usize {
        fn count(node: &Node, inner: &mut Vec<Label>) -> usize {
            let depth = inner.len();
            match node.stmt {
                Stmt::Exit(label) => return usize::from(!inner.contains(&label)),
                Stmt::Block(label, _) | Stmt::Loop { label, .. } => inner.push(label),
                _ => {}
            }
            let exits = node.bodies.iter().flatten().map(|node| count(node, inner)).sum();
            inner.truncate(depth);
            exits
        }
        count(self, &mut Vec::new())
    }

    /// The variables that the statement itself reads, once for each time that it names them.
    pub fn each_read(&self, visit: &mut dyn FnMut(Var)) {
        self.stmt.exprs().into_iter().for_each(|expr| expr.each_variable(visit));
    }

    /// Whether it or anything within it writes the variable.
    pub fn writes(&self, var: Var) -> bool {
        self.any(&|node| node.stmt.results().contains(&&var))
    }

    /// Replaces variables in what the statement itself reads.
    pub fn substitute(&mut self, value: &dyn Fn(Var) -> Option<Expr>) {
        for expr in self.stmt.exprs_mut() {
            if fold::contains(expr, &|part| matches!(part, Expr::Var(var) if value(*var).is_some())) {
                *expr = fold::substitute(expr, value);
            }
        }
    }

    /// The offset and type of each scalar that a load or a store moves.
    pub fn layout(&self) -> Vec<Cell> {
        match &self.stmt {
            Stmt::Load(access, fields) => cells(access, fields),
            Stmt::Store(access, fields) => cells(access, fields),
            _ => Vec::new(),
        }
    }
}

pub fn is_movable(access: &Access) -> bool {
    !access.known.fixed
        && !access.unseen
        && access.hints.iter().all(|hint| hint.kind != crate::hint::HintKind::Volatile)
}

/// One scalar of an access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cell {
    pub offset: u8,
    pub bytes: u8,
    pub int: Option<Int>,
}

fn cells<T>(access: &Access, fields: &[Field<T>]) -> Vec<Cell> {
    // A field that cannot be computed may stand for all that follows it.
    let cell = |field: &Field<T>| {
        let bytes = field.int.map_or(access.bytes - field.offset, |int| int.bits / 8);
        Cell { offset: field.offset, bytes, int: field.int }
    };
    fields.iter().map(cell).collect_vec()
}

impl Cell {
    /// What a load of this cell gives, where the same bytes were written or read as `from`.
    pub fn read(self, value: Expr, from: Option<Int>) -> Expr {
        match self.int {
            Some(int) if from != self.int && int.bits < 64 => fold::unary(UnaryOp::Cast, int, value),
            _ => value,
        }
    }
}

pub fn each<'a>(body: &'a [Node], visit: &mut dyn FnMut(&'a Node)) {
    body.iter().for_each(|node| node.each(visit));
}

pub fn each_mut(body: &mut [Node], visit: &mut dyn FnMut(&mut Node)) {
    for node in body {
        visit(node);
        node.bodies.iter_mut().for_each(|inner| each_mut(inner, visit));
    }
}

/// Visits each list of statements, after the lists within it.
pub fn each_list(body: &mut Vec<Node>, visit: &mut dyn FnMut(&mut Vec<Node>)) {
    body.iter_mut().flat_map(|node| &mut node.bodies).for_each(|inner| each_list(inner, visit));
    visit(body);
}

/// Puts in each node's place whatever `replace` pushes for it, after doing so within it.
pub fn replace_each(body: &mut Vec<Node>, replace: &mut dyn FnMut(Node, &mut Vec<Node>)) {
    each_list(body, &mut |list| {
        let nodes = std::mem::replace(list, Vec::with_capacity(list.len()));
        nodes.into_iter().for_each(|node| replace(node, list));
    });
}
