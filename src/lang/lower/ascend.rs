//! The parts of Ascend C that the prelude does not declare one by one, and the statements for a core's pipes.
//!
//! The SDK has hundreds of functions on local tensors, each with its own options. None reaches global memory, so they
//! are known by their shape.

use super::Lowerer;
use super::names::Binding;
use super::template::Generic;
use super::value::{Operand, Place, Region, Tag, Value};
use crate::collect::Collect;
use crate::diagnostic::Severity;
use crate::ir::{BinaryOp, BulkCopy, Dialect, Expr, Int, Pipe, PipeOp, Stmt, fold, hash};
use crate::lang::Fallible;
use crate::lang::ast::{self, ExprKind};
use crate::lang::lexer::among;
use crate::lang::types::{FLOAT, INT, LONG, Type};

/// Their arguments are not even read.
const NO_EFFECT: &str = "InitSocState SetMaskCount SetMaskNorm SetVectorMask ResetMask SetAtomicNone DisableDmaAtomic SetAtomicType \
    KERNEL_TASK_TYPE_DEFAULT KERNEL_TASK_TYPE ASSERT ascendc_assert PRINTF DumpTensor DumpAccChkPoint PrintTimeStamp \
    asc_dump asc_dump_gm asc_dump_ubuf asc_dump_l1buf asc_dump_cbuf NdDmaDci DataSyncBarrier ICachePreLoad ReleaseMutexID SetSysWorkspace SetSysWorkSpace \
    SetDeqScale SetCmpMask SetPadValue SetCtrlSpr ResetCtrlSpr SetHF32Mode SetHF32TransMode SetMMLayoutTransform SetFmatrix \
    SetLoadDataRepeat SetLoadDataRepeatWithStride SetLoadDataBoundary SetLoadDataPaddingValue SetFixPipeConfig SetFixpipePreQuantFlag SetFixpipeNz2ndFlag \
    SetNextTaskStart WaitPreTaskEnd MetricsProfStart MetricsProfStop TRACE_START TRACE_STOP SetOverflow InitDetermineComputeWorkspace \
    Nop Trap ClearSpr SetSaturationFlag SetSaturationStrategy SetMMRowMajor SetMMColumnMajor SetFixPipeClipRelu SetSysWorkSpacePtr \
    ResetLoopModePara CheckLocalMemoryIA ICPU_SET_TILING_KEY SetKernelMode GetBroadcastTilingInfo set_ctrl set_mask_count set_mask_norm set_vector_mask set_atomic_none \
    asc_init asc_set_mask_count asc_set_mask_norm asc_set_vector_mask asc_set_cmp_mask asc_set_deq_scale asc_set_copy_pad_val \
    asc_set_gm2ub_pad asc_set_ctrl asc_set_va_reg asc_set_atomic_none asc_sync_data_barrier asc_icache_preload asc_mem_bar";
const BETWEEN_CORES: &str = "SyncAll CrossCoreSetFlag CrossCoreWaitFlag IBSet IBWait WaitPreBlock NotifyNextBlock \
    asc_sync_block_arrive asc_sync_block_wait asc_sync_subblock_arrive asc_sync_subblock_wait asc_sync_inter_arrive asc_sync_inter_wait";
const ON_SCALAR_CACHE: &str = "DataCacheCleanAndInvalid DataCachePreload dcci asc_datacache_preload asc_dci asc_dcci_single asc_dcci_entire_out asc_dcci_entire_all";
const ATOMIC_MODES: &str = "SetAtomicAdd SetAtomicMax SetAtomicMin";

/// The functions on tiles that may be called without their namespace.
const ON_TILES: &str = "Add Sub Mul Div Max Min And Or Xor Not Adds Muls Maxs Mins Abs Exp Ln Log Sqrt Rsqrt Reciprocal Relu \
    LeakyRelu AddRelu SubRelu AddReluCast MulCast MulAddDst FusedMulAdd FusedMulAddRelu Axpy ShiftLeft ShiftRight Cast Compare \
    CompareScalar Select GatherMask Gather Gatherb Scatter Duplicate Brcb Broadcast BroadCast Copy CreateVecIndex ArithProgression \
    Transpose TransDataTo5HD ReduceSum ReduceMax ReduceMin WholeReduceSum WholeReduceMax WholeReduceMin BlockReduceSum \
    BlockReduceMax BlockReduceMin PairReduceSum RepeatReduceSum Sum Mean CumSum Concat Extract Sort Sort32 MrgSort TopK Sigmoid Tanh Sin Cos Tan \
    Erf Power Floor Ceil Round Sign Gelu FasterGelu Silu Swish SwiGLU SoftMax SimpleSoftMax LayerNorm RmsNorm AscendQuant AscendDequant";
