//! The functions that the prelude cannot write in C++.

use super::Lowerer;
use super::atomic::{ATOMICS, atomic_named};
use super::names::UNMODELLED;
use super::value::{Operand, Region, Value};
use crate::collect::Collect;
use crate::hint::HintKind;
use crate::ir::{Dialect, Int, Step};
use crate::lang::Fallible;
use crate::lang::ast;
use crate::lang::lexer::among;
use crate::lang::types::Type;

/// These move no data, so their arguments are not even read.
const NO_EFFECT: &str = "__threadfence_block __builtin_assume __assume \
    __builtin_unreachable cudaGridDependencySynchronize cudaTriggerProgrammaticLaunchCompletion cudaDeviceSynchronize cudaStreamSynchronize cudaGetLastError";

const CACHE_OPERATORS: &str = "__ldg __ldcg __ldca __ldcs __ldlu __ldcv __stwb __stcg __stcs __stwt";

/// `memcpy` moves up to this many bytes as one value, and more in a loop.
const WHOLE_BYTES: i64 = 4096;

/// What a misspelt name is compared with, besides the declared ones.
pub const NAMES: [&str; 4] =
    [ATOMICS, CACHE_OPERATORS, "flush_l2 reset_persisting min max expf sqrtf rsqrtf fmaxf fminf", NO_EFFECT];

impl Lowerer {
    /// Whether an undeclared function does nothing that the model sees, such as Ascend's arithmetic on tiles.
    pub(super) fn is_ignored(&mut self, path: &ast::Path, arguments: &[ast::Expr]) -> Fallible<bool> {
        let name = &*path.last.name.text;
        if among(UNMODELLED, name) {
            return self.unknown("function", path);
        }
        if name == "__threadfence_block" && !self.folding {
            self.emit(crate::ir::Stmt::Order);
        }
        if among(NO_EFFECT, name) {
            return Ok(true);
        }
        self.ascend_call(path, arguments)
    }

    pub(super) fn require(&self, dialect: Dialect) -> Fallible<()> {
        match (self.body.dialect, dialect) {
            (Some(own), _) if own == dialect && !self.folding => Ok(()),
            (Some(Dialect::Cuda), Dialect::Ascend) => {
                self.fail_with("this is Ascend C, in a CUDA kernel", "an Ascend kernel is `__global__ __aicore__`")
            }
            (Some(Dialect::Ascend), Dialect::Cuda) => self.fail("this is CUDA, in an Ascend kernel"),
            _ => self.fail("this can only run in a kernel"),
        }
    }

    /// `None` if there is no such function.
    #[inline(never)]
    pub(super) fn builtin(&mut self, name: &str, arguments: Vec<Operand>) -> Fallible<Option<Value>> {
        // As in `min({a, b, c})` and `__float22half2_rn({x, y})`.
        let arguments = match &arguments[..] {
            [Operand::List(items)] if among("min max", name) || name.contains("float22") => items.clone(),
            _ => arguments,
        };
        let values = arguments.into_iter().map(|argument| self.read_scalar(argument, None)).try_collect_vec()?;
        if let Some(primitive) = name.strip_prefix("__warmline_").filter(|_| self.frame.in_prelude) {
            return self.primitive(primitive, values).map(Some);
        }
        let operator = HintKind::from_intrinsic(name);
        Ok(Some(match (name, &values[..]) {
            (_, [pointer, stored @ ..]) if let Some(kind) = operator => {
                let place = self.dereference(pointer.clone())?;
                match (name.starts_with("__st"), stored) {
                    (false, []) => self.load(place, &[kind.into()])?,
                    (true, [value]) => {
                        let value = self.coerce(Operand::Value(value.clone()), &place.ty)?;
                        self.store(place, value, &[kind.into()], false).map(|()| Value::VOID)?
                    }
                    (stores, _) => {
                        return self.fail(format!(
                            "`{name}` takes a pointer{}",
                            if stores { " and a value" } else { " only" }
                        ));
                    }
                }
            }
            (_, [pointer, operands @ ..]) if let Some(name) = atomic_named(name) => {
                let place = self.dereference(pointer.clone())?;
                self.atomic(name, place, operands.to_vec())?
            }
            ("min" | "max" | "umin" | "umax" | "llmin" | "llmax" | "ullmin" | "ullmax", [first, rest @ ..])
                if !rest.is_empty() =>
            {
                rest.iter()
                    .try_fold(first.clone(), |all, next| self.arithmetic(&name[name.len() - 3..], all, next.clone()))?
            }
            ("abs" | "labs" | "llabs", [x]) if x.ty.is_integer() => {
                let x = Value::new(x.ty.clone(), self.leaf(x.clone().expr()));
                let negated = self.unary("-", x.clone())?;
                self.arithmetic("max", x, negated)?
            }
            ("memcpy", [to, from, bytes]) if let Some(bytes @ 1..=WHOLE_BYTES) = bytes.as_constant() => {
                self.copy_bytes(to.clone(), Some(from.clone()), bytes)?
            }
            ("memset", [to, byte, bytes])
                if let (Some(0), Some(bytes @ 1..=WHOLE_BYTES)) = (byte.as_constant(), bytes.as_constant()) =>
            {
                self.copy_bytes(to.clone(), None, bytes)?
            }
            ("memcpy" | "memset", [_, _, _]) => self.call_prelude(&format!("__{name}_by_bytes"), values)?,
            ("printf" | "assert" | "__assert_fail" | "__trap" | "__brkpt" | "abort" | "exit", _) => Value::VOID,
            ("flush_l2", []) => self.step(Step::FlushL2).map(|()| Value::VOID)?,
            ("reset_persisting" | "cudaCtxResetPersistingL2Cache", []) => {
                self.record_line("reset_persisting();");
                self.step(Step::ResetPersisting).map(|()| Value::VOID)?
            }
            _ => return Ok(self.maths(name, values.clone())?.map(|result| self.derived(result, name, &values))),
        }))
    }

    /// nvcc copies in pieces as wide as the types of the pointers into memory are aligned. Without a source, it fills with zeros.
    fn copy_bytes(&mut self, to: Value, from: Option<Value>, bytes: i64) -> Fallible<Value> {
        let end = std::cmp::min_by_key(from.as_ref().unwrap_or(&to), &to, |end| {
            (
                end.parts.iter().any(|part| matches!(part.region(), Region::Object(_))),
                end.ty.inner().map(|ty| self.layouts.align(ty)),
            )
        });
        let divides = |ty: &&Type| {
            ty.int().is_none_or(|int| int.bits > 8)
                && **ty != Type::Void
                && bytes.checked_rem(self.layouts.bytes(ty) as i64) == Some(0)
        };
        let piece = end.ty.inner().filter(divides).cloned().unwrap_or(Type::Int(Int { bits: 8, signed: false }));
        let ty = Type::Array(piece.clone().into(), bytes as u64 / self.layouts.bytes(&piece));
        let mut place = |pointer: Value| {
            let pointer = self.coerce(Operand::Value(pointer), &ty.clone().pointer(Default::default()))?;
            self.dereference(pointer)
        };
        let (from, to) = (from.map(&mut place).transpose()?, place(to)?);
        let value = match from {
            Some(from) => self.load(from, &[])?,
            None => self.convert(Operand::List(Vec::new()), &ty)?,
        };
        self.store(to, value, &[], false).map(|()| Value::VOID)
    }
}
