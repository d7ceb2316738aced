//! Devices as data: a TOML file for each architecture and each card, and what a hint or a setting means there.
//!
//! Generations differ by their figures. No code path is named after a product.

mod bundled;
mod features;
mod fields;
mod figures;
mod file;
mod inherit;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod manual;
mod occupancy;
mod policy;
mod units;
mod value;

pub use bundled::ids;
pub use figures::Figures;
pub(crate) use occupancy::Occupancy;
pub(crate) use policy::{L1Use, Policy, Priority};
pub use units::{Kib, Mib, Size};

use crate::diagnostic::{Diagnostic, Span};
use crate::hint::{self, Hint, HintKind};
use crate::ir::Dialect;
use crate::map::Map;
use crate::options::Options;
use serde::Serialize;

/// The device of a pattern that names none.
pub const DEFAULT: &str = "h200";

#[derive(Clone, Debug, PartialEq)]
pub struct Device {
    pub id: String,
    pub name: String,
    pub dialect: Dialect,
    pub checked: Checked,
    pub checked_note: String,
    /// The usual error of a predicted time, as a share.
    pub time_error: f64,
    pub figures: Figures,
    real_hints: Vec<HintKind>,
    ignored_hints: Vec<HintKind>,
    shared_split: SharedSplit,
    /// The sizes that shared memory can take, in bytes, smallest first.
    shared_sizes: Vec<u32>,
    provenance: Vec<Figure>,
    /// For an architecture: the card whose rates it holds.
    reference_card: Option<&'static str>,
    /// The figures that a file of format 1 took from another card, though it changed what they follow from.
    pub(crate) unscaled: Vec<&'static str>,
}

/// How far a device's results have been checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Checked {
    Counters,
    Published,
    Unchecked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Support {
    Real,
    /// Accepted, with no effect.
    Ignored,
    /// The device lacks it; the model shows what it would do.
    WhatIf,
}

/// Who divides the pool between L1 and shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SharedSplit {
    /// The driver, for each launch, guided by `shared_carveout`.
    Carveout,
    /// `cache_config`, and without one the last launch's split.
    Preference,
    /// Nobody: they are separate.
    Fixed,
}

/// One number of a device, and where it comes from.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Figure {
    pub key: &'static str,
    pub value: f64,
    /// `documented`, `measured`, `fitted` or `assumed`.
    pub grade: &'static str,
    pub source: String,
}

/// A device as a front end shows it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct DeviceInfo {
    pub id: String,
    pub name: String,
    pub dialect: Dialect,
    pub checked: Checked,
    pub checked_note: String,
    pub time_error: f64,
    pub sms: u32,
    /// With the least shared memory; 0 where there is no L1.
    pub l1_bytes: u32,
    pub l2_bytes: u32,
    pub l2_partitions: u32,
    pub max_set_aside_bytes: u32,
    pub hints: Map<HintKind, Support>,
    pub figures: Vec<Figure>,
}

impl Device {
    pub fn bundled(id: &str) -> Result<Self, Diagnostic> {
        bundled::load(id).map_err(|message| {
            Diagnostic::error(None, message).with_help(format!("the devices are {}", ids().join(", ")))
        })
    }

    pub fn from_toml(text: &str) -> Result<Self, Diagnostic> {
        file::read(text).map_err(|message| Diagnostic::error(None, format!("bad device file: {message}")))
    }

    /// The caller's choice, or else the pattern's, or else the default.
    pub fn select(options: &Options, in_pattern: Option<&(String, Span)>) -> Result<Self, Diagnostic> {
        match (&options.device_file, &options.device, in_pattern) {
            (Some(text), ..) => Self::from_toml(text),
            (_, Some(id), _) => Self::bundled(id),
            (.., Some((id, span))) => Self::bundled(id).map_err(|error| Diagnostic { span: Some(*span), ..error }),
            _ => Self::bundled(DEFAULT),
        }
    }

    pub fn support(&self, hint: HintKind) -> Support {
        if self.real_hints.contains(&hint) {
            Support::Real
        } else if self.ignored_hints.contains(&hint) {
            Support::Ignored
        } else {
            Support::WhatIf
        }
    }

    /// The same, for a hint with its argument.
    pub(crate) fn support_of(&self, hint: &Hint) -> Support {
        let is_too_wide =
            hint.kind == HintKind::L2Prefetch && hint.argument == Some(256.0) && self.figures.cuda_arch < 800;
        match self.support(hint.kind) {
            Support::Real if is_too_wide => Support::WhatIf,
            support => support,
        }
    }

    pub fn info(&self) -> DeviceInfo {
        DeviceInfo {
            id: self.id.clone(),
            name: self.name.clone(),
            dialect: self.dialect,
            checked: self.checked,
            checked_note: self.checked_note.clone(),
            time_error: self.time_error,
            sms: self.figures.sms,
            l1_bytes: self.l1_bytes(self.shared_sizes[0]),
            l2_bytes: self.figures.l2_mib.bytes() as u32,
            l2_partitions: self.figures.l2_partitions,
            max_set_aside_bytes: self.figures.max_set_aside_mib.bytes() as u32,
            hints: hint::ALL.into_iter().map(|kind| (kind, self.support(kind))).collect(),
            figures: self.provenance.clone(),
        }
    }
}
