//! A run's input, and what can be learnt from it without running it.

use super::Choice;
use super::choice::NO_HINTS;
use crate::collect::Collect;
use crate::device::{Device, DeviceInfo, Support};
use crate::hint::{self, HintKind};
use crate::ir::{Buffer, Launch, Program, Step};
use crate::lang::{self, edit};
use crate::passes::own_hints::own_hints;
use crate::{Diagnostic, Options};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

/// All that one run needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Job {
    pub source: String,
    pub options: Options,
}

impl From<&str> for Job {
    fn from(source: &str) -> Self {
        Self { source: source.to_owned(), options: Options::default() }
    }
}

impl Job {
    /// The same job with a new value for a constant.
    pub fn with(&self, constant: &str, value: i64) -> Self {
        let mut job = self.clone();
        job.options.set.insert(constant.to_owned(), value);
        job
    }

    /// The device that it runs on.
    pub fn device(&self) -> Result<DeviceInfo, Vec<Diagnostic>> {
        Ok(self.open()?.info)
    }

    pub(crate) fn compile(&self) -> Result<Program, Vec<Diagnostic>> {
        lang::compile(&self.source, &self.options)
    }

    pub(crate) fn open(&self) -> Result<Pattern<'_>, Vec<Diagnostic>> {
        let program = self.compile()?;
        let device =
            Device::select(&self.options, program.device.as_ref()).map_err(|e| vec![e.locate(&program.sources)])?;
        Ok(Pattern { job: self, program, info: device.info(), device })
    }

    /// The text with the options' constants written into it.
    pub(crate) fn source_with_constants(&self) -> String {
        let write = |source: String, (name, value): (&String, &i64)| {
            edit::apply(&source, &edit::set_constant(&source, name, *value))
        };
        self.options.set.iter().fold(self.source.clone(), write)
    }
}

/// A job that compiles, and its device.
pub(crate) struct Pattern<'a> {
    pub job: &'a Job,
    pub program: Program,
    pub device: Device,
    pub info: DeviceInfo,
}

impl Pattern<'_> {
    /// The device really has this hint.
    pub fn has(&self, hint: HintKind) -> bool {
        self.info.hints[&hint] == Support::Real
    }

    /// Those with a `buffer` line. A `__device__` variable has no place for a hint.
    pub fn buffers(&self) -> impl Iterator<Item = &Buffer> {
        let declared = lang::outline_with(&self.job.source, &self.job.options.files).buffers;
        self.program.buffers.iter().filter(move |buffer| declared.iter().any(|line| line.name == buffer.name))
    }

    pub fn launches(&self) -> impl Iterator<Item = &Launch> {
        self.program.steps.iter().filter_map(|step| if let Step::Launch(launch) = step { Some(launch) } else { None })
    }

    pub fn set_aside(&self) -> Option<u64> {
        self.launches().find_map(|launch| launch.settings.l2_set_aside).map(|(bytes, _)| bytes)
    }

    /// Whether the kernel's own hints count, if it has any.
    pub fn own_hints(&self) -> Option<bool> {
        let hints = own_hints(&self.program);
        (!hints.is_empty()).then(|| hints.iter().any(|hint| !hint.ignored))
    }

    /// Those on which a buffer's hint gives way to the kernel's.
    pub fn buffers_with_own_hints(&self) -> FxHashSet<String> {
        own_hints(&self.program).into_iter().filter(|hint| !hint.ignored).map(|hint| hint.buffer).collect()
    }

    pub fn is_hinted(&self) -> bool {
        self.choice().without_defaults() != Choice::default()
    }

    /// The hints that it has now.
    pub fn choice(&self) -> Choice {
        let list = |hints: &[_]| if hints.is_empty() { NO_HINTS.to_owned() } else { hint::format_list(hints) };
        let hints = self.buffers().map(|buffer| (buffer.name.clone(), list(&buffer.hints))).collect();
        let set_aside_bytes = self.set_aside().map(|bytes| bytes.min(u32::MAX.into()) as u32);
        Choice { hints, set_aside_bytes, own_hints: self.own_hints() }
    }

    /// Takes away every buffer's hints, the kernel's own and the set-aside.
    pub fn unhinted(&self) -> Choice {
        let hints = self.buffers().map(|buffer| (buffer.name.clone(), NO_HINTS.to_owned())).collect();
        Choice { hints, set_aside_bytes: self.set_aside().map(|_| 0), own_hints: self.own_hints().map(|_| false) }
    }

    /// Each constant that can be set, with its value.
    pub fn constants(&self) -> Vec<(String, i64)> {
        let constants = lang::outline_with(&self.job.source_with_constants(), &self.job.options.files).constants;
        constants.into_iter().map(|constant| (constant.name, constant.value)).collect_vec()
    }

    pub fn constant(&self, name: &str) -> Result<i64, Vec<Diagnostic>> {
        let constants = self.constants();
        constants.iter().find(|constant| constant.0 == name).map(|constant| constant.1).ok_or_else(|| {
            let names: Vec<&str> = constants.iter().map(|(name, _)| name.as_str()).collect_vec();
            vec![Diagnostic::error(None, format!("the pattern has no constant `{name}`")).suggest(name, &names)]
        })
    }
}
