//! PTX as the parser gives it.

use super::opcode::Op;
use super::types::Type;
use super::{Fallible, fail};
use crate::collect::Collect;
use crate::diagnostic::Span;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::rc::Rc;

pub(super) const ONLY_WHOLE: &str = "a function, a vector or a `.b128` register takes no index, offset or `!`";

/// A module's declarations. A function's body is parsed only when a launch reaches it.
#[derive(Debug)]
pub struct Module {
    pub(super) text: Rc<str>,
    /// Where the text stands in its file.
    pub span: Span,
    pub functions: Vec<Function>,
    /// The number of each name's definition, or else of its declaration.
    pub(super) numbers: FxHashMap<String, usize>,
    pub(super) variables: FxHashMap<String, Declaration>,
    /// The source files that `.loc` lines refer to, by number.
    pub(super) files: FxHashMap<u32, String>,
}

#[derive(Debug, Default)]
pub struct Function {
    pub name: String,
    /// Of the name.
    pub span: Span,
    pub is_entry: bool,
    pub(super) results: Vec<Declaration>,
    pub parameters: Vec<Declaration>,
    /// `.reqntid`
    pub required_threads: Option<[u32; 3]>,
    /// `.maxntid`
    pub most_threads: Option<[u32; 3]>,
    /// `.minnctapersm`
    pub fewest_blocks: Option<u32>,
    /// `.reqnctapercluster`
    pub cluster: Option<[u32; 3]>,
    /// The text between its braces. `None` for a function that is only declared.
    pub(super) body: Option<Range<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateSpace {
    Register,
    Parameter,
    Global,
    Constant,
    Shared,
    Local,
}

/// A register, a parameter or a variable.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    pub span: Span,
    pub space: StateSpace,
    pub ty: Type,
    /// Scalars in all. `None` for an array whose length is left out.
    pub length: Option<u64>,
    pub is_array: bool,
    /// Of one element, which may be a vector.
    pub(super) stride: u64,
    pub align: u64,
    /// Marked `.ptr`.
    pub is_pointer: bool,
    /// `%r<8>` declares `%r0` to `%r7`.
    pub(super) numbered: Option<u64>,
    pub(super) initial: Vec<Operand<String>>,
}