/// These run a function on the vector unit's registers.
const ON_REGISTERS: &str = "asc_vf_call VF_CALL";
/// How the names of the SDK's structs of options end.
const OPTIONS: [&str; 12] = [
    "Trait",
    "ParamsV2Pro",
    "WithStride",
    "Params",
    "Param",
    "Para",
    "Config",
    "Info",
    "Tiling",
    "List",
    "ParamsV2",
    "ParamsExt",
];
/// The same for its enums.
const CHOICES: [&str; 5] = ["Mode", "Algo", "Algorithm", "Policy", "Type"];

const REPEAT_BYTES: i64 = 256;
/// For the calls that take their strides one by one: which argument counts the repeats.
const REPEATS_AT: [(&str, usize); 3] = [
    ("BlockReduceSum BlockReduceMax BlockReduceMin PairReduceSum RepeatReduceSum", 2),
    ("Duplicate CreateVecIndex WholeReduceSum WholeReduceMax WholeReduceMin", 3),
    ("ReduceSum ReduceMax ReduceMin", 4),
];
/// Their other forms have fewer.
const ARGUMENTS_WITH_STRIDES: usize = 6;

impl Lowerer {
    /// The cube and the vector cores of a kernel's block.
    pub(super) fn cores_of(&mut self, kernel: &ast::Function) -> Fallible<[u32; 2]> {
        let types = [("AIC_ONLY", [1, 0]), ("MIX_AIC_1_0", [1, 0]), ("MIX_AIC_1_1", [1, 1]), ("MIX_AIC_1_2", [1, 2])];
        let [cubes, vectors] = &*kernel.cores else {
            let is_named =
                |name: &str| kernel.mentions(&["KERNEL_TASK_TYPE_DEFAULT", "(", &format!("KERNEL_TYPE_{name}")]);
            let usual = if Self::asks_a_cube_core(kernel) { [1, 2] } else { [0, 1] };
            return Ok(types.into_iter().find(|(name, _)| is_named(name)).map_or(usual, |(_, cores)| cores));
        };
        match (self.integer(cubes)?, self.integer(vectors)?) {
            (cubes @ 0..=1, vectors @ 0..=2) if cubes + vectors > 0 => Ok([cubes as u32, vectors as u32]),
            _ => self.fail("a block has up to one cube core and two vector cores, as in `__mix__(1, 2)`"),
        }
    }

    /// Where the cube units are cores of their own, a kernel that registers a `Matmul` is a mixed one unless it says otherwise.
    fn asks_a_cube_core(kernel: &ast::Function) -> bool {
        // Defined as a macro, the name leaves no trace.
        let is_cube_only = !kernel.mentions(&["ASCENDC_CUBE_ONLY"]);
        ["2201", "3510"].iter().any(|chip| kernel.mentions(&["__only_serves", "<", chip])) && !is_cube_only
    }

    fn is_in_sdk(&self, path: &ast::Path) -> bool {
        let is_sdk = |name: &str| among("AscendC tik2", name);
        path.qualifiers.first().is_some_and(|first| is_sdk(&first.name.text))
            || self.host.used_namespaces.iter().any(|name| is_sdk(name))
    }

    /// What an undeclared name means, if it is one of the SDK's options: a struct of them, or an enumerator.
    pub(super) fn ascend_option(&mut self, path: &ast::Path) -> Option<Binding> {
        let (name, options) = (&*path.last.name.text, self.visible("__Options").next()?.clone());
        // An operator's build defines one for each tensor.
        if name.starts_with("DTYPE_") {
            let note = "each `DTYPE_` name is taken to be `float`: choose with `#define DTYPE_X half` at the top";
            self.remark(Severity::Note, note);
            return Some(Binding::Type(FLOAT));
        }
        // `SetAtomicType` and its kin are functions.
        let names_type =
            self.is_in_sdk(path) && !["Set", "Get", "LoadDataWith"].iter().any(|verb| name.starts_with(verb));
        if names_type && OPTIONS.iter().any(|ending| name.ends_with(ending)) {
            return Some(options);
        }
        if names_type && CHOICES.iter().any(|ending| name.ends_with(ending)) {
            return Some(Binding::Type(INT));
        }
        if name.starts_with("Get") && name.ends_with("TmpSize") {
            return self.visible("__temporary_bytes").next().cloned();
        }
        let scope = &*path.qualifiers.last().filter(|_| !among(ON_REGISTERS, name))?.name.text;
        let is_enum = match self.names.find(scope).next() {
            Some((at, Binding::Type(ty))) => {
                let prefix = format!("{scope}::");
                at < self.prelude_end
                    && ty.is_integer()
                    && !self.names.since(at).any(|(own, _)| own.starts_with(&prefix))
            }
            Some(_) => false,
            None => {
                self.is_in_sdk(path)
                    && !among("AscendC Impl", scope)
                    && !name.contains(|letter: char| letter.is_ascii_lowercase())
            }
        };
        let number = name.bytes().fold(0, |number, byte| hash(number ^ u32::from(byte))) >> 1;
        is_enum.then(|| Binding::Constant(Value::constant(INT, number.into())))
    }

