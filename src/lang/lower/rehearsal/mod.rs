//! The one-click fix for a whole program. It runs `main` as far as constants go, and writes down the allocations, cache
//! settings and launches that it meets. A statement that needs anything else, such as input or host memory, is passed over.

mod contents;
mod symbol;
mod text;

use super::Lowerer;
use super::names::Binding;
use super::overload::Callee;
use super::template::Generic;
use super::value::{Operand, Region, Value};
use crate::device::Device;
use crate::diagnostic::Span;
use crate::ir::{Dialect, buffer_of, pointer_to};
use crate::lang::ast::{self, ExprKind, StmtKind};
use crate::lang::lexer::Name;
use crate::lang::types::{INT, Qualifiers, Type};
use crate::lang::{Fallible, limits};
use symbol::{Constant, Symbol};

/// Of one loop in `main`, and launches in all.
const MOST_TRIPS: usize = 256;
const MOST_LAUNCHES: usize = 256;
/// Allocations are numbered beyond any buffer.
const FIRST_ALLOCATION: usize = 1024;
/// For an allocation whose size comes from a file.
const GUESSED_BYTES: i64 = 64 << 20;

#[derive(Default)]
pub struct Rehearsal {
    /// What `cudaGetDeviceProperties` gives, in the order of the prelude's `cudaDeviceAttr`, the architecture, and Ascend's scratchpad.
    figures: [i64; 7],
    /// Words that cannot be a new name.
    macros: Vec<String>,
    symbols: Vec<Symbol>,
    constants: Vec<Constant>,
    allocations: Vec<Allocation>,
    /// The settings and the launches, in order.
    lines: Vec<String>,
    launches: usize,
    passed_over: usize,
    /// The first launch that could not be worked out, and whether a loop of launches was cut short.
    lost_launch: Option<Span>,
    is_cut_short: bool,
    /// An allocation could not be worked out, so a pointer that is null or unset may be its own.
    has_lost_allocation: bool,
    has_guessed_size: bool,
}

struct Allocation {
    name: String,
    bytes: Value,
    /// Known once a launch takes it.
    element: Option<Type>,
    fill: Option<u8>,
    is_on_host: bool,
    contents: Option<Vec<u8>>,
    /// The first byte, the bytes and the hit ratio of its access policy window.
    window: Option<(i64, i64, f64)>,
}

/// The variable that a statement such as `n = read_size();` sets.
fn assigned(statement: &ast::Stmt) -> Option<Name> {
    let StmtKind::Expr(ast::Expr { kind: ExprKind::Assign(_, sides), .. }) = &statement.kind else { return None };
    let ExprKind::Path(path) = &sides[0].kind else { return None };
    Some(path.last.name.text.clone())
}

impl Lowerer {
    /// The lines that stand for `main`, if it has launches that can be worked out.
    pub(super) fn rehearse(&mut self, device: &Device, macros: Vec<String>) -> Option<Vec<String>> {
        let main = self.visible("main").find_map(|binding| match binding {
            Binding::Function(function, _) if function.body.is_some() => Some(function.clone()),
            _ => None,
        })?;
        let figures = &device.figures;
        let sizes = [figures.l2_mib, figures.max_set_aside_mib, figures.max_window_mib].map(|size| size.bytes() as i64);
        let [sms, threads, architecture] = [figures.sms, 32 * figures.warps_per_sm, figures.cuda_arch].map(i64::from);
        let figures = [sms, sizes[0], sizes[1], sizes[2], threads, architecture, figures.scratchpad_kib.bytes() as i64];
        let (work, site) = (self.work, self.site);
        self.rehearsal = Some(Rehearsal { figures, macros, ..Rehearsal::default() });
        // It is run without arguments.
        let words = Type::Void.pointer(Qualifiers::default());
        let arguments = vec![Operand::Value(Value::constant(INT, 1)), Operand::Value(Value::constant(words, 0))];
        let finished =
            self.inline(&Callee { function: main, owner: None, generics: Vec::new() }, None, arguments).is_ok();
        self.rehearsal_mut().is_cut_short |= !finished;
        let lines = (self.rehearsal_mut().launches > 0).then(|| self.rehearsed_lines());
        (self.rehearsal, self.work, self.site) = (None, work, site);
        lines
    }

    /// Whether `main` is being run, and not a kernel that it launches.
    pub(super) fn is_rehearsing(&self) -> bool {
        self.rehearsal.is_some() && self.folding && self.body.dialect.is_none()
    }

