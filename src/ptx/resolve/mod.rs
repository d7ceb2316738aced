//! From a function's text to its [`Code`]: finds what each name refers to, and inlines the calls.

mod calls;
mod names;

use super::code::{Block, Code, End, Instruction, Operand};
use super::opcode::Op;
use super::parser::{Placement, parse_body};
use super::syntax::{self, Declaration, Function, Module, SourceLine, Statement};
use super::types::Type;
use super::{Fallible, fail, limits};
use crate::collect::Collect;
use crate::diagnostic::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

type Written<'a> = syntax::Instruction<'a, &'a str>;

#[derive(Default)]
struct Scope<'a> {
    names: FxHashMap<String, Binding<'a>>,
    /// `%r<8>` by its prefix. Each register is made when it is first named.
    numbered: FxHashMap<String, Binding<'a>>,
}

#[derive(Clone)]
enum Binding<'a> {
    Value(Operand<'a>),
    /// So many registers.
    Numbered(Type, u64),
    Variable(Declaration),
    Label(usize),
    Targets(Vec<usize>),
}

/// A function that is being inlined.
struct Frame<'a> {
    name: &'a str,
    scopes: Vec<Scope<'a>>,
    /// Where `ret` goes.
    after: End<'a>,
}

struct Resolver<'a> {
    module: &'a Module,
    placement: Placement,
    /// The number in `code` of each variable, by where it is declared.
    variables: FxHashMap<(Span, String), usize>,
    /// The functions whose addresses are taken, once a call through a pointer has asked.
    pointed_to: Option<Vec<&'a Function>>,
    frame: Frame<'a>,
    callers: Vec<Frame<'a>>,
    code: Code<'a>,
    current: usize,
    /// The file of the entry's first `.loc`, and the latest line in it.
    origin: Option<SourceLine<'a>>,
    bytes: usize,
}

pub fn entry<'a>(module: &'a Module, entry: &'a Function) -> Fallible<Code<'a>> {
    let mut resolver = Resolver::new(module, Placement::From(module.span), &entry.name);
    entry.parameters.iter().try_for_each(|parameter| resolver.declare(parameter.clone()))?;
    resolver.finish(entry.body.clone().unwrap_or_default(), entry.span)
}

/// The whole of the module's text is an `asm` statement's, whose operands `%0`, `%1` and so on have these types.
pub fn inline<'a>(module: &'a Module, operands: &[Type]) -> Fallible<Code<'a>> {
    let mut resolver = Resolver::new(module, Placement::Within(module.span), "");
    for (number, &ty) in operands.iter().enumerate() {
        let register = resolver.register(ty);
        resolver.bind(format!("%{number}"), Binding::Value(register));
    }
    resolver.finish(0..module.text.len(), module.span)
}

impl<'a> Resolver<'a> {
    fn new(module: &'a Module, placement: Placement, name: &'a str) -> Self {
        Self {
            module,
            placement,
            variables: FxHashMap::default(),
            pointed_to: None,
            frame: Frame { name, scopes: vec![Scope::default()], after: End::Finish },
            callers: Vec::new(),
            code: Code { blocks: vec![Block::default()], ..Code::default() },
            current: 0,
            origin: None,
            bytes: 0,
        }
    }

