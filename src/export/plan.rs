//! What there is to export: each buffer's hints, less those that would not work on the device.

use crate::Diagnostic;
use crate::collect::Collect;
use crate::compare::{Job, Pattern};
use crate::device::{Device, Support};
use crate::hint::{Hint, HintKind, Operation, OwnHints, Window};
use crate::ir::{Buffer, Dialect};
use crate::passes::own_hints::{OwnHint, kernel_settings, own_hints, why_unused};
use crate::passes::points_to::{Reach, reaches};

pub(super) struct Plan<'a> {
    pub pattern: Pattern<'a>,
    pub device: Device,
    pub reaches: Vec<Reach>,
    /// For each kernel.
    pub own_hints: Vec<OwnHints>,
    /// For each buffer, those of its `hint(...)` that can be exported.
    pub hints: Vec<Vec<Hint>>,
    /// What every form says.
    pub notes: Vec<String>,
}

impl<'a> Plan<'a> {
    pub fn new(job: &'a Job) -> Result<Self, Vec<Diagnostic>> {
        let pattern = job.open()?;
        let program = &pattern.program;
        let device = Device::select(&job.options, program.device.as_ref()).map_err(|error| vec![error])?;
        let (reaches, own_hints) = (reaches(program), kernel_settings(program));
        let mut plan = Self { pattern, device, reaches, own_hints, hints: vec![], notes: vec![] };
        for number in 0..plan.pattern.program.buffers.len() {
            let (hints, notes) = plan.sift(number);
            plan.hints.push(hints);
            plan.notes.extend(notes);
        }
        Ok(plan)
    }

    pub fn buffer(&self, number: usize) -> &Buffer {
        &self.pattern.program.buffers[number]
    }

    pub fn accesses(&self, buffer: usize) -> impl Iterator<Item = &Reach> {
        self.reaches.iter().filter(move |reach| reach.buffers.contains(&buffer))
    }

    /// The hints on an access's instruction when it reaches this buffer.
    pub fn carried(&self, reach: &Reach, buffer: usize) -> Vec<Hint> {
        let mut hints = reach.hinting().carried(&self.hints[buffer], self.own_hints[reach.kernel]);
        hints.retain(|hint| hint.kind != HintKind::L2Persist);
        hints
    }

    /// A buffer's hints, and then those that the kernels give it, as far as they go together.
    pub fn with_own(&self, buffer: usize) -> Vec<Hint> {
        let mut hints = self.hints[buffer].clone();
        for reach in self.accesses(buffer).filter(|reach| self.own_hints[reach.kernel] == OwnHints::Keep) {
            for own in reach.hints.iter().filter(|own| !reach.operation.needs(own.kind)) {
                if self.why_unreal(own).is_none() && hints.iter().all(|hint| hint.kind.conflict(own.kind).is_none()) {
                    hints.push(*own);
                }
            }
        }
        hints
    }

    /// A buffer's `l2_persist`, and the bytes that it covers on this device.
    pub fn window(&self, buffer: usize) -> Option<(Hint, Window)> {
        let hint = *self.hints[buffer].iter().find(|hint| hint.kind == HintKind::L2Persist)?;
        Some((hint, self.device.window(&hint, self.buffer(buffer).bytes())))
    }

    /// The set-aside that was simulated, if the pattern sets one or a hint needs one.
    pub fn set_aside(&self) -> Option<u64> {
        let figures = &self.device.figures;
        let mut hints = (0..self.hints.len()).flat_map(|buffer| self.with_own(buffer));
        let needed = hints.any(|hint| matches!(hint.kind, HintKind::L2Persist | HintKind::L2EvictLast));
        let asked = self.pattern.set_aside().or(needed.then_some(figures.default_set_aside_mib.bytes()))?;
        Some(asked.min(figures.max_set_aside_mib.bytes())).filter(|&bytes| bytes > 0)
    }

    /// Says where the kernels have hints of their own, and what becomes of each.
    pub fn notes_on_own_hints(&self) -> Vec<String> {
        let program = &self.pattern.program;
        let note = |own: OwnHint| {
            let (hint, buffer, place) = (&own.hint, &own.buffer, program.sources.describe(own.span));
            match Hint::parse(hint).ok().and_then(|hint| self.why_unreal(&hint)) {
                _ if own.ignored => format!("Take out the kernel's own {hint} on {buffer} (the access at {place})."),
                Some(why) => format!("The kernel's own {hint} on {buffer} {why}, so it is left out."),
                None => format!("The kernel already has {hint} on {buffer} (the access at {place})."),
            }
        };
        own_hints(program).into_iter().map(note).collect_vec()
    }

    /// Those of a buffer's hints that work, and a note for each of the others.
    fn sift(&self, number: usize) -> (Vec<Hint>, Vec<String>) {
        let (Buffer { name, hints: all, .. }, accesses) = (self.buffer(number), self.accesses(number).collect_vec());
        let (mut hints, mut notes) = (vec![], vec![]);
        for hint in all {
            if let Some(why) = self.why_unreal(hint) {
                notes.push(format!("{hint} on {name} {why}, so it is left out."));
            } else if let Some(why) = why_unused(hint, all, &accesses, &self.own_hints) {
                notes.push(format!("{hint} on {name} is left out, as it reaches no access: {why}."));
            } else {
                hints.push(*hint);
            }
        }
        let is_read_by =
            |kernel| accesses.iter().any(|reach| reach.kernel == kernel && reach.operation == Operation::Load);
        let writer = accesses.iter().find(|reach| reach.writes && is_read_by(reach.kernel));
        if let Some(writer) = writer.filter(|_| hints.contains(&HintKind::LdNc.into())) {
            let kernel = &self.pattern.program.kernels[writer.kernel].name;
            notes.push(format!(
                "`{kernel}` also writes {name}, so a load with ld_nc may return stale data. \
                 It is safe only for bytes that the launch does not write."
            ));
        }
        (hints, notes)
    }

    fn why_unreal(&self, hint: &Hint) -> Option<String> {
        let why = match self.device.support_of(hint) {
            Support::WhatIf => "is a what-if",
            Support::Ignored if self.device.dialect == Dialect::Ascend => "has no effect",
            _ => return None,
        };
        Some(format!("{why} on {}", self.device.id.escape_debug()))
    }
}
