//! The one table of opcodes: what each is called, how many operands it needs, and which qualifiers it takes.

use super::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// Arithmetic on integers or floats, by the instruction's type.
    Arithmetic(Arithmetic),
    /// Integer instructions that rearrange bits.
    Bitwise(Bitwise),
    Move,
    Convert,
    Compare,
    Select,
    SelectBySign,
    /// Writes a register from registers, but its result is not computed.
    Uncomputed,

    ConvertAddress,
    IsSpace,
    MapAddress,
    CreatePolicy,
    Load,
    Store,
    Atomic,
    Reduce,
    Prefetch,
    AsyncStore,

    AsyncCopy,
    BulkCopy,
    TensorCopy,
    Commit,
    Wait,
    ReplaceInMap,
    PublishMap,

    Barrier,
    ClusterBarrier,
    Mbarrier,
    ArriveAfterCopies,
    Fence,
    Sleep,

    Shuffle,
    Vote,
    Match,
    WarpReduce,
    Elect,
    ActiveMask,

    LoadMatrix,
    StoreMatrix,
    LoadFragment,
    StoreFragment,
    Multiply,

    Branch,
    IndexedBranch,
    Call,
    Return,
    Exit,
    Trap,
    /// Changes nothing that the model follows.
    Nothing,
    /// Known, and beyond the model: the text says what the model lacks.
    Unsupported(&'static str),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Mad,
    Div,
    Rem,
    Abs,
    Neg,
    Min,
    Max,
    Sad,
    Dot,
    CopySign,
    Test,
    Reciprocal,
    Sqrt,
    Rsqrt,
    Sin,
    Cos,
    Log2,
    Exp2,
    Tanh,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bitwise {
    And,
    Or,
    Xor,
    Not,
    LogicalNot,
    Table,
    Shl,
    Shr,
    Funnel,
    PopCount,
    LeadingZeros,
    Find,
    Reverse,
    Extract,
    Insert,
    Extend,
    Mask,
    Permute,
}

pub struct Opcode {
    /// Its first words.
    pub name: &'static str,
    pub op: Op,
    /// The fewest that it takes.
    pub operands: usize,
    /// Lists of those that it takes beside types. `*` stands for any.
    qualifiers: &'static [&'static str],
}

const ANY: &[&str] = &["*"];
const ROUNDING: &str = "rn rz rm rp ftz sat approx full relu oob";
const ARITHMETIC: &[&str] = &[ROUNDING, "lo hi wide cc"];
const EXTREME: &[&str] = &["ftz NaN xorsign abs relu"];
const COMPARISON: &[&str] = &["eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan and or xor ftz"];
const SPACE: &str = "global const local shared shared::cta shared::cluster param param::entry param::func";
const ORDER: &str = "weak relaxed acquire release acq_rel volatile mmio cta cluster gpu sys";
const VECTOR: &str = "v2 v4 v8";
const L1_PRIORITY: &str = "L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last L1::no_allocate";
const L2_PRIORITY: &str = "L2::evict_normal L2::evict_first L2::evict_last";
const L2_PREFETCH: &str = "L2::64B L2::128B L2::256B";
const POLICY: &str = "L2::cache_hint";
const REDUCTION: &str = "and or xor add inc dec min max noftz";
const COMPLETION: &str = "mbarrier::complete_tx::bytes bulk_group multicast::cluster cta_group::1 cp_mask L2";
const LOAD: &[&str] = &[SPACE, ORDER, VECTOR, L1_PRIORITY, L2_PRIORITY, L2_PREFETCH, POLICY, "ca cg cs lu cv nc"];
const STORE: &[&str] = &[SPACE, ORDER, VECTOR, L1_PRIORITY, L2_PRIORITY, POLICY, "wb cg cs wt"];
const ATOMIC: &[&str] = &[SPACE, ORDER, VECTOR, POLICY, REDUCTION, "exch cas"];
const BULK: &[&str] = &[SPACE, COMPLETION, POLICY, REDUCTION];
const TENSOR: &[&str] = &[SPACE, COMPLETION, POLICY, REDUCTION, "tensor 1d 2d 3d 4d 5d tile"];
const BARRIER: &[&str] = &["cta sync arrive red popc and or aligned"];
const MBARRIER: &[&str] =
    &[SPACE, ORDER, "init inval arrive arrive_drop expect_tx complete_tx noComplete test_wait try_wait parity"];
