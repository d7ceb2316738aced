//! The functions that the prelude cannot write in C++: those that make the program's own statements, and the maths library.

use super::names::UNMODELLED;
use super::value::{Operand, Place, Region, Scalar, Tag, Value};
use super::{Lowerer, fold};
use crate::diagnostic::Severity;
use crate::hint::HintKind;
use crate::ir::{Access, Atomic, AtomicOp, Barrier, Builtin, BulkCopy, Dialect, Expr, Int, Queue, Step, Stmt, UnaryOp};
use crate::lang::Fallible;
use crate::lang::ast::{self, ExprKind};
use crate::lang::lexer::among;
use crate::lang::types::{DOUBLE, INT, Type, UNSIGNED};

/// These move no data, so their arguments are not even read.
const NO_EFFECT: &str = "__syncwarp __threadfence __threadfence_block __threadfence_system __nanosleep __builtin_assume __assume \
    __builtin_unreachable __pipeline_commit cudaDeviceSynchronize cudaStreamSynchronize cudaGetLastError PipeBarrier pipe_barrier \
    SetFlag WaitFlag set_flag wait_flag InitSocState SetMaskCount SetMaskNorm SetVectorMask ResetMask SetAtomicNone \
    KERNEL_TASK_TYPE_DEFAULT ASSERT";

/// Ascend's arithmetic on local tensors, which takes no time here.
const ON_TILES: &str = "Add Sub Mul Div Max Min And Or Xor Not Adds Muls Maxs Mins Abs Exp Ln Log Sqrt Rsqrt Reciprocal Relu \
    LeakyRelu AddRelu SubRelu AddReluCast MulCast MulAddDst FusedMulAdd FusedMulAddRelu Axpy ShiftLeft ShiftRight Cast Compare \
    CompareScalar Select GatherMask Gather Gatherb Scatter Duplicate Brcb Broadcast BroadCast Copy CreateVecIndex ArithProgression \
    Transpose TransDataTo5HD ReduceSum ReduceMax ReduceMin WholeReduceSum WholeReduceMax WholeReduceMin BlockReduceSum \
    BlockReduceMax BlockReduceMin PairReduceSum RepeatReduceSum Sum Mean CumSum Sort Sort32 MrgSort TopK Sigmoid Tanh Sin Cos Tan \
    Erf Power Floor Ceil Round Sign Gelu FasterGelu Silu Swish SwiGLU SoftMax SimpleSoftMax LayerNorm RmsNorm AscendQuant AscendDequant";

const ATOMICS: &str =
    "atomicAdd atomicSub atomicExch atomicMin atomicMax atomicInc atomicDec atomicCAS atomicAnd atomicOr atomicXor";
const CACHE_OPERATORS: &str = "__ldg __ldcg __ldca __ldcs __ldlu __ldcv __stwb __stcg __stcs __stwt";

/// What a misspelt name is compared with, besides the declared ones.
pub const NAMES: [&str; 4] =
    [ATOMICS, CACHE_OPERATORS, "flush_l2 reset_persisting min max expf sqrtf rsqrtf fmaxf fminf", NO_EFFECT];