    fn rehearsal_mut(&mut self) -> &mut Rehearsal {
        self.rehearsal.get_or_insert_default()
    }

    #[inline(never)]
    pub(super) fn rehearse_statement(&mut self, statement: &ast::Stmt) -> Fallible<()> {
        let (mark, site, jumps) = (self.names.mark(), self.site, (self.frame.break_to, self.frame.continue_to));
        let result = match &statement.kind {
            // A status that has been lost does not stop the next call that sets it.
            StmtKind::Expr(ast::Expr { kind: ExprKind::Assign(_, sides), .. }) if self.is_lost(statement) => {
                self.operand(&sides[1]).map(drop)
            }
            _ => self.statement(statement),
        };
        let Err(error) = result else { return Ok(()) };
        if self.work > limits::WORK || self.rehearsal_mut().launches >= MOST_LAUNCHES {
            return Err(error);
        }
        self.names.close(mark);
        (self.site, (self.frame.break_to, self.frame.continue_to)) = (site, jumps);
        self.rehearsal_mut().passed_over += 1;
        match assigned(statement) {
            // It hides the variable, whose old value no longer holds.
            Some(name) => self.define_broken(vec![name], *error, true),
            None => self.define_broken(statement.declared().unwrap_or_default(), *error, false),
        }
        match &statement.kind {
            // What cannot be told is most often a check for an error or for an option.
            StmtKind::If { otherwise, .. } => self.block(otherwise)?,
            StmtKind::Launch(_) => drop(self.rehearsal_mut().lost_launch.get_or_insert(statement.span)),
            _ => {}
        }
        Ok(())
    }

    /// Whether the statement sets a variable whose value is not known.
    fn is_lost(&self, statement: &ast::Stmt) -> bool {
        assigned(statement).is_some_and(|name| matches!(self.visible(&name).next(), Some(Binding::Broken { .. })))
    }

    /// A loop's progress, for `has_rehearsed_enough`.
    pub(super) fn rehearsal_counts(&self) -> [usize; 2] {
        self.rehearsal.as_ref().map_or([0; 2], |it| [it.launches + it.allocations.len(), it.passed_over])
    }

    /// A loop ends early if it only fills or checks host memory, or if it is long.
    pub(super) fn has_rehearsed_enough(&mut self, trips: usize, [done, passed_over]: [usize; 2]) -> bool {
        let [done_now, passed_over_now] = self.rehearsal_counts();
        self.rehearsal_mut().is_cut_short |= trips >= MOST_TRIPS && done_now > done;
        trips >= MOST_TRIPS || done_now == done && passed_over_now > passed_over && trips > 1
    }

    pub(super) fn record_launch(
        &mut self,
        launch: &ast::Launch,
        callee: &Callee,
        explicit: &[Generic],
        operands: Vec<Operand>,
    ) -> Fallible<()> {
        if self.rehearsal_mut().launches >= MOST_LAUNCHES {
            return self.fail("there are too many launches");
        }
        let line = self.launch_line(launch, callee, explicit, operands)?;
        let rehearsal = self.rehearsal_mut();
        rehearsal.lines.push(line);
        rehearsal.launches += 1;
        Ok(())
    }

    pub(super) fn record_line(&mut self, line: &str) {
        self.rehearsal.iter_mut().for_each(|rehearsal| rehearsal.lines.push(line.into()));
    }