    pub(super) fn is_options(&self, ty: &Type) -> bool {
        matches!(ty, Type::Struct(id) if &*self.structs[*id].name == "__Options")
    }

    /// A struct of options has every field, and forgets what it is given. So does one with `__others`, beyond its own.
    pub(super) fn field_of_options(&mut self, object: &Place, name: &str) -> Option<Fallible<Operand>> {
        let Type::Struct(id) = object.ty else { return None };
        let has = |name: &str| self.structs[id].fields.iter().any(|field| &*field.variable.name.text == name);
        (self.is_options(&object.ty) || has("__others") && !has(name)).then(|| {
            let value = self.opaque(LONG, Vec::new())?;
            self.materialise(Operand::Value(value)).map(Operand::Place)
        })
    }

    /// Lowers a call of an undeclared function, if it is the SDK's.
    pub(super) fn ascend_call(&mut self, path: &ast::Path, arguments: &[ast::Expr]) -> Fallible<bool> {
        let name = &*path.last.name.text;
        if self.body.dialect != Some(Dialect::Ascend) {
            return Ok(false);
        } else if among(BETWEEN_CORES, name) {
            self.remark(Severity::Warning, &format!("`{name}` is not modelled: cores do not wait for each other"));
            if name == "SyncAll" {
                self.emit(Stmt::Pipe(Pipe::Scalar, PipeOp::Barrier, Expr::Const(0)));
            }
        } else if among(ATOMIC_MODES, name) || name.starts_with("asc_set_atomic_") && !among(NO_EFFECT, name) {
            self.remark(Severity::Warning, &format!("`{name}` is not modelled: copies out count as plain writes"));
        } else if among(ON_SCALAR_CACHE, name) {
            self.remark(Severity::Warning, &format!("`{name}` is not modelled: the scalar cache stays as it is"));
        } else if among(ON_REGISTERS, name) {
            if path.qualifiers.iter().any(|segment| &*segment.name.text == "Simt")
                || self.starts_with_threads(arguments)
            {
                return self.unsupported("Ascend's SIMT functions are");
            }
            self.call_on_registers(arguments)?;
        } else if name.starts_with("asc_") && !among(NO_EFFECT, name) {
            return self.call_on_pointers(name, arguments);
        } else if !among(NO_EFFECT, name) {
            let is_on_tiles = among(ON_TILES, name) || self.is_in_sdk(path) && self.takes_tiles_only(arguments);
            if !is_on_tiles {
                return Ok(false);
            }
            self.call_on_tiles(name, arguments)?;
        }
        Ok(true)
    }

    /// The same for a function on registers, and where the prelude has this name for other things, as it has `DataCopy`.
    pub(super) fn is_on_the_core(&mut self, found: &[Binding], arguments: &[ast::Expr]) -> Fallible<bool> {
        if matches!(found.first(), Some(Binding::Function(function, _)) if function.on_registers) {
            return self.call_on_registers(arguments).map(|()| true);
        }
        let Some(Binding::Function(function, None)) = found.first() else { return Ok(false) };
        let is_shared = among("DataCopy DataCopyPad LoadData Fixpipe Fill Ceil", &function.name.text);
        if !is_shared
            || self.body.dialect != Some(Dialect::Ascend)
            || function.name.span != Default::default()
            || !self.takes_tiles_only(arguments)
        {
            return Ok(false);
        }
        self.call_on_tiles(&function.name.text, arguments).map(|()| true)
    }

