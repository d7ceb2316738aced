//! Inline PTX: loads and stores with their cache qualifiers, `cp.async`, prefetches and the instructions around them.
//!
//! An instruction that touches no memory only passes its dependences on. Any other that is not modelled is an error.

mod memory;

use super::value::{Operand, Place, Value};
use super::{Lowerer, fold};
use crate::hint::HintKind;
use crate::ir::{Access, Dialect, Int, Stmt};
use crate::lang::lexer::among;
use crate::lang::types::{Float, INT, LONG, Qualifiers, SIZE, Type, UNSIGNED};
use crate::lang::{Fallible, ast};

/// The top half of a policy word, as CUTLASS also writes it. Here the low half holds the fraction, if there is one.
const EVICT_FIRST: i64 = 0x12F0_0000;
const EVICT_LAST: i64 = 0x14F0_0000;
const EVICT_NORMAL: i64 = 0x1000_0000;

const REFUSED: &str = "bra brx call ret exit tex tld4 suld sust sured wmma wgmma mbarrier multimem discard applypriority stmatrix tensormap";

/// The operands `%0`, `%1` and so on, and the block's own registers.
type Registers = Vec<(String, Operand)>;

struct Instruction<'a> {
    /// The opcode, then its qualifiers.
    words: Vec<&'a str>,
    operands: Vec<&'a str>,
}

impl<'a> Instruction<'a> {
    fn parse(text: &'a str) -> Self {
        let (opcode, rest) = text.split_at(text.find([' ', '\t', '[', '{', '%']).unwrap_or(text.len()));
        let mut depth = 0;
        let operands = rest.split(|character| {
            depth += i32::from(character == '{') - i32::from(character == '}');
            character == ',' && depth == 0
        });
        Self { words: opcode.split('.').collect(), operands: operands.map(str::trim).collect() }
    }

    fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    fn operand(&self, index: usize) -> &'a str {
        self.operands.get(index).copied().unwrap_or_default()
    }

    /// The type that the last qualifier names.
    fn ty(&self) -> Type {
        let word = self.words[self.words.len() - 1];
        match (word, word.get(1..).and_then(|bits| bits.parse().ok())) {
            ("f16" | "bf16", _) => Type::Float(Float::Half),
            ("f64", _) => Type::Float(Float::Double),
            ("pred", _) => Type::Bool,
            (_, Some(bits @ (8 | 16 | 32 | 64))) if !word.starts_with('f') => {
                Type::Int(Int { bits, signed: word.starts_with('s') })
            }
            _ => Type::Float(Float::Single),
        }
    }
}

/// The registers in `{a, b}`, or the one register.
fn vector(operand: &str) -> impl Iterator<Item = &str> {
    operand.trim_matches(['{', '}']).split(',').map(str::trim)
}

impl Lowerer {
    #[inline(never)]
    pub(super) fn asm(&mut self, asm: &ast::Asm) -> Fallible<()> {
        self.require(Dialect::Cuda)?;
        let mut registers = Registers::new();
        for (number, operand) in asm.operands.iter().enumerate() {
            let value = if operand.output {
                self.operand(&operand.value)?
            } else {
                Operand::Value(self.value(&operand.value)?)
            };
            registers.push((format!("%{number}"), value));
        }
        let all = asm.text.replace(".reg .", ".reg.");
        for text in
            all.split(';').map(|text| text.trim_start_matches([' ', '\t', '{', '}'])).filter(|text| !text.is_empty())
        {
            self.work += registers.len() + text.len();
            self.site = self.deepen()?;
            let Some((guard, text)) = text.strip_prefix('@').and_then(|text| text.split_once(' ')) else {
                self.instruction(&Instruction::parse(text), &mut registers)?;
                continue;
            };
            let condition = self.source(guard.trim_start_matches('!'), &registers)?;
            let condition = self.truth(condition)?;
            let outer = self.start_branch();
            self.instruction(&Instruction::parse(text.trim()), &mut registers)?;
            let body = self.finish_branch(outer);
            self.branch(
                if guard.starts_with('!') { fold::not(condition) } else { condition },
                self.site.span,
                body,
                Vec::new(),
            );
        }
        Ok(())
    }

