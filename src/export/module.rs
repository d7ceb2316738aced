//! A pattern's PTX, with the hints that were simulated written in.

use super::instruction::hint_access;
use super::plan::Plan;
use crate::collect::Collect;
use crate::diagnostic::{Edit, FileId, Span};
use crate::hint::{Hint, OwnHints};
use crate::lang::lexer::{Kind, tokenize_file};
use crate::passes::points_to::Reach;
use crate::sort::{sort, sort_by_key};

/// The first PTX version and target that have every qualifier that is written here.
const VERSION: (u32, u32) = (7, 4);
const TARGET: u32 = 80;

/// A compiled access whose hints differ from those in its text.
pub(super) struct Change<'a> {
    pub reach: &'a Reach,
    pub hints: Vec<Hint>,
}

/// In the order of the text. An access that cannot be changed gets a note.
pub(super) fn changes<'a>(plan: &'a Plan, notes: &mut Vec<String>) -> Vec<Change<'a>> {
    let program = &plan.pattern.program;
    let is_compiled = |reach: &&Reach| program.kernels[reach.kernel].optimised && !reach.buffers.is_empty();
    let mut reaches: Vec<&Reach> = plan.reaches.iter().filter(is_compiled).collect_vec();
    sort_by_key(&mut reaches, |reach| reach.span);
    let (mut changes, mut mixed) = (vec![], vec![]);
    for alike in reaches.chunk_by(|a, b| a.span == b.span) {
        let outcomes = alike
            .iter()
            .flat_map(|&reach| reach.buffers.iter().map(move |&buffer| (reach, plan.carried(reach, buffer))));
        let outcomes: Vec<(&Reach, Vec<Hint>)> = outcomes.collect_vec();
        let changed = outcomes.iter().find(|(reach, hints)| *hints != reach.hinting().carried(&[], OwnHints::Keep));
        match changed {
            Some((reach, hints)) if outcomes.iter().all(|(_, other)| other == hints) => {
                changes.push(Change { reach, hints: hints.clone() })
            }
            Some((reach, _)) => mixed.push(reach.span),
            None => {}
        }
    }
    notes.extend(left_alone(plan, &mixed, "it reaches buffers with different hints"));
    changes
}

/// Each module that changes, whole.
pub(super) fn modules(plan: &Plan, notes: &mut Vec<String>) -> Option<String> {
    let program = &plan.pattern.program;
    let (mut edits, mut refused) = (vec![], vec![]);
    for Change { reach, hints } in changes(plan, notes) {
        match hint_access(program, reach, &hints) {
            Ok(edit) => edits.push(edit),
            Err(why) => refused.push((why, reach.span)),
        }
    }
    sort(&mut refused);
    for alike in refused.chunk_by(|a, b| a.0 == b.0) {
        notes.extend(left_alone(plan, &alike.iter().map(|(_, span)| *span).collect_vec(), alike[0].0));
    }

    let mut texts = vec![];
    for in_file in edits.chunk_by(|a, b| a.span.file == b.span.file) {
        let file = in_file[0].span.file;
        let text = program.sources.text(file);
        let edited = module_spans(text, file).into_iter().filter_map(|module| edited(text, module, in_file));
        texts.extend(edited.map(|module| with_header(&module, plan.device.figures.cuda_arch / 10)));
    }
    if texts.len() > 1 {
        notes.push(format!("These are {} modules. Save each apart, from its `.version` line on.", texts.len()));
    }
    (!texts.is_empty()).then(|| texts.join("\n"))
}

fn left_alone(plan: &Plan, spans: &[Span], why: &str) -> Option<String> {
    let place = plan.pattern.program.sources.describe(*spans.first()?);
    let others = if spans.len() > 1 { format!(", like {} more", spans.len() - 1) } else { String::new() };
    Some(format!("The access at {place} is left as it is{others}: {why}."))
}

fn module_spans(text: &str, file: FileId) -> Vec<Span> {
    tokenize_file(text, file).iter().filter(|token| token.kind == Kind::Ptx).map(|token| token.span).collect_vec()
}

/// The module's text after those of the edits that lie in it, if any do.
fn edited(text: &str, module: Span, edits: &[Edit]) -> Option<String> {
    let (mut result, mut done) = (String::new(), module.start);
    for edit in edits.iter().filter(|edit| (module.start..module.end).contains(&edit.span.start)) {
        result += Span { start: done, end: edit.span.start, ..module }.text(text);
        result += &edit.text;
        done = edit.span.end;
    }
    (done > module.start).then(|| result + Span { start: done, ..module }.text(text) + "\n")
}

/// Raises a `.version` and a `.target` that are too old for the qualifiers, as far as the device allows.
fn with_header(module: &str, device_target: u32) -> String {
    let value_of = |directive: &str| {
        let line = module.lines().find_map(|line| line.trim_start().strip_prefix(directive))?;
        line.split([' ', '\t', ',']).find(|word| !word.is_empty())
    };
    let mut module = module.to_owned();
    let numbers =
        |version: &str| version.split_once('.').and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
    if let Some(old) = value_of(".version").filter(|old| numbers(old).is_some_and(|old| old < VERSION)) {
        module = module.replacen(old, &format!("{}.{}", VERSION.0, VERSION.1), 1);
    }
    let wanted = TARGET.min(device_target);
    let is_too_old = |old: &&str| old.trim_start_matches("sm_").parse().is_ok_and(|old: u32| old < wanted);
    if let Some(old) = value_of(".target").filter(is_too_old) {
        module = module.replacen(old, &format!("sm_{wanted}"), 1);
    }
    module
}
