//! Rewrites a pattern's accesses so that they carry their buffers' hints.

use super::ptx::{Instructions, PLAIN_LOAD, PLAIN_STORE};
use crate::diagnostic::Span;
use crate::hint::{Hint, Operation};
use crate::ir::Program;
use crate::lang::lexer::{Token, among, closing};
use crate::passes::points_to::{Reach as Site, reaches as sites};

/// What to write around the tokens of the hinted variant.
#[derive(Default)]
pub(super) struct Rewrite {
    /// Defines the types that the wrappers name.
    pub definitions: String,
    /// For each token, the text before and after it.
    pub wrappers: Vec<[String; 2]>,
    pub notes: Vec<String>,
}

/// `hints` has each buffer's real hints, and `text` has no macros left.
pub(super) fn rewrite(program: &Program, hints: &[&[Hint]], text: &str, tokens: &[Token]) -> Rewrite {
    let mut rewrite = Rewrite { wrappers: vec![Default::default(); tokens.len()], ..Rewrite::default() };
    let mut defined: Vec<Instructions> = vec![];
    let mut sites = sites(program);
    sites.sort_by_key(|site| (site.span.start, u32::MAX - site.span.end));
    for sites in sites.chunk_by(|a, b| a.span == b.span) {
        let span = sites[0].span;
        // In `float4 v = p[i]`, the store into a local `v` has the span of the load.
        let is_local_store = |site: &Site| site.operation == Operation::Store && site.buffers.is_empty();
        let stores_globally = sites.iter().any(|site| site.operation == Operation::Store && !is_local_store(site));
        let sites: Vec<Site> = sites.iter().filter(|site| stores_globally || !is_local_store(site)).cloned().collect();
        let mut skip = |why: &str| rewrite.notes.push(format!("`{}` is left as it is: {why}.", span.text(text)));
        let (instructions, [first, last]) = match (wanted(&sites, hints), place(tokens, span)) {
            (Ok(None), _) => continue,
            (Ok(Some(instructions)), Some(range)) => (instructions, range),
            (Err(why), _) => {
                skip(why);
                continue;
            }
            (_, None) => {
                skip("the access is inside a call; load the value into a variable first");
                continue;
            }
        };
        let number = defined.iter().position(|other| *other == instructions).unwrap_or_else(|| {
            let (Instructions { load, store, policy }, operand) = (&instructions, instructions.policy_operand());
            let number = defined.len();
            rewrite.definitions +=
                &format!("WARMLINE_HINTS(Hints{number}, \"{policy}\", \"{load}\", \"{store}\", \"{operand}\")\n");
            defined.push(instructions);
            number
        });
        let wrapper = if stores_globally { "at" } else { "load" };
        rewrite.wrappers[first][0] += &format!("warmline::{wrapper}<Hints{number}>(");
        rewrite.wrappers[last][1].push(')');
    }
    rewrite
}

/// The instructions for one place in the source, `None` if it needs no hint, or why it cannot have them.
fn wanted(sites: &[Site], hints: &[&[Hint]]) -> Result<Option<Instructions>, &'static str> {
    let does = |operation| sites.iter().any(|site| site.operation == operation);
    let for_buffer = |site: &Site, hints: &[Hint]| {
        let mut instructions = Instructions::new(hints, site.read_only);
        let unhinted = Instructions::new(&[], site.read_only);
        if !does(Operation::Load) && !does(Operation::AsyncCopy) {
            instructions.load = PLAIN_LOAD.to_owned();
        }
        if !does(Operation::Store) {
            instructions.store = PLAIN_STORE.to_owned();
        }
        let is_plain = [PLAIN_LOAD, &unhinted.load].contains(&&*instructions.load) && instructions.store == PLAIN_STORE;
        let atomic_policy = does(Operation::Atomic) && !instructions.policy.is_empty();
        (site.hints.is_empty() && (!is_plain || atomic_policy)).then_some(instructions)
    };
    let mut options = vec![];
    for site in sites {
        options.extend(site.buffers.iter().map(|&buffer| for_buffer(site, hints[buffer])));
        options.extend(site.buffers.is_empty().then_some(None));
    }
    if options.iter().all(Option::is_none) {
        Ok(None)
    } else if does(Operation::Atomic) {
        Err("the benchmark cannot give an atomic an L2 policy")
    } else if does(Operation::AsyncCopy) {
        Err("the benchmark cannot hint an asynchronous copy")
    } else if options.iter().any(|option| *option != options[0]) {
        Err("it reaches memory with different hints; give each its own copy of the code, or the same hints")
    } else {
        Ok(options.swap_remove(0))
    }
}

/// The first and last tokens of a span that denotes a place in memory, and not a call or a statement.
fn place(tokens: &[Token], span: Span) -> Option<[usize; 2]> {
    let first = tokens.binary_search_by_key(&span.start, |token| token.span.start).ok()?;
    let last = tokens.binary_search_by_key(&span.end, |token| token.span.end).ok()?;
    let is_call = tokens[last].is(")") && !among("* (", &tokens[first].text);
    let mut at = first;
    while at <= last && !among("= += -= *= /= ;", &tokens[at].text) {
        at = closing(tokens, at) + 1;
    }
    (!is_call && at > last).then_some([first, last])
}
