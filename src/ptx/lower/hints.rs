//! The hints that an access's qualifiers and its cache policy stand for.

use super::Lowering;
use super::sync::reaches_other_sms;
use super::word::Word;
use crate::collect::Collect;
use crate::diagnostic::Severity;
use crate::hint::{Hint, HintKind};
use crate::ir::{Expr, Int};
use crate::ptx::Fallible;
use crate::ptx::code::{Instruction, Operand};
use crate::ptx::opcode::{Op, among};
use crate::ptx::syntax::StateSpace;
use crate::ptx::types::Type;

/// A policy's top byte names its priority, as in the constants of CUTLASS and libcu++. The digit below that is its
/// fraction, in sixteenths less one. The lower half is free, so `createpolicy` keeps the exact fraction there.
const PRIORITY_SHIFT: i64 = 56;
const WHOLE: i64 = 0xf << 52;
const EVICT_NORMAL: i64 = 0x10;
const EVICT_FIRST: i64 = 0x12;
const EVICT_LAST: i64 = 0x14;
const PRIORITIES: [(i64, HintKind); 2] = [(EVICT_FIRST, HintKind::L2EvictFirst), (EVICT_LAST, HintKind::L2EvictLast)];

impl Lowering<'_> {
    pub(super) fn create_policy(&mut self, instruction: &Instruction) -> Fallible<()> {
        if instruction.has("cvt") {
            let [property] = self.sources(instruction, Type::B64)?;
            return self.write(instruction.operand(0), property.0, Int::I64);
        }
        let mut priorities = instruction.qualifiers().filter(|word| word.starts_with("L2::"));
        let priority = match priorities.next() {
            Some("L2::evict_first") => EVICT_FIRST,
            Some("L2::evict_last") => EVICT_LAST,
            _ => EVICT_NORMAL,
        };
        let fraction = match instruction.operands.get(1) {
            Some(fraction) if instruction.has("fractional") => self.read(fraction, Type::F32)?,
            _ => Expr::Const(0),
        };
        let is_partial = !matches!(fraction, Expr::Const(bits) if exact_fraction(bits).is_none());
        if instruction.has("range") {
            self.remark(Severity::Warning, "a policy's range is not modelled: its first priority goes to every access");
        } else if !matches!(fraction, Expr::Const(_)) {
            self.remark(Severity::Warning, "a policy's fraction that is not a constant is taken to be 1");
        } else if is_partial && priorities.next() == Some("L2::evict_first") {
            self.remark(Severity::Warning, "a policy's second priority is not modelled: those accesses have none");
        }
        let fraction = if let Expr::Const(bits) = fraction { bits } else { 0 };
        self.write(instruction.operand(0), Expr::Const(priority << PRIORITY_SHIFT | WHOLE | fraction), Int::I64)
    }

    /// The hints of an access. Where its policy is known only at run time, each that it could be has its condition.
    pub(super) fn hints(&mut self, instruction: &Instruction) -> Fallible<Vec<(Expr, Vec<Hint>)>> {
        let is_plain =
            |word| StateSpace::named(word).is_some() || Type::named(word).is_some() || among("v2 v4 v8", word);
        if instruction.qualifiers().all(is_plain) {
            return Ok(vec![(Expr::Const(1), Vec::new())]);
        }
        if let Some(reason) = illegal(instruction) {
            return self.fail(format!("`{}` is not valid PTX: {reason}", instruction.word));
        }
        let is_store = instruction.op == Op::Store;
        let mut hints = Vec::new();
        for word in instruction.qualifiers().filter(|word| !is_plain(word)) {
            match Hint::from_ptx(word, is_store) {
                Some(hint) => hints.push(hint),
                None if is_store && among("L1::evict_first L1::evict_last L1::no_allocate", word) => {
                    self.remark(Severity::Note, "a store takes no line in L1, so its L1 priority changes nothing");
                }
                None => {}
            }
        }
        if matches!(instruction.op, Op::Load | Op::Store) && reaches_other_sms(instruction) {
            hints.push(HintKind::Volatile.into());
        }
        let with = |hint: Option<Hint>| hints.iter().copied().chain(hint).collect_vec();
        let policy = match instruction.operands.last() {
            Some(policy) if instruction.has("L2::cache_hint") => self.word(policy, Type::B64)?,
            _ => Word::from(0),
        };
        let argument = if let Expr::Const(word) = policy.0 { fraction(word) } else { None };
        let case = |(priority, kind): (i64, HintKind)| {
            let condition = (policy.clone() >> PRIORITY_SHIFT).equals(priority).free();
            (condition, with(Some(Hint { argument, ..kind.into() })))
        };
        Ok(PRIORITIES.into_iter().map(case).chain([(Expr::Const(1), with(None))]).collect_vec())
    }
}

