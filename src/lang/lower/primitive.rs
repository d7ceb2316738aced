//! The prelude's `__warmline_...` functions, which make the program's own statements. It passes them what they expect.

use super::value::{Place, Region, Scalar, Tag, Value};
use super::{Lowerer, fold};
use crate::collect::Collect;
use crate::diagnostic::Severity;
use crate::hint::HintKind;
use crate::ir::{
    Access, Barrier, BinaryOp, Buffer, Builtin, Contents, Dialect, Expr, Int, Matrix, Queue, Stmt, UnaryOp, Var,
    pointer_to,
};
use crate::lang::Fallible;
use crate::lang::types::{INT, LONG, Qualifiers, Type, UNSIGNED};

impl Lowerer {
    pub(super) fn primitive(&mut self, name: &str, values: Vec<Value>) -> Fallible<Value> {
        let part = |index: usize| values.get(index).cloned().unwrap_or(Value::VOID).expr();
        let number = |index: usize| fold::constant(&part(index)).unwrap_or(0);
        let int = values.first().and_then(|first| first.ty.int()).unwrap_or(Int::U32);
        let bits = |op, ty| Value::new(ty, fold::unary(op, int, part(0)));
        Ok(match name {
            "index" => {
                let builtins = [Builtin::ThreadIdx, Builtin::BlockIdx, Builtin::BlockDim, Builtin::GridDim];
                Value::new(UNSIGNED, Expr::Builtin(builtins[number(0) as usize / 3], number(0) as u8 % 3))
            }
            "lane" => Value::new(INT, Expr::Builtin(Builtin::Lane, 0)),
            "clock" => Value::new(LONG, self.leaf_of(Expr::Builtin(Builtin::Cycles, 0))),
            _ if let Some(name) = name.strip_prefix("host_") => self.host_primitive(name, &values)?,
            "hash" => bits(UnaryOp::Hash, UNSIGNED),
            "popc" => bits(UnaryOp::PopCount, INT),
            "clz" => bits(UnaryOp::LeadingZeros, INT),
            "brev" => bits(UnaryOp::ReverseBits, Type::Int(int)),
            "mulhi" => Value::new(Type::Int(int), self.operation(BinaryOp::MulHigh, int, part(0), part(1))),
            "fused" => Value::new(values[1].ty.clone(), fold::fused(number(0) as u8, part(1))),
            _ if let Some(name) = name.strip_prefix("ascend_") => self.ascend_primitive(name, &values)?,
            _ => self.cuda_primitive(name, &values)?,
        })
    }

    /// A value that is read once, where it stands.
    fn leaf_of(&mut self, expr: Expr) -> Expr {
        self.result_of(UNSIGNED, |result| Stmt::Assign(result, expr)).expr()
    }

    /// Emits a statement that writes one new variable.
    fn result_of(&mut self, ty: Type, statement: impl FnOnce(Var) -> Stmt) -> Value {
        let result = self.variable(true);
        self.emit(statement(result));
        Value::new(ty, Expr::Var(result))
    }

    fn cuda_primitive(&mut self, name: &str, values: &[Value]) -> Fallible<Value> {
        self.require(Dialect::Cuda)?;
        let span = self.site.span;
        let part = |index: usize| values.get(index).cloned().unwrap_or(Value::VOID).expr();
        let statement = match name {
            "shuffle" => return self.shuffle(values[0].clone(), part(1), part(2)),
            "ballot" => return Ok(self.result_of(UNSIGNED, |result| Stmt::Ballot(result, part(0), part(1)))),
            "match" => return Ok(self.result_of(UNSIGNED, |result| Stmt::Match(result, part(0), part(1)))),
            "count" => {
                let barrier = |result| Barrier { count: Some((result, part(0))), ..Barrier::of_block(span) };
                return Ok(self.result_of(INT, |result| Stmt::Barrier(Box::new(barrier(result)))));
            }
            _ if let Some(op) = name.strip_prefix("reduce_").map(reduction) => {
                let (int, mask, value) = (values[1].ty.int().unwrap_or(Int::U32), part(0), part(1));
                return Ok(self.result_of(Type::Int(int), |result| Stmt::Reduce { result, op, int, value, mask }));
            }
            "matrix" => return Ok(self.matrix(values)),
            "grid_counter" => return self.grid_counter(),
            "texture" => {
                let note = "textures and surfaces are read as rows of linear memory, at the nearest texel; a CUDA array's tiles are not modelled";
                self.remark(Severity::Note, note);
                return Ok(Value::VOID);
            }
            "barrier" => Stmt::Barrier(Box::new(Barrier::of_block(span))),
            "sync_warp" => Stmt::SyncWarp(part(0)),
            "fence" => Stmt::Fence,
            "pause" => Stmt::Pause(part(0)),
            "commit" => Stmt::Commit(Queue::Copies),
            // A count that is known only at run time waits for every group.
            "await" => Stmt::Await(Queue::Copies, fold::constant(&part(0)).unwrap_or(0) as u32),
            "async" => {
                self.async_load(values[0].clone(), values[1].clone(), values[2].as_constant(), part(3))?;
                return Ok(Value::VOID);
            }
            _ => return Ok(Value::VOID),
        };
        self.emit(statement);
        Ok(Value::VOID)
    }

