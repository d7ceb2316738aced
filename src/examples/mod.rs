//! The bundled examples, each of which answers one question.

use crate::sweep::Sweep;
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Example {
    /// Its file's name in `examples/`, without `.pattern`.
    pub id: &'static str,
    /// The heading that it has in the gallery.
    pub topic: &'static str,
    pub question: &'static str,
    /// Two lines.
    pub answer: Vec<&'static str>,
    pub device: &'static str,
    /// The pattern, without the header that holds these fields.
    pub source: &'static str,
    pub sweep: Sweep,
    /// Its sweep has points from silicon.
    pub measured: bool,
}
