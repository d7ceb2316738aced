//! A stored result: all that an embed needs to draw a pattern's first charts without the model.

use crate::collect::Collect;
use crate::compare::{self, Answer, Job};
use crate::device::{self, Device, DeviceInfo};
use crate::examples::{self, Example};
use crate::files::Files;
use crate::hint::{self, HintInfo};
use crate::ir::Dialect;
use crate::lang::{self, Outline, edit};
use crate::{Diagnostic, MODEL, Options, Report};
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Snapshot {
    pub model: &'static str,
    /// The text that was asked for. With `asked_device` and `model`, it decides whether the snapshot is current.
    pub asked_source: String,
    pub asked_device: Option<String>,
    /// The text that ran, which names that device.
    pub source: String,
    #[cfg_attr(test, ts(type = "Record<string, string | Uint8Array | number[]>"))]
    pub files: Files,
    pub outline: Outline,
    /// Without its list of figures, which is most of its size and which no embed shows.
    pub device: DeviceInfo,
    pub devices: Vec<DeviceName>,
    pub hints: Vec<HintInfo>,
    pub example: Option<Example>,
    pub answer: Answer,
    pub report: Report,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct DeviceName {
    pub id: String,
    pub name: String,
    pub dialect: Dialect,
}

/// The job as an embed runs it: its text as an editor holds it, with the chosen device written in.
pub fn embedded(asked: &Job) -> Job {
    let source = as_edited(&asked.source);
    let edits = asked.options.device.as_ref().map(|id| edit::set_device(&source, id)).unwrap_or_default();
    let options = Options { files: asked.options.files.clone(), ..Options::default() };
    Job { source: edit::apply(&source, &edits), options }
}

fn as_edited(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

impl Snapshot {
    /// `report` is that of [`embedded`]`(asked)`.
    pub fn new(asked: &Job, report: Report) -> Result<Self, Diagnostic> {
        let job = embedded(asked);
        let asked_source = as_edited(&asked.source);
        let name = |id| {
            let DeviceInfo { id, name, dialect, .. } = Device::bundled(id)?.info();
            Ok(DeviceName { id, name, dialect })
        };
        Ok(Self {
            model: MODEL,
            example: examples::all().into_iter().find(|example| as_edited(example.source) == asked_source),
            asked_source,
            asked_device: asked.options.device.clone(),
            outline: lang::outline_with(&job.source, &job.options.files),
            device: DeviceInfo { figures: Vec::new(), ..Device::bundled(&report.device)?.info() },
            devices: device::ids().into_iter().map(name).try_collect_vec()?,
            hints: hint::catalogue().to_vec(),
            answer: compare::answer(&job, &(&report).into(), None),
            report,
            source: job.source,
            files: job.options.files,
        })
    }
}
