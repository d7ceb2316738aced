//! A pattern's hints as code for real toolchains. A what-if is never exported.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Form {
    Intrinsics,
    Ptx,
    Cub,
    Triton,
    Window,
    Ascend,
    Benchmark,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Export {
    pub form: Form,
    pub title: &'static str,
    pub file_name: &'static str,
    /// Absent when this form can express none of the hints.
    pub code: Option<String>,
    /// Each thing that the code leaves out, and why.
    pub notes: Vec<String>,
}
