//! Runs a kernel's threads one at a time, only to see which bytes they reach.
//!
//! Buffers have no contents yet, so a loaded integer is the largest that its formula will give, and a loaded float is
//! the one that a run makes up, and a branch on loaded data takes both arms.

use crate::collect::Collect;
use crate::hint::HintKind;
use crate::ir::{
    Access, BinaryOp, Builtin, Direction, Expr, Kernel, Label, SOME_FLOATS, Space, Stmt, Var, buffer_of, pointer_to,
};
use rustc_hash::FxHashMap;
use std::cell::Cell;

/// The smallest that an Ascend core has.
pub const SCRATCHPAD_BYTES: i64 = 192 << 10;
/// The parameters' buffers are numbered from here, beyond any that a pattern declares.
const FIRST_BUFFER: usize = 1024;
/// In an origin: the value cannot be told from one thread alone.
const UNKNOWN: u64 = 1 << 63;
/// In an origin: loaded data from another lane, for which the thread's own stands in.
const SHUFFLED: u64 = 1 << 62;
/// A thread that takes more steps has too much work.
const THREAD_STEPS: u64 = 400_000;
/// A quick run makes a few trips of each loop, and after these steps only one.
const QUICK_STEPS: u64 = 1000;
const QUICK_TRIPS: u64 = 8;
/// Where loaded data decides when a loop ends.
const DATA_TRIPS: u64 = 4096;
/// A product beyond this is close to overflowing.
const LARGE: i64 = 1 << 27;
const MOST_REMAINDERS: usize = 16;

pub fn pointer_of(parameter: usize) -> i64 {
    pointer_to(FIRST_BUFFER + parameter)
}

/// A parameter's bit in an origin.
pub fn origin_of(parameter: usize) -> u64 {
    1 << (parameter % 62)
}

/// What a buffer is taken to hold.
#[derive(Clone, Copy)]
pub enum Holds {
    Unknown,
    Always(i64),
    /// Each element's index, times this.
    Multiples(i64),
}

/// One launch to try.
#[derive(Clone)]
pub struct Trial<'a> {
    pub kernel: &'a Kernel,
    pub arguments: Vec<i64>,
    /// For each argument.
    pub contents: Vec<Holds>,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Cuts loops short.
    pub quick: bool,
    /// The steps that all trials may still take.
    pub fuel: &'a Cell<u64>,
}

#[derive(Clone, Copy)]
pub struct Touch {
    /// Tells one access of the kernel from another.
    pub site: usize,
    pub thread: usize,
    pub parameter: usize,
    pub offset: i64,
    pub bytes: i64,
    /// Of one of its scalars.
    pub scalar_bytes: u8,
    pub kind: Kind,
    /// The address is a stand-in.
    pub is_unknown: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Load,
    Store,
    Atomic,
}

/// What some threads of one block did.
#[derive(Default)]
pub struct Trace {
    pub touches: Vec<Touch>,
    pub steps: u64,
    /// The origins of the addresses and the branches.
    pub steering: u64,
    pub dynamic_shared_bytes: i64,
    /// Of an Ascend core's scratchpad.
    pub tile_bytes: i64,
    /// By the copy engine.
    pub copied_bytes: u64,
    /// The length of the shortest array that loaded data indexes.
    pub data_limit: Option<i64>,
    /// An index left its array, or was misaligned.
    pub faults: bool,
    pub unfinished: bool,
    pub nears_overflow: bool,
    /// What the first thread's first subtractions from a size leave, by site.
    pub remainders: Vec<(usize, i64)>,
    /// The parameters that are read again and again until they change, and the constants that are published in any.
    pub polled: u64,
    pub published: Vec<(usize, i64)>,
}

#[derive(Clone, Copy)]
struct Value {
    bits: i64,
    /// The buffers whose contents it depends on.
    origin: u64,
}

