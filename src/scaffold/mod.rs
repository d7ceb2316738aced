//! Buffers and a launch for a kernel that has none, in either front end.
//!
//! Nothing is read from how the kernel is spelt. Single threads are run (`probe`) to find the shape of a block
//! (`block`), the blocks that have work (`grid`) and the bytes that they reach (`buffers`). Each count is written as a
//! formula in the launch's constants (`size`), so that it follows them. Where the kernel does not say how much work
//! it has, the text says that the launch may not cover it.

mod block;
mod buffers;
mod grid;
mod probe;
mod size;

use crate::collect::Collect;
use crate::ir::{Builtin, Expr, Kernel, Var, each_statement};
pub use probe::SCRATCHPAD_BYTES;
use probe::{Holds, Trial, pointer_of};
use size::Size;
use std::cell::Cell;

/// Steps of the trials that choose a block's shape, which run every thread, and of all the others together.
const FUEL_FOR_BLOCK: u64 = 8_000_000;
const FUEL: u64 = 24_000_000;
/// The guessed sizes grow until the launch would pass one of these: well above a launch's overhead, and quick to run.
const LARGEST_SIZE: i64 = 1 << 22;
/// Up to here, one block may cover a size, so that doubling it adds no work.
const LARGEST_TILE: i64 = 1 << 14;
const MOST_WORK: u64 = 1 << 26;
const MOST_BYTES: i64 = 512 << 20;
const MOST_SHARED_BYTES: i64 = 48 << 10;
/// A compiler that tiles for the chip opts in to all that it has.
const MOST_COMPILED_SHARED_BYTES: i64 = 227 << 10;

pub struct Request<'a> {
    pub kernel: &'a Kernel,
    /// One for each of the kernel's `Var(0)`, `Var(1)` and so on.
    pub parameters: Vec<Parameter>,
    /// Where the kernel or the device fixes them.
    pub block: Option<[u32; 3]>,
    pub blocks: Option<u32>,
    /// The pattern's own integer constants.
    pub known: Vec<(String, i64)>,
    /// They may suggest a block's size, but the top level cannot name them.
    pub template_integers: Vec<(String, i64)>,
    /// Whether a new constant cannot have this name.
    pub is_taken: &'a dyn Fn(&str) -> bool,
}

pub enum Parameter {
    /// It gets a buffer of this name. Without an element, the accesses decide it.
    Pointer {
        name: String,
        element: Option<Element>,
    },
    /// It gets a constant, named in capitals. Without a value, one is guessed.
    Integer {
        name: String,
        value: Option<i64>,
    },
    /// It is passed a constant that the pattern has.
    Declared {
        name: String,
        value: i64,
    },
    Fixed {
        bits: i64,
        text: String,
    },
}

#[derive(Clone)]
pub struct Element {
    pub name: String,
    pub bytes: i64,
    pub scalar: Scalar,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    /// It holds the numbers from 0 up to this.
    Integer { below: i64 },
    /// A struct with integers in it.
    Record,
    /// No formula is written for it.
    Other,
}

pub struct Draft {
    /// Comments, constants and buffers.
    pub lines: Vec<String>,
    /// What goes between `<<<` and `>>>`.
    pub configuration: String,
    /// For each parameter.
    pub arguments: Vec<String>,
    /// No size was found at which the kernel runs without a fault.
    pub faults: bool,
}

impl Draft {
    /// The lines to add to a pattern, given its kernel's name and its arguments as the front end groups them.
    pub fn with_launch(&self, kernel: &str, arguments: &str) -> Vec<String> {
        let launch = format!("{kernel}<<<{}>>>({arguments});", self.configuration);
        [&[String::new()], &self.lines[..], &[String::new(), launch, String::new()]].concat()
    }
}

struct Constant {
    name: String,
    parameter: Option<usize>,
    /// `None` for a size, which grows with the others.
    value: Option<i64>,
    is_declared: bool,
}

