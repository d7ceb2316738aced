//! Says which lines of the user's own code to change, and to what, in that code's dialect.

use super::change::Change;
use crate::collect::Collect;
use crate::compare::Pattern;
use crate::diagnostic::Span;
use crate::export::is_from_triton;
use crate::hint::{Hint, HintKind, Operation, OwnHints};
use crate::ir::{Buffer, Dialect, Program};
use crate::lang::{self, ConstantOutline};
use crate::passes;
use crate::passes::points_to::{Reach, reaches};
use serde::Serialize;
use std::fmt;

/// A line of the code that the user wrote.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Place {
    /// Absent for the pattern itself.
    pub file: Option<String>,
    pub line: u32,
}

/// One line to change.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LineChange {
    pub place: Place,
    /// "write `__ldcs(&x[i])`"
    pub action: String,
}

impl Place {
    /// For PTX, the line that it was compiled from, if it says.
    pub(super) fn of(program: &Program, span: Span) -> Self {
        match program.origin(span) {
            Some(origin) => Self { file: Some(origin.file.clone()), line: origin.line },
            None => Self { file: program.sources.name(span.file).map(str::to_owned), line: program.sources.line(span) },
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.file {
            Some(file) => write!(out, "{file}:{}", self.line),
            None => write!(out, "line {}", self.line),
        }
    }
}

/// What real code must change to do as the suggestion does.
pub(super) fn lines(pattern: &Pattern, change: &Change, joined: &[Span]) -> Vec<LineChange> {
    let program = &pattern.program;
    let Ok(changed) = change.choice.apply(pattern.job).compile() else { return vec![] };
    [constant_lines(pattern, change), access_lines(program, &changed, change, joined), window_lines(program, &changed)]
        .concat()
}

fn constant_lines(pattern: &Pattern, change: &Change) -> Vec<LineChange> {
    let line = |constant: ConstantOutline| {
        let action = format!("set `{} = {}`", constant.name, change.constants.get(&constant.name)?);
        Some(LineChange { place: Place::of(&pattern.program, constant.span), action })
    };
    lang::outline_with(&pattern.job.source, &pattern.job.options.files)
        .constants
        .into_iter()
        .filter_map(line)
        .collect_vec()
}

/// The accesses in C++ that nvcc makes one with others.
pub(super) fn joined_accesses(program: &Program) -> Vec<Span> {
    if program.kernels.iter().all(|kernel| kernel.optimised) {
        return vec![];
    }
    let rewrites = passes::compile(&mut program.clone()).into_iter();
    rewrites
        .filter(|(_, how)| matches!(how, passes::Change::Widened | passes::Change::Merged))
        .map(|(span, _)| span)
        .collect_vec()
}

fn access_lines(program: &Program, changed: &Program, change: &Change, joined: &[Span]) -> Vec<LineChange> {
    let mut lines = Vec::<LineChange>::new();
    for reach in reaches(program) {
        let own_hint = change.accesses.iter().find(|access| access.spans.contains(&reach.span));
        for &buffer in &reach.buffers {
            let before = carried(program, &reach, buffer);
            let after = own_hint.map_or_else(|| carried(changed, &reach, buffer), |own| vec![own.hint.into()]);
            if after == before {
                continue;
            }
            let access = Access { program, reach: &reach, buffer: &program.buffers[buffer].name };
            let (place, mut action) = (Place::of(program, reach.span), access.action(&before, &after));
            // An unrolled pass is many lines of PTX, and the first stands for the rest.
            if access.is_bare_ptx() {
                action += ", here and at the instructions like it that follow";
            }
            if joined.contains(&reach.span) && own_hint.is_none() && !program.kernels[reach.kernel].optimised {
                action += ", after making one access of it and those that nvcc joins it with";
            }
            if !lines.iter().any(|line| line.action == action && (access.is_bare_ptx() || line.place == place)) {
                lines.push(LineChange { place, action });
            }
        }
    }
    lines
}

/// The host sets a window, so its line is the first launch's.
fn window_lines(program: &Program, changed: &Program) -> Vec<LineChange> {
    let window = |buffer: &Buffer| buffer.hints.iter().copied().find(|hint| hint.kind == HintKind::L2Persist);
    let line = |(old, new): (&Buffer, &Buffer)| {
        let name = &new.name;
        let action = match window(new) {
            same if same == window(old) => return None,
            Some(window) => format!(
                "first set `cudaLimitPersistingL2CacheSize`, and an `accessPolicyWindow` on `{name}` with `hitRatio = {}`",
                window.argument.unwrap_or(1.0)
            ),
            None => format!("remove the `accessPolicyWindow` on `{name}`"),
        };
        Some(LineChange { place: Place::of(program, program.launches().next()?.span), action })
    };
    program.buffers.iter().zip(&changed.buffers).filter_map(line).collect_vec()
}

/// The hints that are written on an access: not a window, and not what its instruction needs anyway.
fn carried(program: &Program, reach: &Reach, buffer: usize) -> Vec<Hint> {
    let launch = program.launches().find(|launch| launch.kernel == reach.kernel);
    let own_hints = launch.map_or(OwnHints::Keep, |launch| launch.settings.own_hints);
    let inherent = reach.hinting().carried(&[], OwnHints::Ignore);
    let mut hints = reach.hinting().carried(&program.buffers[buffer].hints, own_hints);
    hints.retain(|hint| hint.kind != HintKind::L2Persist && !inherent.contains(hint));
    hints
}

struct Access<'a> {
    program: &'a Program,
    reach: &'a Reach,
    buffer: &'a str,
}

