//! Rewrites a pattern's accesses so that they carry the hints that were simulated.

use super::plan::Plan;
use super::ptx::Qualifiers;
use crate::collect::Collect;
use crate::diagnostic::Span;
use crate::hint::{HintKind, Operation, OwnHints};
use crate::ir::Program;
use crate::lang::lexer::{Kind, Token, among, closing};
use crate::passes::points_to::{Reach, reaches};
use crate::sort::sort_by_key;

/// What to write for the tokens of the hinted variant.
#[derive(Default)]
pub(super) struct Rewrite {
    /// Defines the types that the wrappers name.
    pub definitions: String,
    /// For each token, what stands in its place.
    pub words: Vec<String>,
    pub notes: Vec<String>,
}

/// The qualifiers of a load and of a store.
type Instructions = [Qualifiers; 2];

/// How an access is written.
enum Spelling {
    /// From its first token to its last, as in `a[i].x`.
    Place(usize, usize),
    /// The name of an intrinsic such as `__ldg`.
    Intrinsic(usize),
}

/// `program` was compiled from `text`, which has no macros left.
pub(super) fn rewrite(plan: &Plan, program: &Program, text: &str, tokens: &[Token]) -> Rewrite {
    let words = tokens.iter().map(|token| token.text.to_string()).collect_vec();
    let mut rewrite = Rewrite { words, ..Rewrite::default() };
    let mut defined: Vec<Instructions> = vec![];
    let mut reaches = reaches(program);
    // An inner access comes first, so that the outer one wraps it.
    sort_by_key(&mut reaches, |reach| (reach.span.end - reach.span.start, reach.span.start));
    for alike in reaches.chunk_by(|a, b| a.span == b.span) {
        let span = alike[0].span;
        // In `float4 v = p[i]`, the store into a local `v` has the span of the load.
        let stores = alike.iter().any(|reach| reach.operation == Operation::Store && !reach.buffers.is_empty());
        let alike: Vec<&Reach> =
            alike.iter().filter(|reach| stores || reach.operation != Operation::Store).collect_vec();
        let found = wanted(plan, &alike).transpose().map(|wanted| Ok((wanted?, spelling(tokens, span)?)));
        match found {
            None => {}
            Some(Err::<_, &str>(why)) => rewrite.notes.push(format!("`{}` is left as it is: {why}.", span.text(text))),
            Some(Ok((instructions, spelling))) => {
                let number = rewrite.define(&mut defined, instructions);
                rewrite.wrap(spelling, number, stores);
            }
        }
    }
    rewrite
}

impl Rewrite {
    /// Returns the number of the type that carries these instructions.
    fn define(&mut self, defined: &mut Vec<Instructions>, instructions: Instructions) -> usize {
        defined.iter().position(|other| *other == instructions).unwrap_or_else(|| {
            let ([load, store], number) = (&instructions, defined.len());
            let with_policy = if load.policy.is_empty() { store } else { load };
            let words = [&*with_policy.policy, &load.instruction("ld"), &store.instruction("st")];
            let operands = [load.policy_operand(), store.policy_operand()];
            let quoted: Vec<String> = words.iter().chain(&operands).map(|word| format!("\"{word}\"")).collect_vec();
            self.definitions += &format!("WARMLINE_HINTS(Hints{number}, {})\n", quoted.join(", "));
            defined.push(instructions);
            number
        })
    }

    fn wrap(&mut self, spelling: Spelling, number: usize, stores: bool) {
        match spelling {
            Spelling::Place(first, last) => {
                let wrapper = if stores { "at" } else { "load" };
                self.words[first].insert_str(0, &format!("warmline::{wrapper}<Hints{number}>("));
                self.words[last].push(')');
            }
            Spelling::Intrinsic(name) => {
                let function = if stores { "store_to" } else { "load_from" };
                self.words[name] = format!("warmline::{function}<Hints{number}>");
            }
        }
    }
}

/// The instructions for one place in the source, `None` if it is right as it stands, or why it cannot have them.
fn wanted(plan: &Plan, alike: &[&Reach]) -> Result<Option<Instructions>, &'static str> {
    let mut chosen: [Option<Qualifiers>; 2] = [None, None];
    let (mut changes, mut mixed) = (false, false);
    for reach in alike {
        let written = Qualifiers::of(&reach.hinting().carried(&[], OwnHints::Keep));
        mixed |= reach.buffers.is_empty();
        for &buffer in &reach.buffers {
            let simulated = Qualifiers::of(&plan.carried(reach, buffer));
            changes |= simulated != written;
            mixed |= *chosen[usize::from(reach.writes)].get_or_insert(simulated.clone()) != simulated;
        }
    }
    let does = |operation| alike.iter().any(|reach| reach.operation == operation);
    if !changes {
        Ok(None)
    } else if does(Operation::Atomic) {
        Err("the benchmark cannot give an atomic an L2 policy")
    } else if does(Operation::AsyncCopy) || does(Operation::BulkCopy) || does(Operation::Prefetch) {
        Err("the benchmark cannot change the hints of an asynchronous copy or a prefetch")
    } else if mixed {
        Err("it reaches memory with different hints; give each its own copy of the code, or the same hints")
    } else {
        Ok(Some(chosen.map(Option::unwrap_or_default)))
    }
}

fn spelling(tokens: &[Token], span: Span) -> Result<Spelling, &'static str> {
    const IN_A_CALL: &str = "the access is inside a call or inline PTX; load the value into a variable first";
    let first = tokens.binary_search_by_key(&span.start, |token| token.span.start).or(Err(IN_A_CALL))?;
    let last = tokens.binary_search_by_key(&span.end, |token| token.span.end).or(Err(IN_A_CALL))?;
    if HintKind::from_intrinsic(&tokens[first].text).is_some() {
        return Ok(Spelling::Intrinsic(first));
    }
    let is_call = tokens[last].is(")") && !among("* (", &tokens[first].text);
    let mut at = first;
    while at <= last && !among("= += -= *= /= ; asm", &tokens[at].text) {
        at = closing(tokens, at) + 1;
    }
    let is_place = !is_call && at > last && tokens[first].kind != Kind::Text;
    is_place.then_some(Spelling::Place(first, last)).ok_or(IN_A_CALL)
}
