//! What a caller may change about a run without editing its text.

use crate::files::Files;
use crate::map::Map;
use serde::{Deserialize, Serialize};

/// Overrides and switches for one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct Options {
    /// A bundled device's id, in place of the pattern's `device` line.
    pub device: Option<String>,
    /// The text of a device file, in place of any bundled device.
    pub device_file: Option<String>,
    /// The headers, PTX and data that the pattern names.
    #[cfg_attr(test, ts(type = "Record<string, string | Uint8Array>"))]
    pub files: Files,
    /// New values for top-level constants.
    pub set: Map<String, i64>,
    /// For each buffer, a comma-separated list that replaces its `hint(...)`. `default` clears it.
    pub hints: Map<String, String>,
    /// Sample long launches instead of running them whole.
    pub estimate: bool,
    /// Also record why loads missed and what L2 held. This slows the run.
    pub explain: bool,
}
