//! Writes other hints on one instruction of a PTX module.

use super::ptx::Qualifiers;
use crate::collect::Collect;
use crate::diagnostic::{Edit, Span};
use crate::hint::{Hint, HintKind, Operation, Qualifier};
use crate::ir::Program;
use crate::lang::lexer::among;
use crate::passes::points_to::Reach;

/// ptxas 13.0 can emit an illegal instruction for a `cp.async` with a policy, if part of its shared address is the same
/// in all lanes. It cannot tell that these two masks share no bit, so it takes the result to differ from lane to lane.
const HIDE_TARGET: &str = ".reg .b32 target, below, above; mov.u32 below, %lanemask_lt; mov.u32 above, %lanemask_gt; \
                           and.b32 below, below, above;";

/// The edit after which the access carries just these hints, or why it cannot.
pub(crate) fn hint_access(program: &Program, reach: &Reach, hints: &[Hint]) -> Result<Edit, &'static str> {
    let text = program.sources.text(reach.span.file);
    let (opcode, operands) = reach.span.text(text).split_once(char::is_whitespace).ok_or("it is not PTX")?;
    let mut words: Vec<&str> = opcode.split('.').collect_vec();
    let mut operands = operands.trim_start().to_owned();
    if words.contains(&"L2::cache_hint") {
        operands.truncate(operands.rfind(',').unwrap_or(operands.len()));
    }

    // What the instruction needs stays where it is, in its own spelling.
    let stays = |hint: &Hint| reach.operation.needs(hint.kind) && reach.hints.contains(hint);
    let added: Vec<Hint> = hints.iter().copied().filter(|hint| !stays(hint)).collect_vec();
    check(&words, reach, &added)?;
    let qualifiers = Qualifiers::of(&added);
    words.retain(|word| !is_advice(word, reach.operation) && (*word != "weak" || qualifiers.before.is_empty()));
    let opcode = with_qualifiers(&words, &qualifiers, reach.operation);
    if qualifiers.policy.is_empty() {
        return Ok(Edit { span: reach.span, text: format!("{opcode} {operands}") });
    }

    let mut setup = qualifiers.policy;
    if reach.operation == Operation::AsyncCopy {
        setup += &hide_target(&mut operands).ok_or("its shared address is not understood")?;
    }
    let (span, guard) = statement(text, reach.span).ok_or("it is not PTX")?;
    Ok(Edit { span, text: format!("{{ {setup}{guard}{opcode} {operands}, policy; }}") })
}

fn check(words: &[&str], reach: &Reach, added: &[Hint]) -> Result<(), &'static str> {
    let has = |list| words.iter().any(|word| among(list, word));
    let picks_path =
        added.iter().any(|hint| hint.kind.qualifier().is_some_and(|qualifier| qualifier <= Qualifier::Path));
    let is_plain = !matches!(reach.operation, Operation::Load | Operation::Store)
        || among("ld st", words[0]) && !has("async mmio");
    if !is_plain || reach.operation == Operation::Prefetch || has("cas") {
        Err("that instruction takes no such hint")
    } else if picks_path && has("relaxed acquire release") {
        Err("an ordered access takes no cache operator")
    } else if added.contains(&HintKind::LdNc.into()) && !has("global") {
        Err("`.nc` needs an address that is known to be global")
    } else {
        Ok(())
    }
}

fn is_advice(word: &str, operation: Operation) -> bool {
    let is_operator = |store| Hint::from_ptx(word, store).is_some_and(|hint| !operation.needs(hint.kind));
    word.starts_with("L1::")
        || word.starts_with("L2::")
        || is_operator(false)
        || operation == Operation::Store && is_operator(true)
}

/// They go before the vector size and the type. A copy has neither, and ends with them.
fn with_qualifiers(words: &[&str], qualifiers: &Qualifiers, operation: Operation) -> String {
    let is_type =
        |word: &str| word.starts_with(['v', 'b', 's', 'u', 'f']) && word.ends_with(|last: char| last.is_ascii_digit());
    let is_copy = matches!(operation, Operation::AsyncCopy | Operation::BulkCopy);
    let types = words.iter().rev().take_while(|word| !is_copy && is_type(word)).count();
    let (middle, end) = words[1..].split_at(words.len() - 1 - types);
    let dotted = |words: &[&str]| words.iter().map(|word| format!(".{word}")).collect::<String>();
    format!("{}{}{}{}{}", words[0], qualifiers.before, dotted(middle), qualifiers.after, dotted(end))
}

/// Puts `target` in place of the base of the first address, and returns the instructions that make it.
fn hide_target(operands: &mut String) -> Option<String> {
    let start = operands.find(|letter: char| letter != '[' && !letter.is_whitespace())?;
    let length = operands[start..].find(|letter: char| "+-]".contains(letter) || letter.is_whitespace())?;
    let base = operands[start..start + length].to_owned();
    operands.replace_range(start..start + length, "target");
    // A register may have 64 bits, and a variable's name stands for its address.
    let copy = if base.starts_with('%') { "cvt.u32.u32" } else { "mov.u32" };
    Some(format!("{HIDE_TARGET} {copy} target, {base}; xor.b32 target, target, below; "))
}

/// The whole statement, from its guard to its semicolon, and the guard with a space after it.
fn statement(text: &str, instruction: Span) -> Option<(Span, &str)> {
    let (start, end) = (instruction.start as usize, instruction.end as usize);
    let before_name = text[..start]
        .trim_end()
        .trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || "%_$".contains(letter));
    let before_guard = before_name.trim_end_matches(['!', ' ']).strip_suffix('@');
    let is_comment = |before: &str| before.rsplit('\n').next().is_some_and(|line| line.contains("//"));
    let first = before_guard.filter(|before| !is_comment(before)).map_or(start, str::len);
    let last = end + text[end..].find(';')?;
    Some((Span { start: first as u32, end: last as u32 + 1, ..instruction }, &text[first..start]))
}
