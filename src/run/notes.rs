//! What a pattern asks of a device that the device does not have.

use crate::device::{Device, Support};
use crate::diagnostic::{Diagnostic, Severity, Span};
use crate::exec::World;
use crate::hint::HintKind::{self, *};
use crate::ir::each_statement;
use crate::ir::{Dialect, Kernel, Program, Stmt};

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

/// The notes, and whether any hint is a what-if.
pub fn on_hints(program: &Program, world: &World) -> (Vec<Diagnostic>, bool) {
    let device = &world.device;
    let mut used: Vec<(HintKind, Span)> = world.disabled_l2_at.map(|span| (L2Disable, span)).into_iter().collect();
    for buffer in &program.buffers {
        used.extend(buffer.hints.iter().map(|hint| (hint.kind, buffer.span)));
    }
    for kernel in &program.kernels {
        each_statement(&kernel.body, &mut |stmt| {
            if let Stmt::Load(access, _) | Stmt::Store(access, _) | Stmt::AsyncLoad { from: access, .. } = stmt {
                used.extend(access.hints.iter().map(|hint| (hint.kind, access.span)));
            }
        });
    }

    let (mut notes, mut what_if) = (Vec::new(), false);
    for &(kind, span) in &used {
        let (hint, id) = (kind.name(), &device.id);
        let note = match device.support(kind) {
            Support::Real => continue,
            Support::Ignored => Diagnostic::new(Severity::Note, span, format!("`{hint}` has no effect on {id}")),
            Support::WhatIf => {
                what_if = true;
                let real = kind.info().nearest.iter().find(|&&other| device.support(other) == Support::Real);
                let help = real.map_or("it has no hint like it".into(), |real| {
                    format!("the nearest real hint is `{}`", real.name())
                });
                Diagnostic::new(Severity::Warning, span, format!("what-if: {id} has no `{hint}`; {help}"))
            }
        };
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    notes.extend(on_set_aside(program, device, &used));
    (notes, what_if)
}

fn on_set_aside(program: &Program, device: &Device, used: &[(HintKind, Span)]) -> Option<Diagnostic> {
    let (id, most) = (&device.id, device.figures.max_set_aside_mib.bytes());
    let asked = program.launches().filter_map(|launch| launch.settings.l2_set_aside).max_by_key(|asked| asked.0);
    if let Some((_, span)) = asked.filter(|asked| asked.0 > most) {
        let message = match most {
            0 => format!("{id} cannot set any of L2 aside, so nothing persists"),
            _ => format!("{id} sets aside at most {most} bytes, so that is what this run has"),
        };
        return Some(Diagnostic::new(Severity::Warning, span, message));
    }
    let &(kind, span) = used.iter().find(|(kind, _)| matches!(kind, L2Persist | L2EvictLast))?;
    let message = format!("`{}` holds nothing without a set-aside", kind.name());
    let help =
        if most == 0 { format!("{id} has none") } else { "add a line such as `set l2_set_aside = 16 * MiB;`".into() };
    let reserved = asked.map_or(device.figures.default_set_aside_mib.bytes() > 0, |asked| asked.0 > 0);
    (!reserved).then(|| Diagnostic::new(Severity::Note, span, message).with_help(help))
}