impl Access<'_> {
    /// It is PTX that does not say which line it was compiled from.
    fn is_bare_ptx(&self) -> bool {
        self.program.kernels[self.reach.kernel].optimised && self.program.origin(self.reach.span).is_none()
    }

    fn action(&self, before: &[Hint], after: &[Hint]) -> String {
        let Self { program, reach, buffer } = self;
        let text = program.sources.snippet(reach.span);
        let noun = if reach.writes { "store to" } else { "load of" };
        if program.kernels[reach.kernel].dialect == Dialect::Ascend {
            let mode = after.first().map_or("CACHE_MODE_NORMAL", |hint| hint.kind.spellings().ascend);
            return format!("before this copy, give the tensor of `{buffer}` `SetL2CacheHint(CacheMode::{mode})`");
        }
        if is_from_triton(program, reach.span) {
            return self.in_triton(before, after);
        }
        let is_compiled = program.kernels[reach.kernel].optimised;
        let has_intrinsic =
            |hint: &Hint| !hint.kind.spellings().cuda.is_empty() && !self.is_bare_ptx() && !reach.lacks_intrinsics;
        match after {
            [] => format!("take {} off the {noun} `{buffer}`", qualifiers(before)),
            [hint] if has_intrinsic(hint) && (is_compiled || !reach.hints.is_empty()) => {
                format!("make the {noun} `{buffer}` a `{}`", hint.kind.spellings().cuda)
            }
            [hint] if has_intrinsic(hint) => {
                let intrinsic = hint.kind.spellings().cuda;
                if reach.writes {
                    format!("store with `{intrinsic}({}, value)`", address_of(text))
                } else {
                    format!("load with `{}`", intrinsic_load(intrinsic, text))
                }
            }
            _ => format!("give the {noun} `{buffer}` {}, in the PTX that Export writes", qualifiers(after)),
        }
    }

    /// Triton drops the hints of a load that it makes a copy.
    fn in_triton(&self, before: &[Hint], after: &[Hint]) -> String {
        let Self { reach, buffer, .. } = self;
        let is_direct = matches!(reach.operation, Operation::Load | Operation::Store);
        let argument = |hint: &Hint| hint.triton(reach.writes).filter(|_| is_direct);
        let call = format!("`{}` of `{buffer}`", if reach.writes { "tl.store" } else { "tl.load" });
        let new = match after {
            [hint] => argument(hint),
            _ => None,
        };
        match (before.iter().find_map(argument), new) {
            (Some(old), Some(new)) => format!("give the {call} `{new}` in place of `{old}`"),
            (None, Some(new)) => format!("add `{new}` to the {call}"),
            (Some(old), None) if after.is_empty() => format!("take `{old}` off the {call}"),
            _ if after.is_empty() => format!("take {} off the access to `{buffer}`", qualifiers(before)),
            _ => format!(
                "give the access to `{buffer}` {} in the PTX that Export writes, as Triton cannot",
                qualifiers(after)
            ),
        }
    }
}

fn qualifiers(hints: &[Hint]) -> String {
    let spelt = hints.iter().filter_map(Hint::ptx).map(|qualifier| format!("`.{qualifier}`"));
    spelt.join(" and ")
}

/// `__ldcs(&x[i])` for `x[i]`.
pub(super) fn intrinsic_load(intrinsic: &str, place: &str) -> String {
    format!("{intrinsic}({})", address_of(place))
}

fn address_of(place: &str) -> String {
    place.strip_prefix('*').map_or_else(|| format!("&{place}"), str::to_owned)
}