/// What is settled so far.
struct Plan<'a> {
    request: &'a Request<'a>,
    fuel: Cell<u64>,
    constants: Vec<Constant>,
    block: [u32; 3],
    grid: [Size; 3],
    /// Loaded indices lie below this.
    range: Size,
    /// For each parameter.
    holds_offsets: Vec<bool>,
    /// For each parameter in which blocks wait for a flag: the value that ends the wait.
    done_flags: Vec<Option<i64>>,
    may_not_cover: bool,
}

pub fn draft(request: &Request) -> Draft {
    let reads = Reads::of(request.kernel);
    let shapes = block::candidates(request, &reads);
    let mut plan = Plan::new(request, shapes[0]);
    let values = plan.values_for_study();
    plan.study_contents(&values);
    let fuel = Cell::new(FUEL_FOR_BLOCK);
    plan.block = block::choose(&shapes, &Trial { grid: [64; 3], fuel: &fuel, ..plan.trial(&values, true) }, &reads);
    plan.study_flags(&values);
    match request.blocks {
        Some(blocks) => (plan.grid[0], plan.may_not_cover) = (Size::constant(blocks.into()), true),
        None => plan.find_grid(&values, &reads),
    }
    let (values, faults) = plan.largest_values();
    // The search may have spent it all, and the buffers need one more survey.
    plan.fuel.set(FUEL);
    if request.blocks.is_none() {
        plan.top_up_grid(&values, &reads);
    }
    Draft { faults, ..plan.write(&values) }
}

/// What an Ascend kernel's first core takes of its scratchpad, as far as these arguments tell.
pub fn tile_bytes(kernel: &Kernel, blocks: u32, arguments: &[Option<i64>]) -> i64 {
    let trial = Trial {
        kernel,
        arguments: arguments.iter().map(|argument| argument.unwrap_or(0)).collect_vec(),
        contents: vec![Holds::Unknown; arguments.len()],
        grid: [blocks, 1, 1],
        block: [1; 3],
        quick: true,
        fuel: &Cell::new(FUEL),
    };
    trial.trace([0; 3], &[[0; 3]]).tile_bytes
}

pub fn has_any(name: &str, parts: &[&str]) -> bool {
    let name = name.to_ascii_lowercase();
    parts.iter().any(|part| name.contains(part))
}

/// The usual value of an integer whose name says that it is not a size.
fn usual_value(name: &str, integers: usize) -> Option<i64> {
    Some(match name {
        _ if has_any(name, &["offset", "start", "seed", "begin", "pad"]) && !has_any(name, &["padded"]) => 0,
        _ if has_any(name, &["level", "dilation", "flag", "mode"]) && !has_any(name, &["model"]) => 1,
        _ if has_any(name, &["radius", "halo", "ksize", "kernel", "filter", "mask_w", "maskw"]) => 3,
        _ if has_any(name, &["factor", "scale"]) => 2,
        _ if has_any(name, &["iter", "steps", "repeat", "topk", "top_k"]) => 4,
        // Beside one size it is the distance between elements, and otherwise between rows.
        _ if integers <= 2 && has_any(name, &["stride", "incx", "incy"]) => 2,
        _ => return None,
    })
}

impl<'a> Plan<'a> {
    fn new(request: &'a Request<'a>, block: [u32; 3]) -> Self {
        let mut plan = Self {
            request,
            fuel: Cell::new(FUEL),
            constants: Vec::new(),
            block,
            grid: [1; 3].map(Size::constant),
            range: Size::constant(1024),
            holds_offsets: vec![false; request.parameters.len()],
            done_flags: vec![None; request.parameters.len()],
            may_not_cover: false,
        };
        let integers = request
            .parameters
            .iter()
            .filter(|it| matches!(it, Parameter::Integer { .. } | Parameter::Declared { .. }))
            .count();
        for (number, parameter) in request.parameters.iter().enumerate() {
            match parameter {
                Parameter::Integer { name, value } => {
                    let constant = plan.add_constant(&name.to_ascii_uppercase(), Some(number));
                    plan.constants[constant].value = value.or(usual_value(name, integers));
                }
                Parameter::Declared { name, value } => {
                    plan.constants.push(Constant {
                        name: name.clone(),
                        parameter: Some(number),
                        value: Some(*value),
                        is_declared: true,
                    });
                }
                _ => {}
            }
        }
        let sizes = || (0..plan.constants.len()).filter(|&at| plan.is_size(at) || plan.constants[at].is_declared);
        let counts_targets =
            |&at: &usize| has_any(&plan.constants[at].name, &["vocab", "class", "bin", "col", "node", "vert"]);
        if let Some(constant) = sizes().find(counts_targets).or(sizes().next()).filter(|_| request.blocks.is_none()) {
            plan.range = Size::share_of(constant, 1);
        }
        plan
    }