    fn finish(mut self, body: Range<usize>, span: Span) -> Fallible<Code<'a>> {
        self.body(body, span)?;
        self.code.simplify();
        Ok(self.code)
    }

    fn body(&mut self, body: Range<usize>, span: Span) -> Fallible<()> {
        self.bytes += body.len();
        let statements = parse_body(self.module, body, self.placement)?;
        self.code.statements += statements.len();
        self.check_size(span)?;
        let mut scopes = self.labels(&statements, span)?.into_iter();
        self.frame.scopes.extend(scopes.next());
        for statement in statements {
            match statement {
                Statement::Open => self.frame.scopes.extend(scopes.next()),
                Statement::Close => _ = self.frame.scopes.pop(),
                Statement::Declare(declaration) => self.declare(declaration)?,
                Statement::Label(name, _) => {
                    if let Some(&Binding::Label(block)) =
                        self.frame.scopes.last().and_then(|scope| scope.names.get(name))
                    {
                        self.end_block(End::Jump(block), None, block);
                    }
                }
                Statement::Targets(name, labels) => {
                    let blocks = labels.iter().map(|label| self.label(label, span)).try_collect_vec()?;
                    self.bind(name.into(), Binding::Targets(blocks));
                }
                Statement::NoUnroll => self.code.blocks[self.current].is_rolled = true,
                Statement::Origin(lines) => self.follow(&lines),
                Statement::Instruction(instruction) => self.instruction(instruction)?,
            }
        }
        self.code.blocks[self.current].end = self.frame.after.clone();
        Ok(())
    }

    fn check_size(&self, span: Span) -> Fallible<()> {
        if self.code.statements.max(self.code.registers.len()) > limits::STATEMENTS {
            let limit = limits::STATEMENTS;
            return fail(
                span,
                format!("this entry has more than {limit} statements or registers once calls are inlined"),
            );
        }
        if self.bytes > limits::INLINED_BYTES {
            let limit = limits::INLINED_BYTES >> 20;
            return fail(span, format!("this entry has more than {limit} MiB of text once calls are inlined"));
        }
        Ok(())
    }

    /// A body's scopes in the order in which they open, each with a block for every label that is branched to.
    fn labels(&mut self, statements: &[Statement<'a>], span: Span) -> Fallible<Vec<Scope<'a>>> {
        let mut wanted: FxHashSet<&str> = FxHashSet::default();
        for statement in statements {
            match statement {
                Statement::Instruction(branch) if branch.op == Op::Branch => wanted.extend(branch.operand(0).names()),
                Statement::Targets(_, labels) => wanted.extend(labels.iter().flat_map(syntax::Operand::names)),
                _ => {}
            }
        }
        let (mut scopes, mut open) = (vec![Scope::default()], vec![0]);
        for statement in statements {
            match *statement {
                Statement::Open if open.len() == limits::NESTING => {
                    return fail(span, format!("this PTX has braces more than {} deep", limits::NESTING));
                }
                Statement::Open => {
                    open.push(scopes.len());
                    scopes.push(Scope::default());
                }
                Statement::Close if open.len() == 1 => return fail(span, "this PTX has a `}` that closes nothing"),
                Statement::Close => _ = open.pop(),
                Statement::Label(name, span) if wanted.contains(name) => {
                    let block = Binding::Label(self.new_block(span));
                    if scopes[open[open.len() - 1]].names.insert(name.into(), block).is_some() {
                        return fail(span, format!("the label `{name}` stands twice"));
                    }
                }
                _ => {}
            }
        }
        Ok(scopes)
    }

    /// Moves to the innermost of these lines that is in the entry's own file, and so not in a library's.
    fn follow(&mut self, lines: &[SourceLine<'a>]) {
        let bare = |file: &'a str| file.rsplit(['/', '\\']).next();
        let Some(own) = self.origin.or(lines.last().copied()) else { return };
        let found = lines.iter().find(|line| line.line > 0 && bare(line.file) == bare(own.file));
        self.origin = Some(SourceLine { line: found.map_or(own.line, |found| found.line), ..own });
    }

    fn new_block(&mut self, span: Span) -> usize {
        self.code.blocks.push(Block { span, ..Block::default() });
        self.code.blocks.len() - 1
    }

    fn end_block(&mut self, end: End<'a>, span: Option<Span>, next: usize) {
        let block = &mut self.code.blocks[std::mem::replace(&mut self.current, next)];
        (block.end, block.span) = (end, span.unwrap_or(block.span));
    }

    fn instruction(&mut self, written: Written<'a>) -> Fallible<()> {
        let span = written.span;
        let guard = written.guard.as_ref().map(|guard| self.operand(guard, span)).transpose()?;
        if matches!(written.op, Op::Branch | Op::IndexedBranch | Op::Call | Op::Return | Op::Exit | Op::Trap) {
            return self.transfer(&written, guard);
        }
        let whole = |name| names::without_selector(name).filter(|_| written.op == Op::Uncomputed).unwrap_or(name);
        let operands =
            written.operands.iter().map(|operand| operand.rename(span, &mut |name| self.value(whole(name), span)));
        let mut operands = operands.try_collect_vec()?;
        operands.iter_mut().try_for_each(|operand| self.place_element(operand, written.op, span))?;
        if operands.iter().any(|operand| matches!(operand, Operand::Address(_))) {
            let origin = self.origin.filter(|origin| origin.line > 0 && !origin.file.is_empty());
            self.code.origins.extend(origin.map(|origin| (span, origin)));
        }
        let Written { op, word, types, .. } = written;
        self.code.blocks[self.current].instructions.push(Instruction { op, word, types, guard, operands, span });
        Ok(())
    }

    /// An instruction that goes elsewhere. If it has a guard, it gets a block of its own.
    fn transfer(&mut self, written: &Written<'a>, guard: Option<Operand<'a>>) -> Fallible<()> {
        let (span, next) = (written.span, self.new_block(written.span));
        if let Some(guard) = guard {
            let taken = self.new_block(span);
            self.end_block(End::Branch(guard, [taken, next]), Some(span), taken);
        }
        let end = match written.op {
            Op::Branch => End::Jump(self.label(written.operand(0), span)?),
            Op::IndexedBranch => match self.binding_of(written.operand(1)).cloned() {
                Some(Binding::Targets(blocks)) if !blocks.is_empty() => {
                    self.code.statements += blocks.len();
                    self.check_size(span)?;
                    End::Indexed(self.operand(written.operand(0), span)?, blocks)
                }
                _ => return fail(span, "`brx.idx` needs a `.branchtargets` list before it"),
            },
            Op::Call => self.call(written, next)?,
            Op::Trap => End::Trap,
            _ if matches!(self.placement, Placement::Within(_)) => {
                return fail(span, format!("`{}` is not supported in `asm`: write `return;`", written.word));
            }
            Op::Return => self.frame.after.clone(),
            _ => End::Finish,
        };
        self.end_block(end, Some(span), next);
        Ok(())
    }
}
