//! The change to make in the Triton or CUDA source that a pattern's PTX was compiled from.

use super::Form;
use super::module::{Change, changes};
use super::plan::Plan;
use super::snippets::Hinted;
use crate::collect::Collect;
use crate::diagnostic::{FileId, Span};
use crate::hint::{Hint, HintKind, Operation, format_list};
use crate::ir::{Origin, Program};
use crate::sort::sort_by_key;
use crate::sources::Sources;

/// What changes at one line of the source, for one buffer.
#[derive(PartialEq)]
struct Line<'a> {
    origin: Option<&'a Origin>,
    buffer: usize,
    operation: Operation,
    writes: bool,
    /// Those to write, and those to take out.
    added: Vec<Hint>,
    removed: Vec<Hint>,
}

pub(super) fn source(plan: &Plan, buffers: &[Hinted], notes: &mut Vec<String>) -> Option<String> {
    let program = &plan.pattern.program;
    let mut lines: Vec<Line> = vec![];
    let mut is_triton = false;
    for Change { reach, hints } in changes(plan, notes) {
        let missing =
            |from: &[Hint], all: &[Hint]| all.iter().copied().filter(|hint| !from.contains(hint)).collect_vec();
        let (added, removed) = (missing(&reach.hints, &hints), missing(&hints, &reach.hints));
        let (origin, buffer) = (program.origin(reach.span), reach.buffers[0]);
        let line = Line { origin, buffer, operation: reach.operation, writes: reach.writes, added, removed };
        if !lines.contains(&line) {
            is_triton |= is_from_triton(program, reach.span);
            lines.push(line);
        }
    }
    sort_by_key(&mut lines, |line| line.origin.map(|origin| (&origin.file, origin.line)));
    if lines.iter().any(|line| line.origin.is_none()) {
        notes.push("The PTX does not give the line of each access. nvcc adds the lines with -lineinfo.".to_owned());
    }
    let parts: Vec<String> = match is_triton {
        true => lines.iter().map(|line| in_triton(plan, line, notes)).collect_vec(),
        false => in_cuda(plan, &lines, buffers),
    };
    (!parts.is_empty()).then(|| parts.join("\n"))
}

/// Triton fixes a kernel's threads, which Numba does not.
pub(crate) fn is_from_triton(program: &Program, span: Span) -> bool {
    let in_python = program.origin(span).is_none_or(|origin| origin.file.ends_with(".py"));
    in_python && program.sources.text(span.file).contains(".reqntid")
}

impl Line<'_> {
    /// Such as "gemm.py, line 12, loading b".
    fn heading(&self, plan: &Plan) -> String {
        let (verb, name) = (if self.writes { "writing" } else { "reading" }, &plan.buffer(self.buffer).name);
        match self.origin {
            Some(Origin { file, line }) => format!("{}, line {line}, {verb} {name}", file.escape_debug()),
            None => format!("Each access {verb} {name}"),
        }
    }

    /// The line itself, if its file travels with the pattern.
    fn text<'a>(&self, sources: &'a Sources) -> Option<&'a str> {
        let origin = self.origin?;
        let bare_name = origin.file.rsplit(['/', '\\']).next()?;
        let file = [&origin.file, bare_name].into_iter().find_map(|name| sources.find(name, FileId::PATTERN))?;
        Some(sources.snippet(sources.line_span(file, origin.line)?).trim())
    }
}

