//! The statements of a function, or of an `asm` statement.

use super::{Parser, Placement};
use crate::collect::Collect;
use crate::ptx::lexer::{self, Kind, Token};
use crate::ptx::opcode::{Op, Opcode};
use crate::ptx::syntax::{Instruction, Module, Operand, SourceLine, Statement};
use crate::ptx::types::Type;
use crate::ptx::{Fallible, limits};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A `.loc` line's file, line and column.
type Position = [u32; 3];

/// Parses this part of a module's text.
pub fn parse_body(module: &Module, body: Range<usize>, placement: Placement) -> Fallible<Vec<Statement<'_>>> {
    let mut parser = Parser::new(&module.text[..body.end], body.start, placement);
    let (mut statements, mut callers) = (Vec::new(), FxHashMap::default());
    while parser.next.kind != Kind::End {
        if statements.len() > limits::STATEMENTS {
            return parser.fail(parser.next, format!("this function has more than {} statements", limits::STATEMENTS));
        }
        if parser.eat(".loc") {
            statements.push(Statement::Origin(parser.origin(module, &mut callers)?));
        } else if parser.starts_declaration() {
            statements.extend(parser.declarations()?.into_iter().map(Statement::Declare));
        } else {
            statements.extend(parser.statement()?);
        }
    }
    Ok(statements)
}

impl<'a> Parser<'a> {
    fn statement(&mut self) -> Fallible<Option<Statement<'a>>> {
        if self.next.kind == Kind::Directive {
            return self.directive();
        }
        Ok(Some(match self.next.text {
            _ if self.eat(";") => return Ok(None),
            _ if self.eat("{") => Statement::Open,
            _ if self.eat("}") => Statement::Close,
            _ if self.eat("@") => {
                let (guard, opcode) = (self.scalar(0)?, self.take(Kind::Word, "an instruction")?);
                Statement::Instruction(self.instruction(Some(guard), opcode)?)
            }
            _ => {
                let word = self.take(Kind::Word, "an instruction")?;
                if !self.eat(":") {
                    Statement::Instruction(self.instruction(None, word)?)
                } else if self.eat(".branchtargets") {
                    Statement::Targets(word.text, self.list(";", &mut |parser| parser.scalar(0))?)
                } else {
                    Statement::Label(word.text, self.span_of(word))
                }
            }
        }))
    }

    fn directive(&mut self) -> Fallible<Option<Statement<'a>>> {
        let (directive, forbids_unrolling) = (self.advance(), self.is("\"nounroll\""));
        if !matches!(directive.text, ".pragma" | ".callprototype" | ".calltargets") {
            return self.fail(directive, format!("unknown PTX directive `{:.60}`", directive.text));
        }
        self.skip_past(";")?;
        Ok(forbids_unrolling.then_some(Statement::NoUnroll))
    }

    fn instruction(
        &mut self,
        guard: Option<Operand<&'a str>>,
        opcode: Token<'a>,
    ) -> Fallible<Instruction<'a, &'a str>> {
        let word = opcode.text;
        if word.len() > limits::OPCODE_BYTES {
            return self.fail(opcode, format!("an opcode has at most {} characters", limits::OPCODE_BYTES));
        }
        let (row, mut end) = (Opcode::of(word), opcode.end());
        let operands = self.list(";", &mut |parser| {
            let operand = parser.operand(row.op == Op::Call);
            end = parser.previous_end;
            operand
        })?;
        if operands.len() < row.operands {
            return self.fail(opcode, format!("`{word}` needs {} operands, but has {}", row.operands, operands.len()));
        }
        let scalars = operands.iter().flat_map(Operand::parts).flat_map(Operand::parts).count();
        if scalars > limits::OPERANDS {
            return self.fail(opcode, format!("an instruction has at most {} operands", limits::OPERANDS));
        }
        let types = word.split(['.']).skip(1).filter_map(Type::named).collect_vec();
        Ok(Instruction { op: row.op, word, types, guard, operands, span: self.span(opcode.start, end) })
    }

    /// What follows `.loc`: a place, and the calls through which it was inlined. nvcc names each place's caller with
    /// `inlined_at`, which `callers` remembers. LLVM lists them all in a comment.
    fn origin(
        &mut self,
        module: &'a Module,
        callers: &mut FxHashMap<Position, Position>,
    ) -> Fallible<Vec<SourceLine<'a>>> {
        let position = self.position()?;
        callers.remove(&position);
        while self.eat(",") {
            if self.eat("inlined_at") {
                callers.insert(position, self.position()?);
            } else {
                self.expect("function_name")?;
                self.scalar(0)?;
            }
        }
        let chain = std::iter::successors(Some(position), |position| callers.get(position).copied());
        let mut lines = chain
            .take(limits::NESTING)
            .map(|[file, line, _]| SourceLine { file: module.file(file), line })
            .collect_vec();
        if lines.len() == 1 {
            let blanks = &self.text[self.previous_end..self.next.start];
            let comment = &blanks[..lexer::line_end(blanks, 0)];
            lines.extend(comment.split("@[").skip(1).filter_map(commented_line));
        }
        Ok(lines)
    }

    fn position(&mut self) -> Fallible<Position> {
        Ok([self.count()?, self.count()?, self.count()?])
    }
}

/// Reads `kernels.py:131:49 ]`, whose column may be missing.
fn commented_line(text: &str) -> Option<SourceLine<'_>> {
    let (rest, last) = text.trim_matches([' ', ']']).rsplit_once(':')?;
    match rest.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?))) {
        Some((file, line)) => Some(SourceLine { file, line }),
        None => Some(SourceLine { file: rest, line: last.parse().ok()? }),
    }
}