    /// Its body cannot reach global memory, and is not read.
    fn call_on_registers(&mut self, arguments: &[ast::Expr]) -> Fallible<()> {
        self.require(Dialect::Ascend)?;
        let is_global = |value: &Value| match value.ty {
            Type::Pointer(_, qualifiers) if !qualifiers.on_core => {
                matches!(value.parts[0].tag, Tag::Points(Region::Global { .. }))
            }
            _ => false,
        };
        if self.values_passed(arguments)?.iter().any(is_global) {
            return self
                .fail_with("a function on registers cannot reach global memory", "bring the data in with `DataCopy`");
        }
        self.remark(
            Severity::Warning,
            "the length of a function on registers is not modelled: it takes a call's least time",
        );
        self.emit(Stmt::Pipe(Pipe::Vector, PipeOp::Work, Expr::Const(0)));
        Ok(())
    }

    /// The C API's arithmetic, all of whose pointers are into the core's buffers.
    /// A call ends with a count of elements, or with its repeats and two strides for each pointer.
    fn call_on_pointers(&mut self, name: &str, arguments: &[ast::Expr]) -> Fallible<bool> {
        let values = self.values_passed(arguments)?;
        let pointers = values.iter().filter(|value| value.ty.is_pointer());
        let element = |pointer: &Value| match &pointer.ty {
            Type::Pointer(element, qualifiers) if qualifiers.on_core => Some(self.layouts.bytes(element) as i64),
            _ => None,
        };
        let elements: Vec<_> = pointers.map(element).collect::<Option<_>>().unwrap_or_default();
        let Some(&widest) = elements.iter().max().filter(|_| !name.contains("gm")) else { return Ok(false) };
        let (position, unit) = match values.len() - elements.len() {
            ..=2 => (values.len() - 1, widest),
            _ => (values.len().saturating_sub(2 * elements.len() + 1).max(elements.len()), REPEAT_BYTES),
        };
        let count = Some(&values[position]).filter(|count| count.ty.is_integer());
        let count = count.map_or(Expr::Const(1), |count| count.clone().expr());
        let bytes = self.operation(BinaryOp::Mul, Int::I64, count, Expr::Const(unit));
        self.emit(Stmt::Pipe(Pipe::Vector, PipeOp::Work, bytes));
        if name.ends_with("_sync") {
            self.emit(Stmt::Pipe(Pipe::Scalar, PipeOp::Barrier, Expr::Const(0)));
        }
        Ok(true)
    }

    /// The name of an argument's template or struct.
    fn kind_of(&mut self, argument: &ast::Expr) -> String {
        let site = self.site;
        let ty = self.type_of(argument);
        self.site = site;
        if let Ok(Type::Struct(id)) = ty { self.structs[id].name.to_string() } else { String::new() }
    }

    fn starts_with_threads(&mut self, arguments: &[ast::Expr]) -> bool {
        arguments.first().is_some_and(|first| self.kind_of(first) == "dim3")
    }

    fn takes_tiles_only(&mut self, arguments: &[ast::Expr]) -> bool {
        let kinds = arguments.iter().map(|argument| self.kind_of(argument)).collect_vec();
        kinds.iter().any(|kind| kind == "LocalTensor") && kinds.iter().all(|kind| kind != "GlobalTensor")
    }

    /// An argument may load a scalar. Names such as `Pattern::Reduce::AR` are too many to declare, and cannot matter.
    fn values_passed(&mut self, arguments: &[ast::Expr]) -> Fallible<Vec<Value>> {
        let mut values = Vec::new();
        for argument in arguments {
            if let ExprKind::Path(path) = &argument.kind
                && !path.qualifiers.is_empty()
                && !matches!(self.candidates(path).as_deref(), Ok([Binding::Place(_), ..]))
            {
                continue;
            }
            for operand in self.arguments(std::slice::from_ref(argument), &[])? {
                values.push(if let Operand::Value(value) = operand { value } else { Value::VOID });
            }
        }
        Ok(values)
    }

    fn call_on_tiles(&mut self, name: &str, arguments: &[ast::Expr]) -> Fallible<()> {
        let values = self.values_passed(arguments)?;
        let is_tensor =
            |value: &Value, kind: &str| matches!(value.ty, Type::Struct(id) if &*self.structs[id].name == kind);
        if values.iter().any(|value| is_tensor(value, "GlobalTensor")) {
            return self
                .fail_with(format!("`{name}` works on local tensors only"), "bring the data in with `DataCopy`");
        }
        let Some(tile) = values.iter().find(|value| is_tensor(value, "LocalTensor")) else { return Ok(()) };
        // Moves into and within the cube unit take no time here.
        if !name.starts_with("Load") && name != "Fixpipe" && fold::constant(&tile.parts[1].expr) != Some(1) {
            let bytes = self.bytes_worked_on(name, tile, &values);
            self.emit(Stmt::Pipe(Pipe::Vector, PipeOp::Work, bytes));
        }
        Ok(())
    }

