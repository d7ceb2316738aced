//! What the one-click fix must make up for an Ascend operator: its device, and the tiling data that its host side would give.

use super::Lowerer;
use super::scaffold::Argument;
use super::value::{Operand, Place, Region, Scalar, Value};
use crate::collect::Collect;
use crate::ir::{Dialect, Expr, Var};
use crate::lang::lexer::{Name, among};
use crate::lang::target::{self, ASCEND_950};
use crate::lang::types::{Leaf, Type};
use crate::lang::{Fallible, Reader, ast, prelude};
use crate::scaffold::{self, Parameter, has_any};

/// A guessed plan: each core takes so many tiles of so many elements.
pub const CORES: i64 = 8;
const TILES: i64 = 8;
const TILE_LENGTH: i64 = 1024;

const GUESSED_STRUCT: &str = "GuessedTiling";

#[derive(Default)]
pub struct AscendDraft {
    /// While it is set, a kernel's tiling data is left open, to be guessed like its parameters.
    pub is_drafting: bool,
    /// That data's type, and the first of the variables that stand for it.
    tiling: Option<(Type, Var)>,
    /// The lines that declare a tiling struct, if the pattern has none.
    declarations: Vec<String>,
    /// The most that any launch so far takes of the scratchpad.
    tile_bytes: i64,
}

/// The tiling data among a draft's parameters.
pub struct Tiling {
    ty: Type,
    fields: Argument,
    first: usize,
}

/// The usual value of a length or a count. Without one, it is a size that grows.
pub fn usual_integer(name: &str) -> Option<i64> {
    let name = name.replace('_', "").to_ascii_lowercase();
    let counts = |things: &[&str]| {
        let is_counted = |thing: &&str| {
            ["{}num", "{}count", "{}cnt", "num{}"].iter().any(|way| has_any(&name, &[&way.replace("{}", thing)]))
        };
        things.iter().any(is_counted)
    };
    Some(match () {
        _ if counts(&["buf", "buffer", "dim", "shape"]) || among("dim dims ndim ndims rank", &name) => 2,
        _ if counts(&["tile"]) || has_any(&name, &["loops", "loopnum", "loopcount", "loopcnt", "times"]) => TILES,
        _ if counts(&["core", "block", "former"]) || has_any(&name, &["blockdim"]) => CORES,
        _ if has_any(&name, &["tile", "tail", "loop", "ubfactor", "row", "col", "dim"]) => TILE_LENGTH,
        _ if has_any(&name, &["core", "block", "former"]) => TILES * TILE_LENGTH,
        _ if has_any(&name, &["num", "count"]) && !has_any(&name, &["total"]) => 128,
        _ => return None,
    })
}

