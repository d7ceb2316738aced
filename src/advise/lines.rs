//! Says which lines of the user's own code to change, and to what, in that code's dialect.

use super::change::Change;
use crate::compare::Pattern;
use crate::diagnostic::Span;
use crate::export::is_from_triton;
use crate::hint::{Hint, HintKind, Operation, OwnHints};
use crate::ir::{Dialect, Program};
use crate::lang;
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
pub(super) fn lines(pattern: &Pattern, change: &Change) -> Vec<LineChange> {
    let program = &pattern.program;
    let mut lines: Vec<LineChange> = vec![];
    let mut add = |place: Place, action: String| {
        let line = LineChange { place, action };
        if !lines.contains(&line) {
            lines.push(line);
        }
    };
    for constant in lang::outline_with(&pattern.job.source, &pattern.job.options.files).constants {
        if let Some(value) = change.constants.get(&constant.name) {
            add(Place::of(program, constant.span), format!("set `{} = {value}`", constant.name));
        }
    }
    let Ok(changed) = change.choice.apply(pattern.job).compile() else { return lines };
    for reach in reaches(program) {
        let place = Place::of(program, reach.span);
        let own_hint =
            change.accesses.iter().find(|access| access.spans.contains(&reach.span)).map(|access| access.hint);
        for &buffer in &reach.buffers {
            let before = carried(program, &reach, buffer);
            let after = own_hint.map_or_else(|| carried(&changed, &reach, buffer), |hint| vec![hint.into()]);
            if after != before {
                let access = Access { program, reach: &reach, buffer: &program.buffers[buffer].name };
                add(place.clone(), access.action(&before, &after));
            }
        }
    }
    let is_window = |hint: &&Hint| hint.kind == HintKind::L2Persist;
    for (old, new) in program.buffers.iter().zip(&changed.buffers) {
        let Some(launch) = program.launches().next() else { break };
        let action = match (old.hints.iter().find(is_window), new.hints.iter().find(is_window)) {
            (old, Some(window)) if old != Some(window) => format!(
                "before the launch, set `cudaLimitPersistingL2CacheSize`, and an `accessPolicyWindow` on `{}` with `hitRatio = {}`",
                new.name,
                window.argument.unwrap_or(1.0)
            ),
            (Some(_), None) => format!("remove the `accessPolicyWindow` on `{}`", new.name),
            _ => continue,
        };
        add(Place::of(program, launch.span), action);
    }
    lines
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
        let is_ptx = is_compiled && program.origin(reach.span).is_none();
        let has_intrinsic = |hint: &Hint| !hint.kind.spellings().cuda.is_empty() && !is_ptx;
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
                "Triton cannot put {} on this access to `{buffer}`: use the PTX that Export writes",
                qualifiers(after)
            ),
        }
    }
}

fn qualifiers(hints: &[Hint]) -> String {
    let spelt = hints.iter().filter_map(Hint::ptx).map(|qualifier| format!("`.{qualifier}`"));
    spelt.collect::<Vec<_>>().join(" and ")
}

/// `__ldcs(&x[i])` for `x[i]`.
pub(super) fn intrinsic_load(intrinsic: &str, place: &str) -> String {
    format!("{intrinsic}({})", address_of(place))
}

fn address_of(place: &str) -> String {
    place.strip_prefix('*').map_or_else(|| format!("&{place}"), str::to_owned)
}