    /// The value of a register or an immediate.
    fn source(&mut self, text: &str, registers: &Registers) -> Fallible<Value> {
        if let Some((_, operand)) = registers.iter().rfind(|register| register.0 == text) {
            return self.read(operand.clone());
        }
        let number = text.strip_prefix("0x").map_or(text.parse().ok(), |digits| i64::from_str_radix(digits, 16).ok());
        match (number, text.parse()) {
            (Some(number), _) => Ok(Value::constant(if i32::try_from(number).is_ok() { INT } else { LONG }, number)),
            (_, Ok(real)) => Ok(self.real(Type::Float(Float::Double), real)),
            _ if text.ends_with("%laneid") => {
                let lane = ast::Path::of(ast::Ident { text: "__lane_id".into(), span: self.site.span });
                self.call(&ast::Expr { kind: ast::ExprKind::Path(lane), span: self.site.span }, &[])
                    .and_then(|lane| self.read(lane))
            }
            _ if text.starts_with('%') && text.contains(char::is_alphabetic)
                || text.starts_with("0f")
                || text.starts_with("0F") =>
            {
                self.opaque(UNSIGNED, Vec::new())
            }
            _ => self.fail(format!("unknown operand `{text}` in this PTX")),
        }
    }

    /// Moves bits into a register.
    fn assign(&mut self, text: &str, value: Value, registers: &Registers) -> Fallible<()> {
        let Some((_, Operand::Place(place))) = registers.iter().rfind(|register| register.0 == text) else {
            return if text == "_" { Ok(()) } else { self.fail(format!("`{text}` is not an output of this PTX")) };
        };
        let value = if value.ty.int().is_some() && place.ty.int().is_some() {
            self.convert(Operand::Value(value), &place.ty)?
        } else {
            let expr = self.leaf(value.expr());
            Value { ty: place.ty.clone(), parts: vec![expr.into(); self.leaves(&place.ty)?.len()] }
        };
        self.store(place.clone(), value, &[], false)
    }