impl Lowerer {
    /// Whether an undeclared function does nothing that the model sees: a fence, or Ascend's arithmetic on tiles.
    pub(super) fn is_ignored(&mut self, path: &ast::Path, arguments: &[ast::Expr]) -> Fallible<bool> {
        let name = &*path.last.name.text;
        if among(UNMODELLED, name) {
            return self.unknown("function", path);
        }
        if among(NO_EFFECT, name) {
            return Ok(true);
        }
        if self.body.dialect != Some(Dialect::Ascend) {
            return Ok(false);
        }
        if among("SyncAll CrossCoreSetFlag CrossCoreWaitFlag SetAtomicAdd SetAtomicMax SetAtomicMin", name) {
            let effect = if name.starts_with("Set") {
                "copies out count as plain writes"
            } else {
                "cores do not wait for each other"
            };
            self.remark(Severity::Warning, &format!("`{name}` is not modelled: {effect}"));
            return Ok(true);
        }
        if !among(ON_TILES, name) {
            return Ok(false);
        }
        // An argument may load a scalar. Names such as `RoundMode::CAST_NONE` are too many to declare, and cannot matter.
        for argument in arguments
            .iter()
            .filter(|argument| !matches!(&argument.kind, ExprKind::Path(path) if !path.qualifiers.is_empty()))
        {
            if self
                .arguments(std::slice::from_ref(argument), &[])?
                .iter()
                .any(|operand| self.layouts.name(operand.ty()).starts_with("GlobalTensor<"))
            {
                return self
                    .fail_with(format!("`{name}` works on local tensors only"), "bring the data in with `DataCopy`");
            }
        }
        Ok(true)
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
        let values = arguments.into_iter().map(|argument| self.read(argument)).collect::<Fallible<Vec<_>>>()?;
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
            (_, [pointer, operands @ ..]) if is_atomic(name) && !operands.is_empty() => {
                let place = self.dereference(pointer.clone())?;
                self.atomic(place, operands.to_vec())?
            }
            ("min" | "max" | "umin" | "umax" | "llmin" | "llmax", [a, b]) => {
                self.arithmetic(&name[name.len() - 3..], a.clone(), b.clone())?
            }
            ("abs" | "labs" | "llabs", [x]) if x.ty.is_integer() => {
                let x = Value::new(x.ty.clone(), self.leaf(x.clone().expr()));
                let negated = self.unary("-", x.clone())?;
                self.arithmetic("max", x, negated)?
            }
            ("ceil" | "ceilf", [x]) if let Some(real) = Self::as_real(x) => self.real(DOUBLE, real.ceil()),
            ("floor" | "floorf", [x]) if let Some(real) = Self::as_real(x) => self.real(DOUBLE, real.floor()),
            ("memcpy", [to, from, bytes]) => self.copy_bytes(to.clone(), Some(from.clone()), bytes)?,
            ("memset", [to, byte, bytes]) if byte.as_constant() == Some(0) => {
                self.copy_bytes(to.clone(), None, bytes)?
            }
            ("printf" | "assert" | "__trap", _) => Value::VOID,
            ("flush_l2", []) => self.step(Step::FlushL2).map(|()| Value::VOID)?,
            ("reset_persisting" | "cudaCtxResetPersistingL2Cache", []) => {
                self.step(Step::ResetPersisting).map(|()| Value::VOID)?
            }
            _ => match self.result_type(name, &values) {
                Some(ty) => self.opaque(ty, values)?,
                None => return Ok(None),
            },
        }))
    }

    pub(super) fn atomic(&mut self, place: Place, operands: Vec<Value>) -> Fallible<Value> {
        self.require(Dialect::Cuda)?;
        let (bytes, count) = (self.layouts.bytes(&place.ty), self.leaves(&place.ty)?.len());
        if !bytes.is_power_of_two() || bytes > 16 {
            return self.mismatch("a type that has atomics", &place.ty);
        }
        let mut parts: Vec<_> = operands.into_iter().flat_map(|operand| operand.parts).map(|part| part.expr).collect();
        let operand = if parts.len() == 1 { parts.remove(0) } else { fold::opaque(parts, self.site.span) };
        let (access, result) = (self.access(&place, 0, bytes, &[])?, self.variable(true));
        let (access, int) =
            (Access { read_only: false, hints: Vec::new(), ..access }, place.ty.int().unwrap_or(Int::U32));
        self.emit(Stmt::Atomic(Box::new(Atomic { access, op: AtomicOp::Opaque, int, operand, result: Some(result) })));
        Ok(Value { ty: place.ty, parts: vec![Expr::Var(result).into(); count] })
    }

    /// nvcc copies in pieces as wide as the types of the pointers into memory are aligned. Without a source, it fills with zeros.
    fn copy_bytes(&mut self, to: Value, from: Option<Value>, bytes: &Value) -> Fallible<Value> {
        let Some(bytes @ 1..=4096) = bytes.as_constant() else {
            return self.fail("this needs a constant size, of at most 4096 bytes");
        };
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

    /// The prelude's `__warmline_...` functions. It passes them what they expect.
    fn primitive(&mut self, name: &str, values: Vec<Value>) -> Fallible<Value> {
        let span = self.site.span;
        let part = |index: usize| values.get(index).cloned().unwrap_or(Value::VOID).expr();
        let bits = |op, ty| Value::new(ty, fold::unary(op, values[0].ty.int().unwrap_or(Int::U32), part(0)));
        match name {
            "index" => {
                let builtins = [Builtin::ThreadIdx, Builtin::BlockIdx, Builtin::BlockDim, Builtin::GridDim];
                let number = values[0].as_constant().unwrap_or(0) as usize;
                return Ok(Value::new(UNSIGNED, Expr::Builtin(builtins[number / 3], number as u8 % 3)));
            }
            "hash" => return Ok(bits(UnaryOp::Hash, UNSIGNED)),
            "popc" => return Ok(bits(UnaryOp::PopCount, INT)),
            "clz" => return Ok(bits(UnaryOp::LeadingZeros, INT)),
            "brev" => return Ok(bits(UnaryOp::ReverseBits, values[0].ty.clone())),
            "copy" | "padded_copy" | "reserve" | "ascend" => self.require(Dialect::Ascend)?,
            _ => self.require(Dialect::Cuda)?,
        }
        let statement = match name {
            "shuffle" => return self.shuffle(values[0].clone(), part(1)),
            "ballot" => {
                let result = self.variable(true);
                self.emit(Stmt::Ballot(result, part(0)));
                return Ok(Value::new(UNSIGNED, Expr::Var(result)));
            }
            "barrier" => Stmt::Barrier(Box::new(Barrier::of_block(span))),
            "await" => {
                self.emit(Stmt::Commit(Queue::Copies));
                Stmt::Await(Queue::Copies, 0)
            }
            "async" => {
                return self
                    .async_load(values[0].clone(), values[1].clone(), values[2].as_constant(), Vec::new())
                    .map(|()| Value::VOID);
            }
            "reserve" => Stmt::Reserve { count: part(0), tile_bytes: part(1), queue: part(2) != Expr::Const(0), span },
            "copy" | "padded_copy" => {
                let (to_global, address, cache_mode) = (part(0) != Expr::Const(0), part(1), part(2));
                Stmt::Copy(Box::new(BulkCopy {
                    to_global,
                    address,
                    bursts: part(3),
                    burst_bytes: part(4),
                    gap_bytes: part(5),
                    cache_mode,
                    padded: name == "padded_copy",
                    span,
                }))
            }
            "grid_sync" => {
                return self
                    .fail_with("a barrier across the grid is not supported", "split the kernel into two launches");
            }
            _ => return Ok(Value::VOID),
        };
        self.emit(statement);
        Ok(Value::VOID)
    }

    fn shuffle(&mut self, value: Value, lane: Expr) -> Fallible<Value> {
        // Which lane a value that is not computed comes from cannot matter.
        let computed = self.leaves(&value.ty)?.iter().any(|leaf| leaf.int.is_some());
        let lane = if computed { self.leaf(lane) } else { Expr::Const(0) };
        let mut parts = Vec::new();
        for part in value.parts {
            let result = self.variable(true);
            self.emit(Stmt::Shuffle { result, value: part.expr, lane: lane.clone() });
            parts.push(Scalar { expr: Expr::Var(result), tag: self.merge(part.tag, Tag::None)? });
        }
        Ok(Value { parts, ..value })
    }
}

fn is_atomic(name: &str) -> bool {
    among(ATOMICS, name.trim_end_matches("_block").trim_end_matches("_system"))
}