/// The operands before the policy.
pub fn without_policy<'i, 'a>(instruction: &'i Instruction<'a>) -> &'i [Operand<'a>] {
    &instruction.operands[..instruction.operands.len() - usize::from(instruction.has("L2::cache_hint"))]
}

fn exact_fraction(policy: i64) -> Option<f64> {
    let millionths = (f64::from(f32::from_bits(policy as u32)) * 1e6).round();
    Some(millionths / 1e6).filter(|fraction| *fraction > 0.0 && *fraction < 1.0)
}

/// `None` for the whole.
fn fraction(policy: i64) -> Option<f64> {
    let sixteenths = (policy & WHOLE) >> WHOLE.trailing_zeros();
    if sixteenths == 15 { exact_fraction(policy) } else { Some((sixteenths + 1) as f64 / 16.0) }
}

/// Why ptxas refuses a load's or a store's qualifiers, if it does.
fn illegal(instruction: &Instruction) -> Option<&'static str> {
    let count = |list: &str| instruction.qualifiers().filter(|word| among(list, word)).count();
    let starting = |start: &str| instruction.qualifiers().filter(|word| word.starts_with(start)).count();
    let (operators, l1_priorities, l2_priorities) =
        (count("ca cg cs lu cv wb wt"), starting("L1::"), starting("L2::evict"));
    let (scoped, volatile, read_only) = (count("relaxed acquire release"), count("volatile"), count("nc"));
    let (policy, prefetches) = (count("L2::cache_hint"), count("L2::64B L2::128B L2::256B"));
    let cache_hints = l1_priorities + l2_priorities + policy + prefetches;
    let is_global = instruction.spaces().all(|space| space == StateSpace::Global);
    let rules = [
        (operators.max(l1_priorities).max(l2_priorities).max(prefetches) > 1, "it has two qualifiers of one kind"),
        (scoped + volatile + count("weak") > 1, "it has two memory orders"),
        (operators > 0 && l1_priorities > 0, "a cache operator does not go with an L1 priority"),
        (operators + read_only > 0 && scoped + volatile > 0, "an ordered access takes no cache operator"),
        (volatile > 0 && l1_priorities + l2_priorities + policy > 0, "a volatile access takes no priority or policy"),
        (read_only > 0 && count("lu cv") > 0, "`.nc` takes only the operators `.ca`, `.cg` and `.cs`"),
        (read_only > 0 && (count("global") == 0 || count("weak") > 0), "`.nc` needs `.global`, and no memory order"),
        (count("mmio") > 0 && cache_hints > 0, "an `.mmio` access takes no cache hints"),
        (scoped != count("cta cluster gpu sys"), "`.relaxed`, `.acquire` and `.release` each go with one scope"),
        (!is_global && cache_hints > 0, "only global memory takes cache hints"),
        (
            l2_priorities > 0 && instruction.access_bytes() != 32,
            "only a 256-bit access names an L2 priority; others take one from `createpolicy`, with `.L2::cache_hint`",
        ),
    ];
    let broken = rules.into_iter().find(|rule| rule.0 && matches!(instruction.op, Op::Load | Op::Store));
    broken.map(|rule| rule.1)
}