const MATRICES: &[&str] = &[SPACE, "sync aligned m8n8 x1 x2 x4 trans"];

const fn row(name: &'static str, op: Op, operands: usize, qualifiers: &'static [&'static str]) -> Opcode {
    Opcode { name, op, operands, qualifiers }
}

/// Of two names that both fit an instruction, the longer stands first.
static TABLE: &[Opcode] = {
    use {Arithmetic::*, Bitwise::*};
    &[
        row("mov", Op::Move, 2, &[VECTOR]),
        row("add", Op::Arithmetic(Add), 3, ARITHMETIC),
        row("addc", Op::Arithmetic(Add), 3, ARITHMETIC),
        row("sub", Op::Arithmetic(Sub), 3, ARITHMETIC),
        row("subc", Op::Arithmetic(Sub), 3, ARITHMETIC),
        row("mul", Op::Arithmetic(Mul), 3, ARITHMETIC),
        row("mul24", Op::Arithmetic(Mul), 3, ARITHMETIC),
        row("mad", Op::Arithmetic(Mad), 4, ARITHMETIC),
        row("madc", Op::Arithmetic(Mad), 4, ARITHMETIC),
        row("mad24", Op::Arithmetic(Mad), 4, ARITHMETIC),
        row("fma", Op::Arithmetic(Mad), 4, &[ROUNDING]),
        row("div", Op::Arithmetic(Div), 3, &[ROUNDING]),
        row("rem", Op::Arithmetic(Rem), 3, &[]),
        row("abs", Op::Arithmetic(Abs), 2, &["ftz"]),
        row("neg", Op::Arithmetic(Neg), 2, &["ftz"]),
        row("min", Op::Arithmetic(Min), 3, EXTREME),
        row("max", Op::Arithmetic(Max), 3, EXTREME),
        row("sad", Op::Arithmetic(Sad), 4, &[]),
        row("dp4a", Op::Arithmetic(Dot), 4, &[]),
        row("dp2a", Op::Arithmetic(Dot), 4, &["lo hi"]),
        row("copysign", Op::Arithmetic(CopySign), 3, &[]),
        row("testp", Op::Arithmetic(Test), 2, &["finite infinite number notanumber normal subnormal"]),
        row("rcp", Op::Arithmetic(Reciprocal), 2, &[ROUNDING]),
        row("sqrt", Op::Arithmetic(Sqrt), 2, &[ROUNDING]),
        row("rsqrt", Op::Arithmetic(Rsqrt), 2, &[ROUNDING]),
        row("sin", Op::Arithmetic(Sin), 2, &[ROUNDING]),
        row("cos", Op::Arithmetic(Cos), 2, &[ROUNDING]),
        row("lg2", Op::Arithmetic(Log2), 2, &[ROUNDING]),
        row("ex2", Op::Arithmetic(Exp2), 2, &[ROUNDING]),
        row("tanh", Op::Arithmetic(Tanh), 2, &[ROUNDING]),
        row("and", Op::Bitwise(And), 3, &[]),
        row("or", Op::Bitwise(Or), 3, &[]),
        row("xor", Op::Bitwise(Xor), 3, &[]),
        row("not", Op::Bitwise(Not), 2, &[]),
        row("cnot", Op::Bitwise(LogicalNot), 2, &[]),
        row("lop3", Op::Bitwise(Table), 5, &["and or"]),
        row("shl", Op::Bitwise(Shl), 3, &[]),
        row("shr", Op::Bitwise(Shr), 3, &[]),
        row("shf", Op::Bitwise(Funnel), 4, &["l r clamp wrap"]),
        row("popc", Op::Bitwise(PopCount), 2, &[]),
        row("clz", Op::Bitwise(LeadingZeros), 2, &[]),
        row("bfind", Op::Bitwise(Find), 2, &["shiftamt"]),
        row("brev", Op::Bitwise(Reverse), 2, &[]),
        row("bfe", Op::Bitwise(Extract), 4, &[]),
        row("bfi", Op::Bitwise(Insert), 5, &[]),
        row("szext", Op::Bitwise(Extend), 3, &["clamp wrap"]),
        row("bmsk", Op::Bitwise(Mask), 3, &["clamp wrap"]),
        row("prmt", Op::Bitwise(Permute), 4, &["f4e b4e rc8 ecl ecr rc16"]),
        row("setp", Op::Compare, 3, COMPARISON),
        row("set", Op::Compare, 3, COMPARISON),
        row("selp", Op::Select, 4, &[]),
        row("slct", Op::SelectBySign, 4, &["ftz"]),
        row("cvt.pack", Op::Uncomputed, 3, ANY),
        row("cvt", Op::Convert, 2, &[ROUNDING, "rna rs rni rzi rmi rpi satfinite"]),
        row("cvta", Op::ConvertAddress, 2, &[SPACE, "to"]),
        row("isspacep", Op::IsSpace, 2, &[SPACE]),
        row("mapa", Op::MapAddress, 3, &[SPACE]),
        row("createpolicy", Op::CreatePolicy, 1, &[L2_PRIORITY, "fractional range cvt global L2 L2::evict_unchanged"]),
        row("ld", Op::Load, 2, LOAD),
        row("ldu", Op::Load, 2, &[SPACE, VECTOR]),
        row("st.async", Op::AsyncStore, 3, &[SPACE, ORDER, VECTOR, COMPLETION]),
        row("st", Op::Store, 2, STORE),
        row("atom", Op::Atomic, 3, ATOMIC),
        row("red.async", Op::AsyncStore, 3, &[SPACE, ORDER, REDUCTION, COMPLETION]),
        row("red", Op::Reduce, 2, ATOMIC),
        row("prefetch.tensormap", Op::Nothing, 1, ANY),
        row("prefetch", Op::Prefetch, 1, &[SPACE, L2_PRIORITY, "L1 L2 tensormap"]),
        row("prefetchu", Op::Prefetch, 1, &["L1"]),
        row("cp.async.commit_group", Op::Commit, 0, &[]),
        row("cp.async.wait_group", Op::Wait, 1, &[]),
        row("cp.async.wait_all", Op::Wait, 0, &[]),
        row("cp.async.mbarrier.arrive", Op::ArriveAfterCopies, 1, &[SPACE, "noinc"]),
        row("cp.async.bulk.commit_group", Op::Commit, 0, &[]),
        row("cp.async.bulk.wait_group", Op::Wait, 1, &["read"]),
        row("cp.async.bulk.prefetch.tensor", Op::TensorCopy, 1, TENSOR),
        row("cp.async.bulk.prefetch", Op::BulkCopy, 2, BULK),
        row("cp.async.bulk.tensor", Op::TensorCopy, 2, TENSOR),
        row("cp.async.bulk", Op::BulkCopy, 3, BULK),
        row("cp.reduce.async.bulk.tensor", Op::TensorCopy, 2, TENSOR),
        row("cp.reduce.async.bulk", Op::BulkCopy, 3, BULK),
        row("cp.async", Op::AsyncCopy, 3, &[SPACE, L2_PREFETCH, POLICY, "ca cg"]),
        row("tensormap.replace", Op::ReplaceInMap, 2, ANY),
        row("tensormap.cp_fenceproxy", Op::PublishMap, 3, ANY),
        row("bar.warp.sync", Op::Fence, 1, &[]),
        row("bar", Op::Barrier, 1, BARRIER),
        row("barrier.cluster", Op::ClusterBarrier, 0, &[ORDER, "arrive wait aligned"]),
        row("barrier", Op::Barrier, 1, BARRIER),
        row("mbarrier.pending_count", Op::Uncomputed, 2, &[]),
        row("mbarrier", Op::Mbarrier, 1, MBARRIER),
        row("membar", Op::Fence, 0, ANY),
        row("fence", Op::Fence, 0, ANY),
        row("nanosleep", Op::Sleep, 1, &[]),
        row("shfl", Op::Shuffle, 4, &["sync up down bfly idx"]),
        row("vote", Op::Vote, 2, &["sync all any uni ballot"]),
        row("match", Op::Match, 3, &["sync any all"]),
        row("redux", Op::WarpReduce, 3, &["sync add min max and or xor abs NaN"]),
        row("elect", Op::Elect, 2, &["sync"]),
        row("activemask", Op::ActiveMask, 1, &[]),
        row("ldmatrix", Op::LoadMatrix, 2, MATRICES),
        row("stmatrix", Op::StoreMatrix, 2, MATRICES),
        row("movmatrix", Op::Uncomputed, 2, ANY),
        row("mma", Op::Multiply, 4, ANY),
        row("wmma.load", Op::LoadFragment, 2, ANY),
        row("wmma.store", Op::StoreFragment, 2, ANY),
        row("wmma.mma", Op::Multiply, 4, ANY),
        row("wgmma.mma_async", Op::Multiply, 4, ANY),
        row("wgmma.commit_group", Op::Commit, 0, ANY),
        row("wgmma.wait_group", Op::Wait, 1, ANY),
        row("wgmma.fence", Op::Nothing, 0, ANY),
        row("bra", Op::Branch, 1, &["uni"]),
        row("brx.idx", Op::IndexedBranch, 2, &["uni"]),
        row("call", Op::Call, 1, &["uni"]),
        row("ret", Op::Return, 0, &["uni"]),
        row("exit", Op::Exit, 0, &[]),
        row("trap", Op::Trap, 0, &[]),
        row("brkpt", Op::Trap, 0, &[]),
        row("pmevent", Op::Nothing, 0, ANY),
        row("griddepcontrol", Op::Nothing, 0, ANY),
        row("setmaxnreg", Op::Nothing, 0, ANY),
        row("fns", Op::Uncomputed, 4, ANY),
        row("getctarank", Op::Uncomputed, 2, ANY),
        row("istypep", Op::Uncomputed, 2, ANY),
        row("tex", Op::Unsupported("has no textures"), 0, ANY),
        row("tld4", Op::Unsupported("has no textures"), 0, ANY),
        row("txq", Op::Unsupported("has no textures"), 0, ANY),
        row("suld", Op::Unsupported("has no surfaces"), 0, ANY),
        row("sust", Op::Unsupported("has no surfaces"), 0, ANY),
        row("sured", Op::Unsupported("has no surfaces"), 0, ANY),
        row("suq", Op::Unsupported("has no surfaces"), 0, ANY),
        row("tcgen05", Op::Unsupported("has no tensor memory"), 0, ANY),
        row("clusterlaunchcontrol", Op::Unsupported("cannot cancel a launch's blocks"), 0, ANY),
        row("multimem", Op::Unsupported("has one GPU"), 0, ANY),
        row("discard", Op::Unsupported("cannot discard lines from L2"), 0, ANY),
        row("applypriority", Op::Unsupported("cannot change the priority of lines in L2"), 0, ANY),
        row("alloca", Op::Unsupported("has no stack"), 0, ANY),
        row("stacksave", Op::Unsupported("has no stack"), 0, ANY),
        row("stackrestore", Op::Unsupported("has no stack"), 0, ANY),
    ]
};

/// The video instructions, each also with a 2 or a 4 after it.
const VIDEO: &str = "vadd vsub vabsdiff vmin vmax vshl vshr vmad vset vavrg";
static VIDEO_ROW: Opcode = row("", Op::Uncomputed, 3, ANY);
static UNKNOWN: Opcode = row("", Op::Unknown, 0, ANY);

impl Opcode {
    /// The row for an opcode with its qualifiers. With one that the row does not take, the instruction is unknown.
    pub fn of(word: &str) -> &'static Self {
        let first = word.split(['.']).next().unwrap_or_default();
        match TABLE.iter().find_map(|row| Some((row, row.qualifiers_in(word)?))) {
            Some((row, rest)) if rest.split(['.']).skip(1).all(|qualifier| row.takes(qualifier)) => row,
            None if among(VIDEO, first.trim_end_matches(['2', '4'])) => &VIDEO_ROW,
            _ => &UNKNOWN,
        }
    }

    /// What follows this row's name in `word`, if it starts so.
    fn qualifiers_in<'a>(&self, word: &'a str) -> Option<&'a str> {
        word.strip_prefix(self.name).filter(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    fn takes(&self, qualifier: &str) -> bool {
        Type::named(qualifier).is_some() || self.qualifiers.iter().any(|list| *list == "*" || among(list, qualifier))
    }
}

impl Op {
    /// Whether a first operand that is not an address is written.
    pub fn has_destination(self) -> bool {
        use Op::*;
        !matches!(self, Wait | Barrier | Sleep | Branch | IndexedBranch | Call | Nothing)
    }
}

/// Whether `word` is in a list of words with spaces between them.
pub fn among(list: &str, word: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|item| item == word.as_bytes())
}