fn in_triton(plan: &Plan, line: &Line, notes: &mut Vec<String>) -> String {
    let function = if line.writes { "tl.store" } else { "tl.load" };
    let argument = |hint: &Hint| hint.triton(line.writes);
    let is_direct = matches!(line.operation, Operation::Load | Operation::Store);
    // Triton takes one hint an access.
    let added =
        line.added.iter().filter(|hint| is_direct && argument(hint).is_some()).min_by_key(|hint| hint.kind.qualifier());
    let left_out: Vec<Hint> = line.added.iter().filter(|&hint| Some(hint) != added).copied().collect_vec();
    let removed: Vec<&str> = line.removed.iter().filter_map(argument).collect_vec();

    let mut steps = vec![];
    steps.extend((!removed.is_empty()).then(|| format!("take out {}", removed.join(" and "))));
    steps.extend(added.and_then(argument).map(|argument| format!("give {function} the argument {argument}")));
    if !left_out.is_empty() {
        let what = if is_direct { function } else { "an asynchronous copy or an atomic" };
        steps.push(format!("Triton cannot put {} on {what}, so use the exported PTX", format_list(&left_out)));
    }
    for note in super::notes_on_triton(added.map(|hint| hint.kind).as_slice()) {
        notes.extend((!notes.contains(&note)).then_some(note));
    }
    let written = line.text(&plan.pattern.program.sources).filter(|_| added.is_some() || !removed.is_empty());
    let rewritten = written.and_then(|text| with_arguments(text, function, &removed, added.and_then(argument)));
    format!(
        "# {}: {}.\n{}",
        line.heading(plan),
        steps.join("; "),
        rewritten.map(|text| text + "\n").unwrap_or_default()
    )
}

/// A line of Python with other arguments in its call, if it has just one such call, whole.
fn with_arguments(text: &str, function: &str, removed: &[&str], added: Option<&str>) -> Option<String> {
    let mut text = text.to_owned();
    for argument in removed {
        let spellings = [format!(", {argument}"), format!(", {}", argument.replace('"', "'"))];
        text = text.replace(spellings.iter().find(|spelling| text.contains(*spelling))?, "");
    }
    let calls: Vec<usize> = text.match_indices(&format!("{function}(")).map(|(at, _)| at).collect_vec();
    let &[start] = &calls[..] else { return None };
    let mut depth = 0;
    let length = text[start..].find(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == ')' && depth == 0
    })?;
    let (call, rest) = text.split_at(start + length);
    let added = added.map(|argument| format!(", {argument}")).unwrap_or_default();
    Some(format!("{}{added}{rest}", call.trim_end().trim_end_matches(',')))
}

/// A comment for each line, and then the functions that they name.
fn in_cuda(plan: &Plan, lines: &[Line], buffers: &[Hinted]) -> Vec<String> {
    let is_direct = |line: &Line| matches!(line.operation, Operation::Load | Operation::Store);
    let comment = |line: &Line| {
        let (name, added) = (&plan.buffer(line.buffer).name, format_list(&line.added));
        let mut steps = vec![];
        steps.extend((!line.removed.is_empty()).then(|| format!("take out {}", format_list(&line.removed))));
        steps.extend((!line.added.is_empty()).then(|| match (is_direct(line), line.writes) {
            (true, false) => format!("for {added}, load with load_{name}(address)"),
            (true, true) => format!("for {added}, store with store_{name}(address, value)"),
            (false, _) => format!("for {added}, write it as inline PTX, as the exported PTX has it"),
        }));
        let text =
            line.text(&plan.pattern.program.sources).map(|text| format!("//     {}\n", text.trim_end_matches('\\')));
        format!("// {}: {}.\n{}", line.heading(plan), steps.join("; "), text.unwrap_or_default())
    };
    let mut parts: Vec<String> = lines.iter().map(comment).collect_vec();
    let is_named =
        |number: &usize| lines.iter().any(|line| line.buffer == *number && is_direct(line) && !line.added.is_empty());
    for buffer in (0..buffers.len()).filter(is_named).map(|number| &buffers[number]) {
        let intrinsics = buffer.snippet(Form::Intrinsics);
        let is_whole = buffer.hints.iter().all(|hint| intrinsics.expressed.contains(hint))
            && !buffer.hints.contains(&HintKind::Volatile.into());
        parts.push(if is_whole { intrinsics.code } else { buffer.snippet(Form::Ptx).code });
    }
    parts
}
