//! The cache hints by name. What one does on a given chip is the device file's business.

mod access;
mod list;
mod table;

pub use access::{Hinting, Operation, OwnHints};
pub use list::{check, check_windows, format_list, in_slot, parse_list, replace_slot};
pub use table::{ALL, HintInfo, HintKind};
pub(crate) use table::{Applies, Qualifier, Spellings};

use crate::collect::Collect;
use crate::diagnostic::Diagnostic;
use crate::real;
use serde::{Deserialize, Serialize};
use std::fmt;

/// A hint with its argument: a fraction, a hit ratio or a prefetch size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hint {
    pub kind: HintKind,
    pub argument: Option<f64>,
    /// The part of the buffer that `l2_persist` covers, if not all of it.
    pub window: Option<Window>,
}

/// A range of a buffer's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub start: u64,
    pub bytes: u64,
}

/// The control that owns a hint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Slot {
    L1,
    L2,
    Store,
    Prefetch,
}

/// What goes in a hint's parentheses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum HintArgument {
    /// Optional; above 0 and at most 1.
    Fraction,
    /// Optional; from 0 to 1.
    HitRatio,
    /// Required; 64, 128 or 256.
    Bytes,
}

/// Describes every hint, in the order of [`ALL`].
pub fn catalogue() -> &'static [HintInfo] {
    table::CATALOGUE
}

impl HintKind {
    pub fn info(self) -> &'static HintInfo {
        &catalogue()[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.info().name
    }

    pub fn slot(self) -> Slot {
        self.info().slot
    }

    pub fn named(name: &str) -> Result<Self, Diagnostic> {
        ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(|| {
            let names = ALL.map(Self::name);
            Diagnostic::error(None, format!("unknown hint `{name}`"))
                .with_help(format!("the hints are {}", names.join(", ")))
                .suggest(name, &names)
        })
    }

    /// The hint of a CUDA intrinsic such as `__ldcg`.
    pub fn from_intrinsic(name: &str) -> Option<Self> {
        ALL.into_iter().find(|kind| !name.is_empty() && kind.spellings().cuda == name)
    }

    pub(crate) fn spellings(self) -> &'static Spellings {
        &self.info().spellings
    }

    /// Its kind of PTX qualifier.
    pub(crate) fn qualifier(self) -> Option<Qualifier> {
        self.spellings().ptx.map(|(qualifier, _)| qualifier)
    }

    /// Whether PTX counts it among the cache operators, of which an instruction has one.
    pub(crate) fn is_operator(self) -> bool {
        self.qualifier() == Some(Qualifier::Operator)
    }

    pub(crate) fn suits(self, store: bool) -> bool {
        self.info().on != if store { Applies::Loads } else { Applies::Stores }
    }
}

impl Hint {
    /// Checks the argument.
    pub fn new(kind: HintKind, argument: Option<f64>) -> Result<Self, Diagnostic> {
        let wanted = match (kind.info().argument, argument) {
            (None, Some(_)) => "no argument",
            (Some(HintArgument::Fraction), Some(x)) if !(x > 0.0 && x <= 1.0) => "a fraction above 0 and at most 1",
            (Some(HintArgument::HitRatio), Some(x)) if !(0.0..=1.0).contains(&x) => "a hit ratio from 0 to 1",
            (Some(HintArgument::Bytes), x) if !matches!(x, Some(64.0 | 128.0 | 256.0)) => "a size of 64, 128 or 256",
            _ => return Ok(Self { kind, argument, window: None }),
        };
        Err(Diagnostic::error(None, format!("`{}` takes {wanted}", kind.name())))
    }

    /// From all that stands in its parentheses. After `l2_persist`'s hit ratio may come a first byte and a size.
    pub fn with_arguments(kind: HintKind, arguments: &[f64]) -> Result<Self, Diagnostic> {
        let is_size = |number: f64| number >= 0.0 && number.fract() == 0.0 && number < (1u64 << 53) as f64;
        match (kind, arguments) {
            (_, [] | [_]) => Self::new(kind, arguments.first().copied()),
            (HintKind::L2Persist, &[ratio, start, bytes]) if is_size(start) && is_size(bytes) && bytes > 0.0 => {
                let window = Some(Window { start: start as u64, bytes: bytes as u64 });
                Ok(Self { window, ..Self::new(kind, Some(ratio))? })
            }
            (HintKind::L2Persist, _) => {
                let message = "`l2_persist` takes a hit ratio, and may then take a first byte and a size above 0";
                Err(Diagnostic::error(None, message).with_help("`l2_persist(1, 0, 4096)` keeps the first 4096 bytes"))
            }
            _ => Self::new(kind, Some(f64::NAN)),
        }
    }

    /// Reads `name` or `name(arguments)`.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let text = text.trim();
        let Some((name, rest)) = text.split_once('(') else { return Self::new(HintKind::named(text)?, None) };
        let numbers = rest.strip_suffix(')').unwrap_or_default().split(',');
        let arguments: Vec<f64> = numbers.map(|number| real::parse(number.trim()).unwrap_or(f64::NAN)).collect_vec();
        Self::with_arguments(HintKind::named(name.trim())?, &arguments)
    }

    /// The hint that a PTX qualifier, without its dot, gives a load or a store.
    pub fn from_ptx(qualifier: &str, store: bool) -> Option<Self> {
        let prefetches =
            [64.0, 128.0, 256.0].map(|bytes| Self { argument: Some(bytes), ..HintKind::L2Prefetch.into() });
        let mut hints = ALL.into_iter().map(Self::from).chain(prefetches);
        hints.find(|hint| hint.kind.suits(store) && hint.ptx().as_deref() == Some(qualifier))
    }

    /// Its argument of `tl.load` or `tl.store`. Triton has no fractions, and no volatile store.
    pub(crate) fn triton(&self, store: bool) -> Option<&'static str> {
        let fits = self.argument.is_none_or(|share| share == 1.0) && !(store && self.kind == HintKind::Volatile);
        Some(self.kind.spellings().triton).filter(|argument| fits && !argument.is_empty())
    }

    /// Its PTX qualifier, without the dot.
    pub fn ptx(&self) -> Option<String> {
        match self.kind.spellings().ptx? {
            (Qualifier::PrefetchSize, level) => Some(format!("{level}{}B", self.argument? as u32)),
            (_, qualifier) => Some(qualifier.to_owned()),
        }
    }
}

impl From<HintKind> for Hint {
    fn from(kind: HintKind) -> Self {
        Self { kind, argument: None, window: None }
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.kind.name())?;
        let Some(argument) = self.argument else { return Ok(()) };
        // Integer formatting keeps the float printer out of the wasm.
        let billionths = (argument * 1e9 + 0.5) as u64;
        let digits = format!("{}.{:09}", billionths / 1_000_000_000, billionths % 1_000_000_000);
        let window = self.window.map(|Window { start, bytes }| format!(", {start}, {bytes}")).unwrap_or_default();
        write!(f, "({}{window})", digits.trim_end_matches('0').trim_end_matches('.'))
    }
}
