//! A kernel as text, for tests and for people.
//!
//! Variables and labels are numbered as they first appear. `p2` is a variable that is read before it is written, as the
//! third parameter is. Integer types are shown only where they are the point: in a cast.

use super::{Access, BinaryOp, Expr, Field, Int, Kernel, Label, Space, Stmt, UnaryOp, Unroll, Var};
use crate::collect::Collect;
use rustc_hash::FxHashMap;
use std::fmt;

impl fmt::Display for Kernel {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut dump = Dump {
            kernel: self,
            names: FxHashMap::default(),
            written: 0,
            labels: FxHashMap::default(),
            lines: Vec::new(),
        };
        dump.statements(&self.body, 0);
        dump.lines.iter().try_for_each(|line| writeln!(out, "{line}"))
    }
}

struct Dump<'a> {
    kernel: &'a Kernel,
    names: FxHashMap<Var, String>,
    written: usize,
    labels: FxHashMap<Label, usize>,
    lines: Vec<String>,
}

/// A variant's name, without its contents.
fn variant(value: &dyn fmt::Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
}

fn symbol(op: BinaryOp) -> Option<&'static str> {
    use BinaryOp::*;
    let symbols = [
        (Add, "+"),
        (Sub, "-"),
        (Mul, "*"),
        (Div, "/"),
        (Rem, "%"),
        (Shl, "<<"),
        (Shr, ">>"),
        (And, "&"),
        (Or, "|"),
        (Xor, "^"),
        (Eq, "=="),
        (Ne, "!="),
        (Lt, "<"),
        (Le, "<="),
    ];
    symbols.into_iter().find(|entry| entry.0 == op).map(|entry| entry.1)
}

impl Dump<'_> {
    fn statements(&mut self, body: &[Stmt], depth: usize) {
        for stmt in body {
            let text = self.statement(stmt);
            self.lines.push(format!("{}{text}", "  ".repeat(depth)));
            for (number, inner) in stmt.bodies().into_iter().enumerate() {
                self.lines.extend((number > 0 && !inner.is_empty()).then(|| format!("{}else", "  ".repeat(depth))));
                self.statements(inner, depth + 1);
            }
        }
    }

    fn statement(&mut self, stmt: &Stmt) -> String {
        let operands = stmt.exprs().into_iter().map(|expr| self.expr(expr)).collect_vec();
        let action = match stmt {
            Stmt::Assign(..) => operands[0].clone(),
            Stmt::Load(access, fields) => format!("load{}", self.access(access, fields)),
            Stmt::Store(access, fields) => {
                format!("store{} = {}", self.access(access, fields), operands[1..].join(", "))
            }
            Stmt::If { .. } => format!("if {}", operands[0]),
            Stmt::Block(label, _) => format!("block {}", self.label(*label)),
            Stmt::Exit(label) => format!("exit {}", self.label(*label)),
            Stmt::Loop { label, unroll, trips, .. } => {
                let unroll = if let Unroll::By(factor) = unroll { factor.to_string() } else { variant(unroll) };
                let trips = trips.map(|trips| format!(", {trips} trips")).unwrap_or_default();
                format!("loop {}, unroll {unroll}{trips}", self.label(*label))
            }
            other => format!("{}({})", variant(other), operands.join(", ")),
        };
        let results = stmt.results().into_iter().map(|&var| self.result(var)).collect_vec();
        if results.is_empty() { action } else { format!("{} = {action}", results.join(", ")) }
    }

    fn access<T>(&self, access: &Access, fields: &[Field<T>]) -> String {
        let array = access.array.map(|array| &self.kernel.arrays[array]);
        let space = array.map(|array| array.space).filter(|&space| space != Space::Shared).map(|space| variant(&space));
        let marks = [(access.read_only, "read_only"), (access.known.fixed, "fixed")].into_iter().filter(|mark| mark.0);
        let words = space
            .into_iter()
            .chain(marks.map(|mark| mark.1.to_owned()))
            .chain(access.hints.iter().map(|hint| hint.to_string()));
        let offsets = fields.iter().map(|field| field.offset.to_string()).collect_vec();
        format!(
            ".{}{} {}[{}]{}",
            access.bytes,
            words.map(|word| format!(".{word}")).collect::<String>(),
            array.map_or("", |array| &array.name),
            self.expr(&access.address),
            if offsets == ["0"] { String::new() } else { format!(" at {}", offsets.join(", ")) }
        )
    }

    fn label(&mut self, label: Label) -> String {
        let next = self.labels.len();
        format!("L{}", self.labels.entry(label).or_insert(next))
    }

    fn result(&mut self, var: Var) -> String {
        let new_name = || {
            self.written += 1;
            format!("v{}", self.written - 1)
        };
        self.names.entry(var).or_insert_with(new_name).clone()
    }

    fn expr(&self, expr: &Expr) -> String {
        let call =
            |name: String| format!("{name}({})", expr.operands().iter().map(|operand| self.expr(operand)).join(", "));
        let nested = |operand: &Expr| match operand {
            Expr::Binary(op, ..) if symbol(*op).is_some() => format!("({})", self.expr(operand)),
            _ => self.expr(operand),
        };
        match expr {
            Expr::Const(value) => value.to_string(),
            Expr::Var(var) => self.names.get(var).cloned().unwrap_or_else(|| format!("p{}", var.0)),
            Expr::Builtin(builtin, axis) => format!("{}.{}", variant(builtin), char::from(b'x' + axis)),
            Expr::Binary(op, _, pair, _) => match symbol(*op) {
                Some(symbol) => format!("{} {symbol} {}", nested(&pair[0]), nested(&pair[1])),
                None => call(variant(op)),
            },
            Expr::Unary(UnaryOp::Cast, Int { bits, signed }, _) => {
                call(format!("{}{bits}", if *signed { 'i' } else { 'u' }))
            }
            Expr::Unary(op, ..) => call(variant(op)),
            Expr::Float(op, ..) => call(format!("f{}", variant(op))),
            Expr::Select(_) | Expr::Fused(..) | Expr::Opaque(..) => call(variant(expr)),
        }
    }
}