    /// The prelude's `__warmline_host_...` functions.
    pub(super) fn host_primitive(&mut self, name: &str, values: &[Value]) -> Fallible<Value> {
        if name == "symbol" {
            return if self.is_rehearsing() { self.record_symbol(values[0].clone()) } else { Ok(()) }
                .map(|()| Value::VOID);
        }
        if !self.is_rehearsing() {
            let help =
                "declare memory as in `buffer float x[1024];`, and cache settings as in `set l2_set_aside = 30 * MiB;`";
            return self.fail_with("the CUDA runtime's calls are not supported here", help);
        }
        let number = |index: usize| values[index].as_constant().map_or_else(|| self.not_constant(), Ok);
        match name {
            "figure" => {
                let number = number(0)? as usize;
                return Ok(Value::constant(INT, self.rehearsal_mut().figures.get(number).copied().unwrap_or(0)));
            }
            "allocate" if number(1).is_ok_and(|bytes| bytes > 0) => {
                let Region::Object(variable) = values[0].clone().scalar().region() else { return self.not_constant() };
                return self.allocation(Some(variable), &values[1]);
            }
            // An Ascend sample's tiling data says how much of each buffer it uses.
            "allocate" if self.host.kernels.iter().any(|it| it.kernel == Some(Dialect::Ascend)) => {
                self.rehearsal_mut().has_guessed_size = true;
                return self.host_primitive(name, &[values[0].clone(), Value::constant(INT, GUESSED_BYTES)]);
            }
            "memory" => return self.allocation(None, &values[0]),
            "guessed_tiling" => {
                self.record_line("// The matrix product's tiling is a guess, not what Huawei's tiler would choose.")
            }
            "occupancy" => self.record_line(
                "// The occupancy that `main` asks for counts threads alone, not registers or shared memory.",
            ),
            "copy" => self.copy_contents(&values[0], &values[1]),
            "allocate" => {
                self.rehearsal_mut().has_lost_allocation = true;
                return self.fail("this allocates nothing");
            }
            "fill" => {
                let byte = number(1)? as u8;
                let Rehearsal { figures: [_, l2_bytes, ..], launches, .. } = *self.rehearsal_mut();
                if let Some((allocation, _)) = self.allocation_at(&values[0]) {
                    allocation.fill = Some(byte);
                    if launches > 0 && allocation.bytes.as_constant().is_some_and(|bytes| bytes >= l2_bytes) {
                        self.record_line("flush_l2();  // For a `cudaMemset` that is as large as L2.");
                    }
                }
            }
            "streaming" => self.record_line("// A streaming window is left out: give its buffer `l2_evict_first`."),
            "persist" => {
                let (bytes, ratio) = (number(1)?, Self::as_real(&values[2]).unwrap_or(1.0));
                let is_first = self.rehearsal_mut().allocations.iter().all(|allocation| allocation.window.is_none());
                if let Some((allocation, first)) = self.allocation_at(&values[0]).filter(|_| is_first && ratio > 0.0) {
                    allocation.window = Some((first, bytes, ratio));
                }
            }
            setting => {
                let value = match (setting, number(0)?) {
                    ("cache_config", choice) => {
                        ["prefer_none", "prefer_shared", "prefer_l1", "prefer_equal"][choice as usize % 4].into()
                    }
                    _ => self.spell_number(&values[0], 1),
                };
                let kernel =
                    values.get(1).map(|kernel| format!("({})", self.layouts.name(&kernel.ty))).unwrap_or_default();
                self.record_line(&format!("set {setting}{kernel} = {value};"));
            }
        }
        Ok(Value::VOID)
    }

    /// The device's memory takes the name of the variable that will point to it. The host's has none.
    fn allocation(&mut self, variable: Option<usize>, bytes: &Value) -> Fallible<Value> {
        let number = self.rehearsal_mut().allocations.len();
        if self.program.buffers.len() + number >= limits::BUFFERS {
            return self.fail("there are too many buffers");
        }
        let name = self.free_name(variable.map_or("host", |variable| &self.objects[variable].name.text), &|_| false);
        self.rehearsal_mut().allocations.push(Allocation {
            name,
            bytes: bytes.clone(),
            element: None,
            fill: None,
            is_on_host: variable.is_none(),
            contents: None,
            window: None,
        });
        Ok(Value::constant(Type::Void.pointer(Qualifiers::default()), pointer_to(FIRST_ALLOCATION + number)))
    }

    /// The allocation that a pointer points into, and how many bytes in.
    fn allocation_at(&mut self, pointer: &Value) -> Option<(&mut Allocation, i64)> {
        let address = super::fold::constant(&pointer.parts.first()?.expr)?;
        let buffer = usize::try_from(buffer_of(address)).ok()?;
        let number = buffer.checked_sub(FIRST_ALLOCATION)?;
        Some((self.rehearsal_mut().allocations.get_mut(number)?, address - pointer_to(buffer)))
    }

    /// The name, with underscores until nothing else has it. `is_same` says which constant may be shared.
    fn free_name(&self, name: &str, is_same: &dyn Fn(&Constant) -> bool) -> String {
        let is_taken = |name: &String| {
            let is_own = |it: &Rehearsal| {
                it.macros.contains(name)
                    || it.allocations.iter().any(|allocation| allocation.name == *name)
                    || it.constants.iter().any(|constant| constant.name == *name && !is_same(constant))
            };
            self.names.find(name).any(|(at, _)| at < self.globals_end) || self.rehearsal.as_ref().is_some_and(is_own)
        };
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        std::iter::once(name.to_owned()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
    }
}