impl Value {
    const UNKNOWN: Self = Self { bits: 0, origin: UNKNOWN };
    const SOME_FLOATS: Self = Self { bits: SOME_FLOATS, origin: UNKNOWN };

    fn exact(bits: i64) -> Self {
        Self { bits, origin: 0 }
    }
}

enum Flow {
    Next,
    Exit(Label),
    Stop,
}

impl Trial<'_> {
    pub fn trace(&self, block: [u32; 3], threads: &[[u32; 3]]) -> Trace {
        let mut probe = Probe {
            trial: self,
            block,
            thread: [0; 3],
            number: 0,
            variables: Vec::new(),
            arrays: FxHashMap::default(),
            loops: Vec::new(),
            doubts: 0,
            steps: 0,
            trace: Trace::default(),
        };
        for (number, &thread) in threads.iter().enumerate() {
            probe.variables = self.arguments.iter().copied().map(Value::exact).collect_vec();
            probe.variables.resize(self.arguments.len().max(self.kernel.variables as usize), Value::UNKNOWN);
            (probe.thread, probe.number, probe.steps) = (thread, number, 0);
            probe.trace.unfinished = self.fuel.get() == 0 || matches!(probe.run(&self.kernel.body), Flow::Stop);
            probe.trace.steps += probe.steps;
            self.fuel.set(self.fuel.get().saturating_sub(probe.steps + u64::from(self.kernel.variables) / 16 + 1));
            if probe.trace.unfinished {
                break;
            }
        }
        probe.trace
    }

    pub fn all_threads(&self) -> Vec<[u32; 3]> {
        product(self.block.map(|size| (0..size).collect_vec()))
    }

    /// The first, the middle and the last on each axis.
    pub fn some_threads(&self) -> Vec<[u32; 3]> {
        product(self.block.map(|size| vec![0, size / 2, size - 1]))
    }
}

/// Each point whose coordinates come from these sorted lists, with x changing fastest.
pub fn product(mut axes: [Vec<u32>; 3]) -> Vec<[u32; 3]> {
    axes.iter_mut().for_each(Vec::dedup);
    let [xs, ys, zs] = &axes;
    zs.iter().flat_map(|&z| ys.iter().flat_map(move |&y| xs.iter().map(move |&x| [x, y, z]))).collect_vec()
}

struct Probe<'a> {
    trial: &'a Trial<'a>,
    block: [u32; 3],
    thread: [u32; 3],
    number: usize,
    variables: Vec<Value>,
    /// What the block's threads have stored so far, by array and offset.
    arrays: FxHashMap<(usize, i64), Value>,
    /// The open loops, each with the origins of the conditions that have been tested in it for leaving it.
    loops: Vec<(Label, u64)>,
    /// How many branches on loaded data enclose the statement.
    doubts: u32,
    steps: u64,
    trace: Trace,
}

