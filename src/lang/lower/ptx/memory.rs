//! PTX's loads, stores and copies, and the hints that their qualifiers spell.

use super::{EVICT_FIRST, EVICT_LAST, EVICT_NORMAL, Instruction, Registers, vector};
use crate::diagnostic::Severity;
use crate::hint::{self, Hint, HintKind};
use crate::ir::{Access, Expr, Stmt};
use crate::lang::Fallible;
use crate::lang::lexer::among;
use crate::lang::lower::value::{Operand, Place, Region, Value};
use crate::lang::lower::{Lowerer, fold};
use crate::lang::types::Type;

impl Lowerer {
    fn hints(&mut self, instruction: &Instruction, registers: &Registers) -> Fallible<Vec<Hint>> {
        let (mut hints, stores) = (Vec::new(), instruction.words[0] == "st");
        let scoped = instruction.has("relaxed") || instruction.has("acquire") || instruction.has("release");
        for &word in &instruction.words[1..] {
            let name = match word {
                "cg" | "gpu" if !stores && (word == "cg" || scoped) => "l1_bypass".into(),
                "gpu" if scoped => "st_cg".into(),
                "sys" | "volatile" => "volatile".into(),
                "ca" | "cg" | "cs" | "lu" | "cv" | "nc" | "wb" | "wt" => {
                    format!("{}_{word}", if stores { "st" } else { "ld" })
                }
                "L1::evict_first" | "L1::evict_last" | "L1::no_allocate" if !stores => format!("l1_{}", &word[4..]),
                "L2::evict_first" | "L2::evict_last" => format!("l2_{}", &word[4..]),
                "L2::64B" | "L2::128B" | "L2::256B" => format!("l2_prefetch({})", &word[4..word.len() - 1]),
                "L2::cache_hint" => {
                    let policy = self.source(instruction.operands[instruction.operands.len() - 1], registers)?;
                    hints.extend(self.policy(policy.as_constant())?);
                    continue;
                }
                _ if word.starts_with("L1::") && word != "L1::evict_normal" => {
                    self.remark(
                        Severity::Warning,
                        &format!("`{word}` is not modelled on this instruction, which runs without it"),
                    );
                    continue;
                }
                _ if among(
                    "global shared shared::cta local weak relaxed acquire release cta async v2 v4 v8 L1::evict_normal L2::evict_normal",
                    word,
                ) =>
                {
                    continue;
                }
                _ if word.starts_with(['b', 'u', 's', 'f']) && word.ends_with(|last: char| last.is_ascii_digit()) => {
                    continue;
                }
                _ => return self.fail(format!("the PTX qualifier `.{word}` is not supported")),
            };
            hints.push(
                Hint::parse(&name)
                    .map_err(|_| self.error(format!("`.{word}` does not apply to `{}`", instruction.words[0])))?,
            );
        }
        hint::check(&hints).map_err(|error| error.at(self.site.span))?;
        Ok(hints)
    }

    fn policy(&self, word: Option<i64>) -> Fallible<Option<Hint>> {
        let kind = match word.map(|word| word >> 32) {
            Some(EVICT_FIRST) => HintKind::L2EvictFirst,
            Some(EVICT_LAST) => HintKind::L2EvictLast,
            Some(EVICT_NORMAL) => return Ok(None),
            _ => {
                return self.fail_with(
                    "this cache policy is not known",
                    "make it in the kernel, with one `createpolicy.fractional`",
                );
            }
        };
        let fraction = word
            .map(|word| f64::from(f32::from_bits(word as u32)))
            .filter(|fraction| *fraction > 0.0 && *fraction < 1.0);
        Ok(Some(Hint { kind, argument: fraction, window: None }))
    }

