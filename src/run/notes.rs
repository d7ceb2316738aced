//! What a pattern asks of a device that the device does not have, and hints that will do nothing.

use crate::collect::Collect;
use crate::device::{self, Device, Support};
use crate::diagnostic::{Diagnostic, Severity, Span};
use crate::hint::HintKind::*;
use crate::hint::{Hint, Operation};
use crate::ir::{Buffer, Dialect, Kernel, Program};
use crate::passes::own_hints::{kernel_settings, why_unused};
use crate::passes::points_to::{Reach, reaches};

pub fn check_dialect(kernel: &Kernel, device: &Device) -> Result<(), Diagnostic> {
    let (written, other, example) = match (kernel.dialect, device.dialect) {
        (Dialect::Cuda, Dialect::Ascend) => ("a CUDA", "h200", "ascend-add"),
        (Dialect::Ascend, Dialect::Cuda) => ("an Ascend C", "ascend-a2", "lookup"),
        _ => return Ok(()),
    };
    let message = format!("`{}` is {written} kernel, which {} cannot run", kernel.name, device.id);
    let help =
        format!("choose a device such as {other}, or start from the example `{example}`, which suits {}", device.id);
    Err(Diagnostic::error(kernel.span, message).with_help(help))
}

#[derive(Default)]
pub struct Notes {
    pub diagnostics: Vec<Diagnostic>,
    /// A hint or an instruction that the device lacks takes part.
    pub what_if: bool,
}

pub fn on_program(program: &Program, device: &Device) -> Notes {
    let (reaches, own_hints) = (reaches(program), kernel_settings(program));
    let of_buffers = program.buffers.iter().flat_map(|buffer| buffer.hints.iter().map(|hint| (*hint, buffer.span)));
    let mut used: Vec<(Hint, Span)> = of_buffers.collect_vec();
    // A kernel's own hints are noted at their first access. Those that `cp.async` needs are judged with it.
    let mut own: Vec<(Hint, Span)> = vec![];
    for reach in reaches.iter().filter(|reach| !reach.buffers.is_empty()) {
        for hint in reach.hinting().carried(&[], own_hints[reach.kernel]) {
            let implied =
                !reach.hints.contains(&hint) || reach.operation == Operation::AsyncCopy && hint.kind.is_operator();
            if !implied && own.iter().all(|(known, _)| *known != hint) {
                own.push((hint, reach.span));
            }
        }
    }
    used.extend(own);

    let mut notes = Notes::default();
    used.iter().for_each(|(hint, span)| notes.on_support(device, hint, *span));
    for (feature, span) in program.kernels.iter().flat_map(|kernel| device.lacks(kernel)) {
        notes.add_what_if(span, format!("{} has no {feature}, so this kernel would not run there as it is", device.id));
    }
    notes.diagnostics.extend(on_unscaled(device));
    notes.diagnostics.extend(on_set_aside(program, device, &used));
    for (number, buffer) in program.buffers.iter().enumerate() {
        let accesses: Vec<&Reach> = reaches.iter().filter(|reach| reach.buffers.contains(&number)).collect_vec();
        for hint in buffer.hints.iter().filter(|hint| device.support(hint.kind) != Support::Ignored) {
            notes.diagnostics.extend(on_window(device, buffer, hint));
            if let Some(why) = why_unused(hint, &buffer.hints, &accesses, &own_hints) {
                let message = format!("`{hint}` reaches no access to `{}`: {why}", buffer.name);
                notes.diagnostics.push(Diagnostic::new(Severity::Note, buffer.span, message));
            }
        }
    }
    notes
}

impl Notes {
    fn on_support(&mut self, device: &Device, hint: &Hint, span: Span) {
        let id = &device.id;
        match device.support_of(hint) {
            Support::Real => {}
            Support::Ignored => {
                self.diagnostics.push(Diagnostic::new(Severity::Note, span, format!("`{hint}` has no effect on {id}")))
            }
            Support::WhatIf => {
                let real = hint.kind.info().nearest.iter().find(|&&other| device.support(other) == Support::Real);
                let help = real.map_or("it has no hint like it".into(), |real| {
                    format!("the nearest real hint is `{}`", real.name())
                });
                self.add_what_if(span, format!("{id} has no `{hint}`; {help}"));
            }
        }
    }

    fn add_what_if(&mut self, span: Span, message: String) {
        self.what_if = true;
        self.diagnostics.push(Diagnostic::new(Severity::Warning, span, format!("what-if: {message}")));
    }
}

fn on_unscaled(device: &Device) -> Option<Diagnostic> {
    (!device.unscaled.is_empty() && !device::ids().contains(&&*device.id)).then(|| {
        let message =
            format!("{} keeps these figures of the card that it extends: {}", device.id, device.unscaled.join(", "));
        Diagnostic::new(Severity::Warning, None, message)
            .with_help("with `format = 2`, they are scaled to the file's own")
    })
}

fn on_window(device: &Device, buffer: &Buffer, hint: &Hint) -> Option<Diagnostic> {
    let asked = hint.window.map_or(buffer.bytes(), |window| window.bytes);
    let covered = device.window(hint, buffer.bytes()).bytes;
    (hint.kind == L2Persist && device.support(L2Persist) == Support::Real && covered < asked).then(|| {
        let message = format!(
            "a window on {} covers at most {covered} bytes, so the rest of `{}` has no hint",
            device.id, buffer.name
        );
        let help = "`l2_persist(HIT_RATIO, FIRST_BYTE, BYTES)` chooses the part";
        Diagnostic::new(Severity::Note, buffer.span, message).with_help(help)
    })
}

fn on_set_aside(program: &Program, device: &Device, used: &[(Hint, Span)]) -> Option<Diagnostic> {
    let (id, most) = (&device.id, device.figures.max_set_aside_mib.bytes());
    let asked = program.launches().filter_map(|launch| launch.settings.l2_set_aside).max_by_key(|asked| asked.0);
    if let Some((_, span)) = asked.filter(|asked| asked.0 > most) {
        let message = match most {
            0 => format!("{id} cannot set any of L2 aside, so nothing persists"),
            _ => format!("{id} sets aside at most {most} bytes, so that is what this run has"),
        };
        return Some(Diagnostic::new(Severity::Warning, span, message));
    }
    let &(Hint { kind, .. }, span) = used.iter().find(|(hint, _)| matches!(hint.kind, L2Persist | L2EvictLast))?;
    let message = format!("`{}` holds nothing without a set-aside", kind.name());
    let help =
        if most == 0 { format!("{id} has none") } else { "add a line such as `set l2_set_aside = 16 * MiB;`".into() };
    let reserved = asked.map_or(device.figures.default_set_aside_mib.bytes() > 0, |asked| asked.0 > 0);
    (!reserved).then(|| Diagnostic::new(Severity::Note, span, message).with_help(help))
}

/// For the load, if any, whose made-up floats steered an address or a branch.
pub fn on_assumed_floats(program: &Program, assumed: Option<(Span, usize)>) -> Option<Diagnostic> {
    let (span, name) = assumed.map(|(span, buffer)| (span, &program.buffers[buffer].name))?;
    let message =
        format!("`{name}` has no contents, so it reads as small positive numbers, and these steer the kernel");
    let help = format!("give it a formula, as in `buffer float {name}[N] = hash(i) % 1000 / 1000.0f;`");
    Some(Diagnostic::new(Severity::Warning, span, message).with_help(help))
}
