//! Checks the syntax tree and lowers it to a [`Program`], by partial evaluation.
//!
//! One evaluator serves two modes. While *folding* (the top level, array sizes, `constexpr`), every value is a
//! constant, branches are taken and loops really repeat. In a kernel it folds what it can and emits the rest.
//!
//! A kernel is lowered on the hope that each variable is assigned once and can live in registers. Where that
//! proves false, the fact is recorded and the kernel is lowered again; see `storage`.
//!
//! `#[inline(never)]` keeps the frames of the recursive functions small, so that the deepest pattern fits the browser's stack.

mod access;
mod arithmetic;
mod ascend;
mod ascend_scaffold;
mod asm;
mod atomic;
mod bit_field;
mod builtin;
mod call;
mod closure;
mod conditional;
mod constraint;
mod construct;
mod contents;
mod control;
mod convert;
mod copy;
mod declare;
mod deduce;
mod entry;
mod entry_scaffold;
mod expression;
mod formula;
mod generic_pointer;
mod guess;
mod host;
mod inherit;
mod launch;
mod lookup;
mod loops;
mod maths;
mod names;
mod overload;
mod pack;
mod packed;
mod primitive;
mod reference;
mod rehearsal;
mod scaffold;
mod settings;
mod skip;
mod storage;
mod structs;
mod template;
mod tensor_map;
mod value;

use super::lexer::Name;
use super::scopes::Scopes;
use super::types::Layouts;
use super::{Fallible, ast, limits};
use crate::diagnostic::{Diagnostic, Severity, Span};
use crate::ir::{Dialect, Label, Program, Stmt, Var, fold};
use crate::options::Options;
use names::Binding;
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Lowerer {
    pub program: Program,
    pub host: host::Host,
    options: Options,
    /// While `main` is run for the one-click fix.
    rehearsal: Option<rehearsal::Rehearsal>,

    names: Scopes<Binding>,
    /// Where the prelude's names end, and where the top level's do.
    prelude_end: usize,
    globals_end: usize,
    /// The namespace of each top-level name, and the one that is being read.
    homes: Vec<Name>,
    namespace: Name,
    frame: Frame,
    /// The functions being inlined.
    calls: Vec<std::rc::Rc<ast::Function>>,
    layouts: Layouts,
    structs: Vec<structs::Struct>,
    instances: Vec<structs::Instance>,
    objects: Vec<storage::Object>,
    facts: storage::Facts,

    folding: bool,
    /// Only an expression's type is wanted, as in `sizeof`.
    unevaluated: bool,
    /// An argument is being tried on a parameter's constructors.
    tries_constructor: bool,
    body: Body,
    /// The statements of the innermost block so far.
    out: Vec<Stmt>,

    site: Site,
    work: usize,
    statements: usize,
    /// The furthest byte that has been reached in the text of a kernel itself.
    progress: usize,
}

/// The node being lowered.
#[derive(Clone, Copy, Default)]
struct Site {
    /// Inside the prelude, this stays on the user's call.
    span: Span,
    /// The node's address, which identifies it from one pass to the next.
    node: usize,
    depth: u32,
}

/// The function being inlined.
#[derive(Default)]
struct Frame {
    /// Its names start here; the caller's are hidden.
    base: usize,
    in_prelude: bool,
    returns: Option<call::Returns>,
    break_to: Option<Label>,
    continue_to: Option<Label>,
    /// The labels that lie ahead in the open blocks.
    gotos: Vec<(Name, Label)>,
    /// How many run-time branches and loops enclose the current statement.
    nesting: u32,
}

/// The kernel being lowered.
#[derive(Default)]
struct Body {
    dialect: Option<Dialect>,
    /// The cube and the vector cores of an Ascend block.
    cores: [u32; 2],
    /// The first tiling key that it asks about, and whether a draft has left its tiling data open.
    first_key: Option<i64>,
    has_open_tiling: bool,
    variables: Vec<Variable>,
    arrays: Vec<crate::ir::Array>,
    /// The declaration, size, array and offset of each `__shared__` variable.
    shared: Vec<(usize, u64, usize, u64)>,
    /// The first arrays are the kernel's parameters, which the chip indexes where they lie.
    parameter_arrays: usize,
    /// Each constant that is indexed at run time, and its array.
    constant_arrays: Vec<(usize, usize)>,
    /// The objects before this one are not its own.
    first_object: usize,
    /// How many `Exit`s target each label.
    exits: Vec<u32>,
    restricted: FxHashSet<Var>,
}

#[derive(Clone, Copy, Default)]
struct Variable {
    /// Assigned where it is declared, and nowhere else.
    stable: bool,
    /// A constant once the loops with constant bounds are unrolled.
    unrolls: bool,
}