#[derive(Debug)]
pub enum Statement<'a> {
    Declare(Declaration),
    Label(&'a str, Span),
    /// A name for the labels that a `brx.idx` chooses from.
    Targets(&'a str, Vec<Operand<&'a str>>),
    /// `.pragma "nounroll"`, at the head of a loop.
    NoUnroll,
    Open,
    Close,
    /// `.loc`: the instructions that follow come from this place, and the others are the calls that inlined it.
    Origin(Vec<SourceLine<'a>>),
    Instruction(Instruction<'a, &'a str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine<'a> {
    /// Empty if the module does not name it.
    pub file: &'a str,
    pub line: u32,
}

/// `N` is a name: its text at first, and later what it refers to.
#[derive(Clone, Debug)]
pub struct Instruction<'a, N> {
    pub op: Op,
    /// The opcode with all its qualifiers.
    pub word: &'a str,
    /// The qualifiers that are types, in order.
    pub types: Vec<Type>,
    pub guard: Option<Operand<N>>,
    pub operands: Vec<Operand<N>>,
    /// From the opcode to the last operand.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand<N> {
    /// With a constant added to it: `table+8`.
    Name(N, i64),
    /// `table[2]`, until the array's type is known.
    Element(N, i64),
    /// `!p`
    Not(N),
    Integer(i64),
    /// `0f3F800000`
    Single(u32),
    /// `0d3FF0000000000000` or `1.0`
    Double(u64),
    /// `_`
    Sink,
    /// `{a, b}` or `(a, b)`
    List(Vec<Self>),
    /// `a|b`
    Pair(Vec<Self>),
    /// `[a+4]`, or `[map, {x, y}]`
    Address(Vec<Self>),
}

impl StateSpace {
    /// From a qualifier or a directive, without its point.
    pub fn named(word: &str) -> Option<Self> {
        Some(match word {
            "reg" => Self::Register,
            "param" | "param::entry" | "param::func" => Self::Parameter,
            "global" => Self::Global,
            "const" => Self::Constant,
            "shared" | "shared::cta" | "shared::cluster" => Self::Shared,
            "local" => Self::Local,
            _ => return None,
        })
    }
}

impl Module {
    pub(super) fn function(&self, name: &str) -> Option<&Function> {
        self.numbers.get(name).map(|&number| &self.functions[number])
    }

    pub(super) fn variable(&self, name: &str) -> Option<&Declaration> {
        self.variables.get(name)
    }

    pub(super) fn file(&self, number: u32) -> &str {
        self.files.get(&number).map_or("", |name| name)
    }
}

impl Function {
    /// Any number will do that is its own.
    pub(super) fn address(&self) -> i64 {
        self.span.start.into()
    }

    pub fn text_bytes(&self) -> usize {
        self.body.as_ref().map_or(0, Range::len)
    }

    pub fn is_launchable(&self) -> bool {
        self.is_entry && self.body.is_some()
    }
}

impl Declaration {
    /// An array of 32-bit words in global memory.
    pub(super) fn zeroed_words(name: &str, span: Span, length: u64) -> Self {
        let (space, ty, length) = (StateSpace::Global, Type::U32, Some(length));
        Self {
            name: name.into(),
            span,
            space,
            ty,
            length,
            is_array: true,
            stride: 4,
            align: 4,
            is_pointer: false,
            numbered: None,
            initial: Vec::new(),
        }
    }

    /// 0 for an array whose length is left out.
    pub fn bytes(&self) -> u64 {
        self.length.unwrap_or(0).saturating_mul(self.ty.bytes().into())
    }

    /// How many 8-byte words hold it as a parameter.
    pub fn words(&self) -> usize {
        self.bytes().div_ceil(8).max(1) as usize
    }
}

impl<'a, N> Instruction<'a, N> {
    pub fn opcode(&self) -> &'a str {
        self.word.split(['.']).next().unwrap_or_default()
    }

    /// What one lane loads or stores.
    pub fn access_bytes(&self) -> usize {
        usize::from(self.ty().bytes()) * self.choice(&[("v2", 2), ("v4", 4), ("v8", 8)]).unwrap_or(1)
    }

    /// All that follows the opcode's first word, types included.
    pub fn qualifiers(&self) -> impl Iterator<Item = &'a str> + use<'a, N> {
        self.word.split(['.']).skip(1)
    }

    pub fn has(&self, qualifier: &str) -> bool {
        self.qualifiers().any(|word| word == qualifier)
    }

    /// The first qualifier that is in a table, as the table's value.
    pub fn choice<T: Copy>(&self, table: &[(&str, T)]) -> Option<T> {
        self.qualifiers().find_map(|word| table.iter().find(|row| row.0 == word)).map(|row| row.1)
    }

    /// A copy names its destination's first.
    pub fn spaces(&self) -> impl Iterator<Item = StateSpace> + use<'a, N> {
        self.qualifiers().filter_map(StateSpace::named)
    }

    /// The last type, which is that of the sources.
    pub fn ty(&self) -> Type {
        self.types.last().copied().unwrap_or(Type::B32)
    }

    /// The operand at this place, or `_`.
    pub fn operand(&self, index: usize) -> &Operand<N> {
        self.operands.get(index).unwrap_or(&Operand::Sink)
    }

    /// The first operand, if the instruction writes it.
    pub fn destination(&self) -> Option<&Operand<N>> {
        let writes = match self.op {
            Op::Barrier => self.has("red"),
            op => op.has_destination(),
        };
        self.operands.first().filter(|first| writes && !matches!(first, Operand::Address(_)))
    }

    pub fn sources(&self) -> &[Operand<N>] {
        &self.operands[usize::from(self.destination().is_some())..]
    }
}

impl<N> Operand<N> {
    /// What a list, a pair or an address holds. Any other operand is its own only part.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::List(parts) | Self::Pair(parts) | Self::Address(parts) => parts,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn names(&self) -> Vec<&N> {
        match self {
            Self::Name(name, _) | Self::Not(name) => vec![name],
            Self::List(parts) | Self::Pair(parts) | Self::Address(parts) => {
                parts.iter().flat_map(Self::names).collect_vec()
            }
            _ => Vec::new(),
        }
    }

    /// The same operand with each name replaced by an operand. Only another name can keep its index, offset or `!`.
    pub(super) fn rename<M>(
        &self,
        span: Span,
        new: &mut dyn FnMut(&N) -> Fallible<Operand<M>>,
    ) -> Fallible<Operand<M>> {
        let mut all = |parts: &[Self]| parts.iter().map(|part| part.rename(span, new)).try_collect_vec();
        Ok(match self {
            Self::List(parts) => Operand::List(all(parts)?),
            Self::Pair(parts) => Operand::Pair(all(parts)?),
            Self::Address(parts) => Operand::Address(all(parts)?),
            Self::Name(name, _) | Self::Element(name, _) | Self::Not(name) => match (self, new(name)?) {
                (Self::Element(_, index), Operand::Name(name, _)) => Operand::Element(name, *index),
                (Self::Name(_, offset), Operand::Name(name, _)) => Operand::Name(name, *offset),
                (_, Operand::Name(name, _)) => Operand::Not(name),
                (Self::Name(_, 0), other) => other,
                _ => return fail(span, ONLY_WHOLE),
            },
            Self::Integer(value) => Operand::Integer(*value),
            Self::Single(bits) => Operand::Single(*bits),
            Self::Double(bits) => Operand::Double(*bits),
            Self::Sink => Operand::Sink,
        })
    }
}