    fn add_constant(&mut self, name: &str, parameter: Option<usize>) -> usize {
        let mut name = name.to_owned();
        let names_buffer = |name: &str| {
            self.request.parameters.iter().any(|it| matches!(it, Parameter::Pointer { name: own, .. } if own == name))
        };
        while (self.request.is_taken)(&name)
            || names_buffer(&name)
            || self.constants.iter().any(|other| other.name == name)
        {
            name.push('_');
        }
        self.constants.push(Constant { name, parameter, value: None, is_declared: false });
        self.constants.len() - 1
    }

    fn is_size(&self, constant: usize) -> bool {
        self.constants[constant].value.is_none()
    }

    /// A size that the kernel takes but never reads, which is likely to be what its grid was made from.
    fn is_unused(&self, constant: usize, reads: &Reads) -> bool {
        let Constant { parameter, is_declared, .. } = self.constants[constant];
        (self.is_size(constant) || is_declared) && parameter.is_some_and(|number| !reads.variables[number])
    }

    fn values(&self, size: i64) -> Vec<i64> {
        self.constants.iter().map(|constant| constant.value.unwrap_or(size)).collect_vec()
    }

    /// Sizes above any tile, unless their products would overflow.
    fn values_for_study(&self) -> Vec<i64> {
        let overflows = |size| {
            let trial = self.trial(&self.values(size), true);
            trial.trace([1; 3], &trial.some_threads()).nears_overflow
        };
        self.values([1024, 256, 64].into_iter().find(|&size| !overflows(size)).unwrap_or(16))
    }

    /// Doubles the sizes while that adds work, and keeps the last at which the kernel has no fault.
    fn largest_values(&self) -> (Vec<i64>, bool) {
        let is_tiled = self.request.kernel.optimised && self.request.block.is_some();
        let most_shared_bytes = if is_tiled { MOST_COMPILED_SHARED_BYTES } else { MOST_SHARED_BYTES };
        let (mut best, mut best_faults, mut reached) = (8, true, (0, 0));
        for size in std::iter::successors(Some(8), |size| Some(size * 2)).take_while(|&size| size <= LARGEST_SIZE) {
            let values = self.values(size);
            let survey = self.survey(&values);
            let fits_grid = self.grid[1..].iter().all(|blocks| blocks.at(&values) <= i64::from(u16::MAX));
            let fits = survey.work <= MOST_WORK
                && survey.bytes() <= MOST_BYTES
                && survey.dynamic_shared_bytes <= most_shared_bytes;
            let has_grown = std::mem::replace(&mut reached, (survey.work, survey.bytes())) != reached;
            if survey.unfinished || !fits || !fits_grid || !has_grown && size > LARGEST_TILE {
                break;
            }
            if (best_faults || !survey.faults) && (has_grown || size <= 256) {
                (best, best_faults) = (size, survey.faults);
            }
        }
        (self.values(best), best_faults)
    }