/// Evaluates the condition of an `#if`.
pub fn is_true(condition: &ast::Expr) -> Fallible<bool> {
    Ok(Lowerer::default().integer(condition)? != 0)
}

impl Lowerer {
    fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.site.span, message)
    }

    fn fail<T>(&self, message: impl Into<String>) -> Fallible<T> {
        Err(self.error(message).into())
    }

    fn fail_with<T>(&self, message: impl Into<String>, help: &str) -> Fallible<T> {
        Err(self.error(message).with_help(help).into())
    }

    /// `subject` ends with its verb.
    fn unsupported<T>(&self, subject: &str) -> Fallible<T> {
        Err(super::unsupported(self.site.span, subject).into())
    }

    /// Adds a warning or a note, once.
    fn remark(&mut self, severity: Severity, message: &str) {
        let remarks = &mut self.program.diagnostics;
        if !self.unevaluated && remarks.len() < limits::ERRORS && remarks.iter().all(|remark| remark.message != message)
        {
            remarks.push(Diagnostic::new(severity, self.site.span, message));
        }
    }

    /// Moves errors to this span, unless it is in the prelude.
    fn point_at(&mut self, span: Span) {
        if span != Span::default() {
            self.site.span = span;
        }
    }

    /// Starts on a node, within the limits. The caller restores the site that this returns.
    fn enter<T>(&mut self, node: &T, span: Span) -> Fallible<Site> {
        let outer = self.site;
        self.point_at(span);
        self.site.node = std::ptr::from_ref(node).addr();
        self.deepen().map(|_| outer)
    }

    /// The same, for recursion within one node.
    fn deepen(&mut self) -> Fallible<Site> {
        let outer = self.site;
        self.site.depth += 1;
        self.work += 1;
        if self.work > limits::WORK || self.statements > limits::STATEMENTS || outer.depth > limits::INLINED_NESTING {
            return Err(self.limit_error());
        }
        Ok(outer)
    }

    #[cold]
    fn limit_error(&self) -> Box<Diagnostic> {
        let repeats = |call| self.calls.iter().filter(|other| std::rc::Rc::ptr_eq(call, other)).count() > 1;
        let error = if let Some(call) = self.calls.iter().find(|call| repeats(call)) {
            let message = format!("`{}` is recursive, and its depth is not a small constant", call.name.text);
            Diagnostic::error(call.name.span, message).with_help("calls are inlined; write the recursion as a loop")
        } else if self.site.depth > limits::INLINED_NESTING {
            self.error(format!("this is nested more than {} deep once calls are inlined", limits::INLINED_NESTING))
        } else if self.statements > limits::STATEMENTS {
            self.error(format!("the kernels have more than {} statements once calls are inlined", limits::STATEMENTS))
        } else {
            self.error(format!("the pattern takes more than {} steps to check", limits::WORK))
                .with_help("look for an endless loop outside a kernel, or for calls and templates that multiply")
        };
        error.into()
    }

    fn emit(&mut self, statement: Stmt) {
        self.statements += usize::from(!self.folding);
        self.out.push(statement);
    }

    fn variable(&mut self, stable: bool) -> Var {
        self.body.variables.push(Variable { stable, unrolls: false });
        Var(self.body.variables.len() as u32 - 1)
    }

    fn label(&mut self) -> Label {
        self.body.exits.push(0);
        Label(self.body.exits.len() as u32 - 1)
    }

    fn exit(&mut self, label: Label) -> Stmt {
        self.body.exits[label.0 as usize] += 1;
        Stmt::Exit(label)
    }

    /// Starts a list of statements that may not run. `finish_branch` takes what this returns.
    fn start_branch(&mut self) -> Vec<Stmt> {
        self.frame.nesting += 1;
        std::mem::take(&mut self.out)
    }

    fn finish_branch(&mut self, outer: Vec<Stmt>) -> Vec<Stmt> {
        self.frame.nesting -= 1;
        std::mem::replace(&mut self.out, outer)
    }

    /// Whether the statements that follow cannot be reached.
    fn has_left(&self) -> bool {
        matches!(self.out.last(), Some(Stmt::Exit(_)))
    }

    /// Ends the statements from `start` on, which `Exit(label)` leaves.
    fn close_block(&mut self, label: Label, start: usize) {
        let exits = &mut self.body.exits[label.0 as usize];
        *exits -= u32::from(self.out.pop_if(|last| matches!(last, Stmt::Exit(target) if *target == label)).is_some());
        if *exits > 0 {
            let body = self.out.split_off(start.min(self.out.len()));
            self.emit(Stmt::Block(label, body));
        }
    }
}