    /// A copy of 16 bytes skips L1, as `__pipeline_memcpy_async`'s does.
    fn async_load(&mut self, to: Value, from: Value, bytes: Option<i64>, read: Expr) -> Fallible<()> {
        let (to, from) = (self.dereference_bytes(to)?, self.dereference_bytes(from)?);
        let (Region::Shared(_), Region::Global { .. }) = (to.region, from.region) else {
            return self.fail("an asynchronous copy goes from global to shared memory");
        };
        let Some(bytes @ (4 | 8 | 16)) = bytes else {
            return self.fail("an asynchronous copy takes a constant 4, 8 or 16 bytes");
        };
        let hint = if bytes == 16 { HintKind::L1Bypass } else { HintKind::LdCa };
        let from = Access { read_only: false, ..self.access(&from, 0, bytes as u64, &[hint.into()])? };
        let to = self.access(&to, 0, bytes as u64, &[])?;
        self.emit(if fold::constant(&read) == Some(0) {
            Stmt::zero_fill(to)
        } else {
            Stmt::AsyncLoad { from, to, read }
        });
        Ok(())
    }

    fn dereference_bytes(&mut self, pointer: Value) -> Fallible<Place> {
        self.dereference(Value { ty: Type::Bool.pointer(Default::default()), ..pointer })
    }

    /// A pointer to the word at which a grid's blocks meet. It is a buffer of its own, made when it is first wanted.
    fn grid_counter(&mut self) -> Fallible<Value> {
        let (name, span, buffers) = ("grid barrier".to_owned(), self.site.span, &mut self.program.buffers);
        let number = buffers.iter().position(|buffer| buffer.name == name).unwrap_or(buffers.len());
        if number == buffers.len() {
            buffers.push(Buffer {
                name,
                span,
                element_bytes: 4,
                length: 1,
                hints: Vec::new(),
                contents: Contents::Bytes([].into()),
            });
        }
        Ok(Value::constant(UNSIGNED.pointer(Qualifiers::default()), pointer_to(number)))
    }

    fn shuffle(&mut self, value: Value, lane: Expr, members: Expr) -> Fallible<Value> {
        let [lane, members] = [lane, members].map(|expr| if value.parts.len() > 1 { self.leaf(expr) } else { expr });
        let mut parts = Vec::new();
        for part in value.parts {
            let result = self.variable(true);
            self.emit(Stmt::Shuffle {
                result,
                value: part.expr,
                lane: lane.clone(),
                members: members.clone(),
                unseen: false,
            });
            parts.push(Scalar { expr: Expr::Var(result), tag: self.merge(part.tag, Tag::None)? });
        }
        Ok(Value { parts, ..value })
    }

    /// Takes the multiply-adds, a factor's bits, the sum so far and the two factors. Gives the new sum.
    fn matrix(&mut self, values: &[Value]) -> Value {
        let number = |index: usize| values[index].as_constant().unwrap_or(0);
        let outputs = values[2].parts.iter().map(|_| self.variable(true)).collect_vec();
        let parts = outputs.iter().map(|&output| Expr::Var(output).into()).collect_vec();
        self.emit(Stmt::Matrix(Box::new(Matrix {
            multiply_adds: number(0) as u32,
            factor_bits: number(1) as u8,
            shared_bytes: 0,
            asynchronous: false,
            inputs: values[2..].iter().flat_map(|value| &value.parts).map(|part| part.expr.clone()).collect_vec(),
            outputs,
            span: self.site.span,
        })));
        Value { ty: values[2].ty.clone(), parts }
    }
}

fn reduction(name: &str) -> BinaryOp {
    match name {
        "add" => BinaryOp::Add,
        "min" => BinaryOp::Min,
        "max" => BinaryOp::Max,
        "and" => BinaryOp::And,
        "or" => BinaryOp::Or,
        _ => BinaryOp::Xor,
    }
}