    fn trial(&self, values: &[i64], quick: bool) -> Trial<'_> {
        let argument = |(number, parameter): (usize, &Parameter)| match parameter {
            Parameter::Pointer { .. } => pointer_of(number),
            Parameter::Fixed { bits, .. } => *bits,
            _ => self.constant_of(number).map_or(0, |constant| values[constant]),
        };
        let arguments = self.request.parameters.iter().enumerate().map(argument).collect_vec();
        // A constant for the grid alone is added after the values for study were made.
        let blocks = |size: &Size| if size.powers.len() > values.len() { 1 } else { size.at(values) };
        Trial {
            kernel: self.request.kernel,
            contents: (0..arguments.len()).map(|number| self.holds(number, values)).collect_vec(),
            arguments,
            grid: self.grid.each_ref().map(|size| blocks(size).clamp(1, i32::MAX.into()) as u32),
            block: self.block,
            quick,
            fuel: &self.fuel,
        }
    }

    fn constant_of(&self, parameter: usize) -> Option<usize> {
        self.constants.iter().position(|constant| constant.parameter == Some(parameter))
    }

    fn spell(&self, size: &Size) -> String {
        let names = self.constants.iter().map(|constant| constant.name.as_str()).collect_vec();
        size.spell(&names, &self.request.known)
    }

    fn write(&mut self, values: &[i64]) -> Draft {
        let (buffers, shared_bytes) = self.declare_buffers(values);
        let mut lines = vec!["// The sizes and contents are guesses: put in your own.".to_owned()];
        if self.may_not_cover {
            lines.push("// The kernel does not say how much work it has, so this launch may not cover it.".into());
        }
        let new_constants = self.constants.iter().zip(values).filter(|(constant, _)| !constant.is_declared);
        lines.extend(new_constants.map(|(constant, value)| format!("const int {} = {value};", constant.name)));
        lines.extend(buffers.iter().flatten().map(|buffer| buffer.line.clone()));

        let mut configuration = vec![dimensions(self.grid.each_ref().map(|blocks| self.spell_blocks(blocks, values)))];
        if self.request.blocks.is_none() {
            configuration.push(dimensions(self.block.map(|threads| threads.to_string())));
        }
        configuration.extend((shared_bytes.at(values) > 0).then(|| self.spell(&shared_bytes)));
        let argument = |(number, parameter): (usize, &Parameter)| match (parameter, &buffers[number]) {
            (Parameter::Fixed { text, .. }, _) => text.clone(),
            (_, Some(buffer)) => buffer.argument.clone(),
            _ => self.constant_of(number).map(|constant| self.constants[constant].name.clone()).unwrap_or_default(),
        };
        let arguments = self.request.parameters.iter().enumerate().map(argument).collect_vec();
        Draft { lines, configuration: configuration.join(", "), arguments, faults: false }
    }

    /// A plain number of blocks may be one of the pattern's constants, divided among the threads.
    fn spell_blocks(&self, blocks: &Size, values: &[i64]) -> String {
        let (count, threads) = (blocks.at(values), i64::from(self.block[0]));
        let divided =
            self.request.known.iter().find(|(_, value)| (value.saturating_add(threads - 1)) / threads == count);
        match divided.filter(|_| count > 4 && threads > 1 && blocks.factors(1).next().is_none()) {
            Some((name, _)) => format!("({name} + {}) / {threads}", threads - 1),
            None => self.spell(blocks),
        }
    }
}

fn dimensions(axes: [String; 3]) -> String {
    match axes.iter().rposition(|size| size != "1") {
        Some(last @ 1..) => format!("dim3({})", axes[..=last].join(", ")),
        _ => axes[0].clone(),
    }
}

/// The built-in indices and the variables that a kernel reads.
struct Reads {
    builtins: Vec<(Builtin, u8)>,
    variables: Vec<bool>,
}

impl Reads {
    fn of(kernel: &Kernel) -> Self {
        let mut reads = Self { builtins: Vec::new(), variables: vec![false; kernel.variables as usize] };
        each_statement(&kernel.body, &mut |statement| {
            statement.exprs().into_iter().for_each(|expr| reads.add(expr, false))
        });
        reads
    }

    /// A thread's rank is fused from all three axes, which says nothing of the block's shape.
    fn add(&mut self, expr: &Expr, in_fused: bool) {
        match *expr {
            Expr::Var(Var(var)) => self.variables[var as usize] = true,
            Expr::Builtin(builtin, axis) if (axis == 0 || !in_fused) && !self.builtins.contains(&(builtin, axis)) => {
                self.builtins.push((builtin, axis));
            }
            _ => expr
                .operands()
                .iter()
                .for_each(|operand| self.add(operand, in_fused || matches!(expr, Expr::Fused(..)))),
        }
    }

    fn axis(&self, builtin: Builtin, axis: usize) -> bool {
        self.builtins.contains(&(builtin, axis as u8))
    }
}