impl Probe<'_> {
    fn run(&mut self, body: &[Stmt]) -> Flow {
        for statement in body {
            self.steps += 1;
            match self.step(statement) {
                _ if self.steps > THREAD_STEPS => return Flow::Stop,
                Flow::Next => {}
                flow => return flow,
            }
        }
        Flow::Next
    }

    fn step(&mut self, statement: &Stmt) -> Flow {
        match statement {
            Stmt::Assign(var, value) => self.variables[var.0 as usize] = self.value(value),
            Stmt::Shuffle { result, value, .. } => {
                let Value { bits, origin } = self.value(value);
                self.variables[result.0 as usize] =
                    Value { bits, origin: if origin == 0 { 0 } else { origin | SHUFFLED } };
            }
            Stmt::Load(access, fields) => {
                let address = self.reach(access, Kind::Load, fields.len());
                if let Some(parameter) = self.shared_between_blocks(access, address).filter(|_| !self.loops.is_empty())
                {
                    self.trace.polled |= origin_of(parameter);
                }
                for field in fields {
                    let loaded = self.load(access, address + i64::from(field.offset));
                    let wrap = |int: crate::ir::Int| Value { bits: int.wrap(loaded.bits), ..loaded };
                    self.variables[field.value.0 as usize] = field.int.map_or(Value::UNKNOWN, wrap);
                }
            }
            Stmt::Store(access, fields) => {
                let address = self.reach(access, Kind::Store, fields.len());
                if let (Some(parameter), Some(field)) = (self.shared_between_blocks(access, address), fields.first())
                    && let Value { bits, origin: 0 } = self.value(&field.value)
                {
                    self.trace.published.push((parameter, bits));
                }
                for (array, field) in
                    access.array.iter().flat_map(|&array| fields.iter().map(move |field| (array, field)))
                {
                    let value = self.value(&field.value);
                    self.arrays.insert((array, address + i64::from(field.offset)), value);
                }
            }
            Stmt::Reserve { bytes, .. } => {
                let Value { bits, origin } = self.value(bytes);
                self.trace.tile_bytes = self.trace.tile_bytes.max(if origin == 0 { bits } else { 0 });
                self.trace.faults |= bits > SCRATCHPAD_BYTES;
            }
            Stmt::Copy(copy) => {
                let [address, bursts, bytes, gap] =
                    [&copy.address, &copy.bursts, &copy.burst_bytes, &copy.gap_bytes].map(|part| self.value(part));
                let span = bursts.bits.saturating_mul(bytes.bits.saturating_add(gap.bits)).saturating_sub(gap.bits);
                self.trace.faults |= bursts.bits.saturating_mul(bytes.bits) > SCRATCHPAD_BYTES;
                self.trace.steering |= address.origin;
                let kind = if copy.to_global() { Kind::Store } else { Kind::Load };
                self.touch(std::ptr::from_ref(copy).addr(), address, span, 1, kind);
            }
            Stmt::TensorCopy(copy) => {
                let [base, offset, element] =
                    [&copy.base, &copy.offset, &copy.element_bytes].map(|part| self.value(part));
                let bytes =
                    copy.axes.iter().fold(element.bits, |all, axis| all.saturating_mul(self.value(&axis.length).bits));
                let kind = if matches!(copy.direction, Direction::ToShared(..)) { Kind::Load } else { Kind::Store };
                self.touch(std::ptr::from_ref(copy).addr(), base, bytes, 4, kind);
                self.trace.copied_bytes = self.trace.copied_bytes.saturating_add(bytes.max(0) as u64);
                self.reach_shared(copy.array, offset.bits.saturating_add(bytes));
            }
            Stmt::Mbarrier(barrier) => {
                let offset = self.value(&barrier.offset);
                self.reach_shared(barrier.array, offset.bits.saturating_add(8));
                // Whatever the thread waits for has arrived.
                statement.results().into_iter().for_each(|var| self.variables[var.0 as usize] = Value::exact(1));
            }
            Stmt::If { condition, then, .. } if matches!(then[..], [Stmt::Trap(_)]) => {
                let Value { bits, origin } = self.value(condition);
                self.trace.faults |= bits != 0 && origin & UNKNOWN == 0;
            }
            Stmt::If { condition, then, otherwise, .. } => return self.branch(condition, then, otherwise),
            Stmt::Block(label, body) => {
                return match self.run(body) {
                    Flow::Exit(target) if target == *label => Flow::Next,
                    flow => flow,
                };
            }
            Stmt::Loop { label, body, .. } => {
                self.loops.push((*label, 0));
                let flow = self.repeat(*label, body);
                self.loops.pop();
                return flow;
            }
            Stmt::Exit(label) => return Flow::Exit(*label),
            other => {
                let kind = if matches!(other, Stmt::Atomic(_)) { Kind::Atomic } else { Kind::Load };
                for access in other.accesses() {
                    self.reach(access, kind, 1);
                }
                other.results().into_iter().for_each(|var| self.variables[var.0 as usize] = Value::UNKNOWN);
            }
        }
        Flow::Next
    }

    fn branch(&mut self, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) -> Flow {
        let Value { bits, origin } = self.value(condition);
        let (taken, other) = if bits != 0 { (then, otherwise) } else { (otherwise, then) };
        if origin == 0 {
            return self.run(taken);
        }
        self.trace.steering |= origin;
        self.doubts += 1;
        let flows = [self.run(other), self.run(taken)];
        self.doubts -= 1;
        // Only a loop is left on such a condition: after a `return`, other data would have gone on.
        let mut leaves = Flow::Next;
        for (is_taken, flow) in [false, true].into_iter().zip(flows) {
            let Flow::Exit(label) = flow else { continue };
            if let Some(open) = self.loops.iter_mut().find(|open| open.0 == label) {
                open.1 |= origin;
                leaves = if is_taken { flow } else { leaves };
            }
        }
        leaves
    }

    fn repeat(&mut self, label: Label, body: &[Stmt]) -> Flow {
        for trips in 1.. {
            self.steps += 1;
            match self.run(body) {
                Flow::Next => {}
                Flow::Exit(target) if target == label => break,
                flow => return flow,
            }
            let most = match self.loops.last().map_or(0, |open| open.1) {
                _ if self.trial.quick && self.steps > QUICK_STEPS => 1,
                origin if self.trial.quick || origin & UNKNOWN != 0 => QUICK_TRIPS,
                0 => THREAD_STEPS,
                _ => DATA_TRIPS,
            };
            if trips >= most {
                break;
            }
        }
        Flow::Next
    }

    /// Records an access, and gives its address.
    fn reach(&mut self, access: &Access, kind: Kind, scalars: usize) -> i64 {
        let (address, bytes) = (self.value(&access.address), i64::from(access.bytes));
        self.trace.steering |= address.origin;
        let is_certain = address.origin == 0 && self.doubts == 0;
        let Some(array) = access.array.map(|array| &self.trial.kernel.arrays[array]) else {
            self.trace.faults |= is_certain && address.bits % bytes != 0;
            self.touch(std::ptr::from_ref(access).addr(), address, bytes, access.bytes / scalars.max(1) as u8, kind);
            return address.bits;
        };
        let used = if kind == Kind::Load { crate::ir::surely_used(access.bytes).into() } else { bytes };
        let beyond = address.bits.saturating_add(used - i64::from(array.bytes));
        if array.dynamic {
            self.trace.dynamic_shared_bytes = self.trace.dynamic_shared_bytes.max(beyond);
        } else if beyond > 0 && address.origin != 0 && address.origin & UNKNOWN == 0 {
            let length = i64::from(array.bytes) / bytes;
            self.trace.data_limit = Some(self.trace.data_limit.map_or(length, |limit| limit.min(length)));
        }
        let is_outside = address.bits < 0 || beyond > 0 && !array.dynamic;
        self.trace.faults |= is_certain && is_outside && array.space != Space::Constant;
        address.bits
    }

    fn reach_shared(&mut self, array: usize, end: i64) {
        if let Some(array) = self.trial.kernel.arrays.get(array).filter(|array| array.dynamic) {
            self.trace.dynamic_shared_bytes =
                self.trace.dynamic_shared_bytes.max(end.saturating_sub(array.bytes.into()));
        }
    }

    fn parameter_at(&self, address: i64) -> Option<usize> {
        let parameter = usize::try_from(buffer_of(address) - FIRST_BUFFER as i64).ok()?;
        (parameter < self.trial.arguments.len()).then_some(parameter)
    }

    /// The parameter that an access reaches, if it is made so as to see what other blocks do meanwhile.
    fn shared_between_blocks(&self, access: &Access, address: i64) -> Option<usize> {
        let is_volatile = access.hints.iter().any(|hint| hint.kind == HintKind::Volatile);
        self.parameter_at(address).filter(|_| access.array.is_none() && is_volatile)
    }

    fn touch(&mut self, site: usize, address: Value, bytes: i64, scalar_bytes: u8, kind: Kind) {
        let Some(parameter) = self.parameter_at(address.bits) else { return };
        let (offset, is_unknown) = (address.bits - pointer_of(parameter), address.origin & (UNKNOWN | SHUFFLED) != 0);
        let touch = Touch { site, thread: self.number, parameter, offset, bytes, scalar_bytes, kind, is_unknown };
        self.trace.touches.push(touch);
    }

    fn load(&self, access: &Access, address: i64) -> Value {
        if let Some(array) = access.array {
            return self.arrays.get(&(array, address)).copied().unwrap_or(Value::UNKNOWN);
        }
        let Some(parameter) = self.parameter_at(address) else { return Value::UNKNOWN };
        let bits = match self.trial.contents[parameter] {
            Holds::Unknown => return Value::SOME_FLOATS,
            Holds::Always(bits) => bits,
            Holds::Multiples(step) => (address - pointer_of(parameter)) / i64::from(access.bytes) * step,
        };
        Value { bits, origin: origin_of(parameter) }
    }

    fn value(&mut self, expr: &Expr) -> Value {
        let (mut bits, mut origin) = ([0; 3], 0);
        for (slot, operand) in bits.iter_mut().zip(expr.operands()) {
            let mut value = self.value(operand);
            if matches!(expr, Expr::Float(op, ..) if op.takes_floats())
                && value.origin != 0
                && value.origin & UNKNOWN == 0
            {
                value = Value::SOME_FLOATS;
            }
            (*slot, origin) = (value.bits, origin | value.origin);
        }
        let [a, b, c] = bits;
        let bits = match expr {
            Expr::Const(bits) => *bits,
            Expr::Var(Var(var)) => return self.variables[*var as usize],
            Expr::Builtin(builtin, axis) => return self.builtin(*builtin, usize::from(*axis)),
            Expr::Binary(op, int, operands, _) => {
                let multiplies_sizes = *op == BinaryOp::Mul && origin == 0 && !matches!(operands[1], Expr::Const(_));
                self.trace.nears_overflow |= multiplies_sizes && a.saturating_mul(b) > LARGE;
                let has_room = self.number == 0 && self.trace.remainders.len() < MOST_REMAINDERS;
                if *op == BinaryOp::Sub && origin == 0 && has_room && self.trial.arguments.contains(&a) {
                    self.trace.remainders.push((std::ptr::from_ref(expr).addr(), a.wrapping_sub(b)));
                }
                let Some(bits) = op.apply(*int, a, b) else {
                    self.trace.faults |= origin == 0 && self.doubts == 0;
                    return Value::UNKNOWN;
                };
                bits
            }
            Expr::Unary(op, int, _) => op.apply(*int, a),
            Expr::Select(_) => [c, b][usize::from(a != 0)],
            Expr::Float(op, format, ..) if origin == 0 => op.apply(*format, bits),
            Expr::Fused(..) => a,
            Expr::Float(op, format, ..) => return Value { bits: op.apply(*format, bits), origin: UNKNOWN },
            Expr::Opaque(..) => return Value::UNKNOWN,
        };
        Value { bits, origin }
    }

    fn builtin(&self, builtin: Builtin, axis: usize) -> Value {
        let ([x, y, z], [width, height, _]) = (self.thread, self.trial.block);
        let rank = (z * height + y) * width + x;
        Value::exact(i64::from(match builtin {
            Builtin::ThreadIdx => self.thread[axis],
            Builtin::BlockIdx => self.block[axis],
            Builtin::BlockDim => self.trial.block[axis],
            Builtin::GridDim => self.trial.grid[axis],
            Builtin::Lane => rank % 32,
            Builtin::Warp => rank / 32,
            _ => return Value::UNKNOWN,
        }))
    }
}