    /// A call ends with a count of elements, or has a mask and a count of repeats before its strides, or takes the whole tile.
    fn bytes_worked_on(&mut self, name: &str, tile: &Value, arguments: &[Value]) -> Expr {
        let last_first = arguments.iter().rev().skip_while(|value| value.ty == Type::Bool);
        let counts = last_first.map(|value| value.ty.is_integer().then_some(value)).collect_vec();
        let element_bytes = |value: &Value| match value.ty {
            Type::Struct(id) if let [Generic::Type(element)] = &self.structs[id].arguments[..] => {
                self.layouts.bytes(element)
            }
            _ => 1,
        };
        // A cast or a comparison goes at the pace of its wider side.
        let element = arguments.iter().take(2).map(element_bytes).max().unwrap_or(1);
        let repeats = REPEATS_AT
            .iter()
            .find(|(names, _)| among(names, name) && arguments.len() >= ARGUMENTS_WITH_STRIDES)
            .map(|&(_, position)| &arguments[position]);
        let (count, unit) = match counts[..] {
            _ if let Some(repeats) = repeats.filter(|value| value.ty.is_integer()) => (repeats, REPEAT_BYTES),
            [Some(_), Some(_), Some(_), ..] => return Expr::Const(REPEAT_BYTES),
            [Some(elements), ..] => (elements, element as i64),
            [None, Some(repeats), ..] => (repeats, REPEAT_BYTES),
            _ => return tile.parts[0].expr.clone(),
        };
        self.operation(BinaryOp::Mul, Int::I64, count.clone().expr(), Expr::Const(unit))
    }

    /// The prelude's `__warmline_ascend_...` functions.
    pub(super) fn ascend_primitive(&mut self, name: &str, values: &[Value]) -> Fallible<Value> {
        self.require(Dialect::Ascend)?;
        let span = self.site.span;
        let part = |index: usize| values.get(index).cloned().unwrap_or(Value::VOID).expr();
        // `PIPE_ALL` follows the others, and holds the scalar unit.
        let pipe = || match fold::constant(&part(0)) {
            Some(number) => Ok(Pipe::ALL.get(number as usize).copied().unwrap_or(Pipe::Scalar)),
            None => self.fail("a pipe must be a constant"),
        };
        let statement = match name {
            "cores" => return Ok(Value::constant(INT, self.body.cores[usize::from(part(0) != Expr::Const(0))].into())),
            "unique" => return Ok(Value::constant(INT, self.label().0.into())),
            "first_key" => {
                let key = *self.body.first_key.get_or_insert(fold::constant(&part(0)).unwrap_or(0));
                let note =
                    format!("the tiling key is taken to be {key}: choose one with `const int TILING_KEY_VAR = {key};`");
                self.remark(Severity::Note, &note);
                return Ok(Value::constant(LONG, key));
            }
            "group_barrier" => {
                self.remark(Severity::Warning, "`GroupBarrier` is not modelled: cores do not wait for each other");
                return Ok(Value::VOID);
            }
            // The access just made only moves the value, for which a copy has made the request.
            "unseen" => {
                let access = self.out.iter_mut().rev().find_map(|stmt| stmt.accesses_mut().pop());
                access.into_iter().for_each(|access| access.unseen = true);
                return Ok(Value::VOID);
            }
            "reserve" => Stmt::Reserve { bytes: part(0), tiles: part(1), span },
            "set" => Stmt::Pipe(pipe()?, PipeOp::Set, part(1)),
            "wait" => Stmt::Pipe(pipe()?, PipeOp::Wait, part(1)),
            "work" => Stmt::Pipe(pipe()?, PipeOp::Work, part(1)),
            "barrier" => Stmt::Pipe(pipe()?, PipeOp::Barrier, Expr::Const(0)),
            _ => Stmt::Copy(Box::new(BulkCopy {
                pipe: pipe()?,
                address: part(1),
                cache_mode: part(2),
                bursts: part(3),
                burst_bytes: part(4),
                gap_bytes: part(5),
                in_cube: part(6),
                padded: name == "padded_copy",
                span,
            })),
        };
        self.emit(statement);
        Ok(Value::VOID)
    }
}