    /// `[register + offset]`, as a pointer to bytes.
    fn address(&mut self, text: &str, registers: &Registers) -> Fallible<Value> {
        let Some(inside) = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')) else {
            return self.fail(format!("expected an address in brackets in this PTX, found `{text}`"));
        };
        let (base, offset) = inside.split_once('+').unwrap_or((inside, "0"));
        let (base, offset) = (self.source(base.trim(), registers)?, self.source(offset.trim(), registers)?);
        let base = self.convert(Operand::Value(base), &Type::Bool.pointer(Qualifiers::default()))?;
        self.arithmetic("+", base, offset)
    }

    fn instruction(&mut self, instruction: &Instruction, registers: &mut Registers) -> Fallible<()> {
        let span = self.site.span;
        match instruction.words[..] {
            ["", "reg", ..] => {
                for name in &instruction.operands {
                    registers.push((name.to_string(), Operand::Place(self.temporary(instruction.ty()))));
                }
            }
            ["ld" | "ldu" | "st", ..] => self.transfer(instruction, registers)?,
            ["cp", "async", "ca" | "cg", ..] => self.copy_async(instruction, registers)?,
            ["cp", "async", "wait_group" | "wait_all"] => {
                self.emit(Stmt::Commit(crate::ir::Queue::Copies));
                self.emit(Stmt::Await(crate::ir::Queue::Copies, 0))
            }
            ["cp", "async", "commit_group"]
            | ["membar" | "fence" | "nanosleep" | "pmevent" | "trap" | "griddepcontrol", ..]
            | ["bar", "warp", ..] => {}
            ["bar" | "barrier", ..] if instruction.has("sync") && instruction.operands.len() == 1 => {
                self.emit(Stmt::Barrier(Box::new(crate::ir::Barrier::of_block(span))))
            }
            ["prefetch", .., level] if level.starts_with("L2") => {
                let pointer = self.address(instruction.operand(0), registers)?;
                let (place, hints) =
                    (self.dereference(pointer)?, (level == "L2::evict_last").then_some(HintKind::L2EvictLast.into()));
                let access = Access { read_only: false, ..self.access(&place, 0, 1, hints.as_slice())? };
                if access.array.is_none() {
                    self.emit(Stmt::Prefetch(access));
                }
            }
            [opcode @ ("atom" | "red"), ..] if instruction.operands.iter().all(|operand| !operand.starts_with('{')) => {
                let at = usize::from(opcode == "atom");
                let (pointer, operand) = (
                    self.address(instruction.operand(at), registers)?,
                    self.source(instruction.operand(at + 1), registers)?,
                );
                let place = Place { ty: instruction.ty(), ..self.dereference(pointer)? };
                let old = self.atomic("", place, vec![operand])?;
                match self.out.last_mut() {
                    Some(Stmt::Atomic(atomic)) if at == 0 => atomic.result = None,
                    _ => self.assign(instruction.operand(0), old, registers)?,
                }
            }
            ["createpolicy", "fractional", priority, "b64"]
            | ["createpolicy", "fractional", priority, "L2::evict_unchanged", "b64"] => {
                let fraction = if instruction.operands.len() > 1 {
                    Self::as_real(&self.source(instruction.operand(1), registers)?)
                } else {
                    Some(1.0)
                };
                let Some(fraction) = fraction else { return self.not_constant() };
                let word = match priority {
                    "L2::evict_first" => EVICT_FIRST,
                    "L2::evict_last" => EVICT_LAST,
                    _ => EVICT_NORMAL,
                };
                self.assign(
                    instruction.operand(0),
                    Value::constant(SIZE, word << 32 | i64::from((fraction as f32).to_bits())),
                    registers,
                )?;
            }
            [opcode, ..]
                if among(REFUSED, opcode)
                    || among(" cp bar barrier prefetch prefetchu atom red createpolicy", opcode)
                    || opcode.ends_with(':') =>
            {
                return self.fail(format!("the PTX instruction `{}` is not supported", instruction.words.join(".")));
            }
            _ => self.compute(instruction, registers)?,
        }
        Ok(())
    }

    /// An instruction between registers. Only the integer ones that make addresses and guards are computed.
    fn compute(&mut self, instruction: &Instruction, registers: &Registers) -> Fallible<()> {
        let (ty, mut sources) = (instruction.ty(), Vec::new());
        for name in instruction.operands[1..].iter().flat_map(|operand| vector(operand)) {
            if name.starts_with('[') && instruction.words[0] != "ldmatrix" {
                return self.fail(format!("the PTX instruction `{}` is not supported", instruction.words[0]));
            }
            sources.push(if name.starts_with('[') {
                self.address(name, registers)?
            } else {
                self.source(name, registers)?
            });
        }
        let operators = [
            ("add", "+"),
            ("sub", "-"),
            ("lo", "*"),
            ("and", "&"),
            ("or", "|"),
            ("xor", "^"),
            ("shl", "<<"),
            ("shr", ">>"),
            ("eq", "=="),
            ("ne", "!="),
            ("lt", "<"),
            ("le", "<="),
            ("gt", ">"),
            ("ge", ">="),
        ];
        let word = if among("setp mul", instruction.words[0]) && instruction.words.len() == 3 {
            instruction.words[1]
        } else {
            instruction.words[0]
        };
        let computed = ty.int().is_some()
            && sources.iter().all(|source| source.ty.int().is_some())
            && !instruction.operand(0).starts_with('{');
        let value = match (operators.iter().find(|operator| operator.0 == word), &sources[..]) {
            (_, [source]) if computed && among("mov cvta cvt", word) => source.clone(),
            (Some((_, operator)), [a, b]) if computed => {
                let (a, b) =
                    (self.convert(Operand::Value(a.clone()), &ty)?, self.convert(Operand::Value(b.clone()), &ty)?);
                self.arithmetic(operator, a, b)?
            }
            _ => {
                let expr = self.opaque(UNSIGNED, sources)?.expr();
                Value::new(Type::Float(Float::Single), self.leaf(expr))
            }
        };
        instruction
            .operand(0)
            .split('|')
            .flat_map(vector)
            .filter(|name| !name.is_empty())
            .try_for_each(|name| self.assign(name, value.clone(), registers))
    }
}