    /// `ld` and `st`.
    pub(super) fn transfer(&mut self, instruction: &Instruction, registers: &Registers) -> Fallible<()> {
        let stores = instruction.words[0] == "st";
        let pointer = self.address(instruction.operand(usize::from(!stores)), registers)?;
        let (names, hints) =
            (vector(instruction.operand(usize::from(stores))).collect::<Vec<_>>(), self.hints(instruction, registers)?);
        let (element, count) = (instruction.ty(), names.len() as u64);
        if instruction.has("b128") || !matches!(count, 1 | 2 | 4 | 8) {
            return self.fail("this PTX moves 1, 2, 4 or 8 values of at most 64 bits");
        }
        // A vector is a struct that is aligned to its size.
        let (id, bytes) = (self.new_struct(&"vector".into(), Vec::new()), self.layouts.bytes(&element));
        let leaves = self.leaves(&Type::Array(element.clone().into(), count))?;
        let layout = &mut self.layouts.0[id];
        (layout.bytes, layout.align, layout.leaves) = (count * bytes, count * bytes, Some(leaves));
        let mut place = Place { ty: Type::Struct(id), ..self.dereference(pointer)? };
        if let Region::Global { read_only } = &mut place.region {
            *read_only = false;
            if instruction.words.iter().any(|word| word.starts_with("shared")) {
                return self.fail("this address is not known to be in shared memory");
            }
        }
        if stores {
            let mut parts = Vec::new();
            for name in names {
                let value = self.source(name, registers)?;
                let converts = value.ty.int().is_some() && element.int().is_some();
                parts.push(if converts { self.convert(Operand::Value(value), &element)? } else { value }.scalar());
            }
            return self.store(place, Value { ty: Type::Struct(id), parts }, &hints, false);
        }
        let loaded = self.load(place, &hints)?;
        names
            .into_iter()
            .zip(loaded.parts)
            .try_for_each(|(name, part)| self.assign(name, Value::new(element.clone(), part), registers))
    }

    /// Without a hint, a copy of 16 bytes skips L1, as `__pipeline_memcpy_async` does.
    pub fn async_load(&mut self, to: Value, from: Value, bytes: Option<i64>, mut hints: Vec<Hint>) -> Fallible<()> {
        let (to, from) = (to.scalar(), from.scalar());
        let Region::Shared(array) = to.region() else {
            return self.fail("an asynchronous copy must go to shared memory");
        };
        let (Some(bytes @ (4 | 8 | 16)), Region::Global { .. }) = (bytes, from.region()) else {
            return self.fail("an asynchronous copy takes a constant 4, 8 or 16 bytes from global memory");
        };
        if hints.is_empty() {
            hints.push(if bytes == 16 { HintKind::L1Bypass } else { HintKind::LdCa }.into());
        }
        let access = Access {
            array: None,
            address: from.expr,
            bytes: bytes as u8,
            hints,
            read_only: false,
            unseen: false,
            known: Default::default(),
            span: self.site.span,
        };
        let to = Access { array: Some(array), address: to.expr, hints: Vec::new(), ..access };
        self.emit(Stmt::AsyncLoad { from: access, to });
        Ok(())
    }

    pub(super) fn copy_async(&mut self, instruction: &Instruction, registers: &Registers) -> Fallible<()> {
        let (to, from) =
            (self.address(instruction.operand(0), registers)?, self.address(instruction.operand(1), registers)?);
        let (bytes, hints) = (self.source(instruction.operand(2), registers)?, self.hints(instruction, registers)?);
        // A fourth operand gives the bytes to read, or a predicate that says to read none.
        let mut reads = Expr::Const(1);
        if instruction.operands.len() > 3 + usize::from(instruction.has("L2::cache_hint")) {
            let size = self.source(instruction.operand(3), registers)?;
            reads = if size.ty == Type::Bool { fold::not(size.expr()) } else { self.truth(size)? };
        }
        let outer = self.start_branch();
        self.async_load(to, from, bytes.as_constant(), hints)?;
        let body = self.finish_branch(outer);
        self.branch(reads, self.site.span, body, Vec::new());
        Ok(())
    }
}