impl Lowerer {
    /// The chip that the text is written for, or the one whose scratchpad holds its tiles.
    pub(super) fn ascend_device(&self) -> &'static str {
        let is_large = self.host.ascend.tile_bytes > scaffold::SCRATCHPAD_BYTES;
        if is_large { ASCEND_950 } else { target::ascend_device(&self.program.sources) }
    }

    pub(super) fn note_tiles(&mut self, kernel: usize, blocks: u32, arguments: &[Option<i64>]) {
        let kernel = &self.program.kernels[kernel];
        let bytes = if kernel.dialect == Dialect::Ascend { scaffold::tile_bytes(kernel, blocks, arguments) } else { 0 };
        self.host.ascend.tile_bytes = self.host.ascend.tile_bytes.max(bytes);
    }

    fn is_drafting_operator(&self) -> bool {
        self.host.ascend.is_drafting && self.body.dialect == Some(Dialect::Ascend) && !self.unevaluated && !self.folding
    }

    /// The variables that stand for the fields, if this is the first type that the kernel takes for its tiling data.
    fn open_fields(&mut self, ty: &Type) -> Fallible<Vec<(Leaf, Expr)>> {
        let fields = self.leaves(ty)?;
        if !std::mem::replace(&mut self.body.has_open_tiling, true) {
            let variables = fields.iter().map(|_| self.variable(true)).collect_vec();
            self.host.ascend.tiling = variables.first().map(|&first| (ty.clone(), first));
        }
        Ok(match &self.host.ascend.tiling {
            Some((own, Var(first))) if own == ty => {
                fields.into_iter().zip((*first..).map(Var).map(Expr::Var)).collect_vec()
            }
            _ => Vec::new(),
        })
    }

    /// A draft takes a struct that is loaded from global memory for the tiling data, and leaves its fields open.
    pub(super) fn open_loaded_tiling(&mut self, place: &Place, leaves: &[Leaf], loaded: &mut [Scalar]) -> Fallible<()> {
        let is_open = self.is_drafting_operator() && matches!(place.region, Region::Global { .. });
        let Some(member) = self.member_at(place, 0).filter(|_| is_open) else { return Ok(()) };
        let fields = self.open_fields(&Type::Struct(member.record as usize))?;
        for (leaf, part) in leaves.iter().zip(loaded) {
            if let Some(field) = fields.iter().find(|field| field.0.offset == u64::from(member.offset) + leaf.offset) {
                part.expr = field.1.clone();
            }
        }
        Ok(())
    }

    /// The struct that a draft takes a call such as `CopyTiling(&plan, address)` to fill, word by word.
    pub(super) fn tiling_copied_by(&self, function: &ast::Function, arguments: &[Operand]) -> Option<Value> {
        let [Operand::Value(to), Operand::Value(from)] = arguments else { return None };
        let is_copy = self.is_drafting_operator() && from.ty.is_pointer() && has_any(&function.name.text, &["tiling"]);
        let is_local =
            matches!(to.ty.inner(), Some(Type::Struct(_))) && matches!(to.parts[0].region(), Region::Object(_));
        (is_copy && is_local).then(|| to.clone())
    }

    pub(super) fn open_copied_tiling(&mut self, pointer: Value) -> Fallible<()> {
        let place = self.dereference(pointer)?;
        let parts = self.open_fields(&place.ty)?.into_iter().map(|field| field.1.into()).collect_vec();
        if parts.is_empty() {
            return Ok(());
        }
        self.store(place.clone(), Value { ty: place.ty, parts }, &[], false)
    }

    /// An operator's build declares its tiling struct. Without that, one is made of the fields that the kernel names.
    pub(super) fn declare_missing_tiling(&mut self, kernel: &ast::Function) -> Fallible<()> {
        let words = &kernel.words.0;
        let variable = words.windows(3).find(|three| &*three[0] == "__RegisteredTiling" && &*three[2] == "=");
        let is_registered =
            kernel.mentions(&["__RegisteredTiling", ";"]) || self.visible("__RegisteredTiling").next().is_some();
        let Some(variable) = variable.filter(|_| !is_registered).map(|three| &three[1]) else { return Ok(()) };
        let mut fields: Vec<Name> = Vec::new();
        for three in words.windows(3).filter(|three| three[0] == *variable && &*three[1] == ".") {
            fields.extend(Some(three[2].clone()).filter(|field| !fields.contains(field)));
        }
        if fields.is_empty() {
            return Ok(());
        }
        let structure = format!("struct {GUESSED_STRUCT} {{ unsigned {}; }};", fields.join(", "));
        let text = format!("{structure} typedef {GUESSED_STRUCT} __RegisteredTiling;");
        let parsed = Reader::default().read(&prelude::unplaced_tokens(&text));
        self.host.ascend.declarations = vec![structure, format!("REGISTER_TILING_DEFAULT({GUESSED_STRUCT});")];
        parsed.items.iter().try_for_each(|item| self.item(item))
    }

    /// Adds the fields of the tiling data that was left open. An operator's last parameter points to them.
    pub(super) fn guess_tiling(&mut self, parameters: &mut Vec<Parameter>) -> Fallible<Option<Tiling>> {
        let (Some((ty, Var(first))), Some(last @ Parameter::Pointer { .. })) =
            (self.host.ascend.tiling.take(), parameters.last_mut())
        else {
            return Ok(None);
        };
        if let Parameter::Pointer { name, .. } = last {
            *last = Parameter::Fixed { bits: 0, text: name.clone() };
        }
        let first = first as usize;
        parameters.resize_with(first, || Parameter::Fixed { bits: 0, text: String::new() });
        let fields = self.guess_argument("", &ty, true, parameters)?;
        Ok(Some(Tiling { ty, fields, first }))
    }

    /// The lines that declare the tiling data in a buffer of this name. `texts` has one for each parameter.
    pub(super) fn tiling_lines(&self, tiling: Tiling, buffer: &str, texts: &[String]) -> Vec<String> {
        let fields = Argument::spell_all(&[tiling.fields], &mut texts[tiling.first..].iter().cloned().collect());
        let line = format!("buffer {} {buffer}[1] = {{{fields}}};", self.layouts.name(&tiling.ty));
        [&self.host.ascend.declarations[..], &[line]].concat()
    }
}

/// Where a core's share is given, the whole must be that of all the cores.
pub fn settle_totals(parameters: &mut [Parameter]) {
    let is_share =
        |it: &Parameter| matches!(it, Parameter::Integer { value, .. } if *value == Some(TILES * TILE_LENGTH));
    let total = parameters.iter().any(is_share).then_some(CORES * TILES * TILE_LENGTH);
    for parameter in parameters {
        if let Parameter::Integer { name, value: value @ None } = parameter
            && has_any(name, &["total"])
        {
            *value = total;
        }
    }
}

/// Makes the guessed lengths smaller, for a kernel that they do not fit. `false` if there are none left to shrink.
pub fn shrink(parameters: &mut [Parameter]) -> bool {
    let mut has_shrunk = false;
    for parameter in parameters {
        if let Parameter::Integer { value: Some(length @ 128..), .. } = parameter {
            (*length, has_shrunk) = (*length / 4, true);
        }
    }
    has_shrunk
}
