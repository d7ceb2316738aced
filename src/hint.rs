//! The cache hints by name. What one does on a given chip is the device file's business.

use crate::diagnostic::Diagnostic;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum HintKind {
    L1Bypass,
    L2Disable,
    LdCa,
    LdCs,
    LdLu,
    LdCv,
    LdNc,
    StWb,
    StCg,
    StCs,
    StWt,
    Volatile,
    L1EvictFirst,
    L1EvictLast,
    L1NoAllocate,
    L2EvictFirst,
    L2EvictLast,
    L2Prefetch,
    L2Persist,
}

/// A hint with its argument: a fraction, a hit ratio or a prefetch size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hint {
    pub kind: HintKind,
    pub argument: Option<f64>,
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

/// A hint as a menu or a tooltip presents it.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HintInfo {
    pub name: &'static str,
    pub slot: Slot,
    pub label: &'static str,
    pub argument: Option<HintArgument>,
    pub help: &'static str,
}

/// Every hint, with L1 bypass and L2 disable first.
pub const ALL: [HintKind; 19] = {
    use HintKind::*;
    [
        L1Bypass,
        L2Disable,
        LdCa,
        LdCs,
        LdLu,
        LdCv,
        LdNc,
        StWb,
        StCg,
        StCs,
        StWt,
        Volatile,
        L1EvictFirst,
        L1EvictLast,
        L1NoAllocate,
        L2EvictFirst,
        L2EvictLast,
        L2Prefetch,
        L2Persist,
    ]
};

/// In the order of [`ALL`].
static CATALOGUE: [HintInfo; 19] = [
    HintInfo {
        name: "l1_bypass",
        slot: Slot::L1,
        label: "L1 bypass",
        argument: None,
        help: "Loads skip L1 and are cached in L2 only (ld.global.cg, __ldcg). It leaves L1 to other data; it does not make a miss faster.",
    },
    HintInfo {
        name: "l2_disable",
        slot: Slot::L2,
        label: "L2 disable",
        argument: None,
        help: "Loads and stores never allocate in L2 (Ascend's CACHE_MODE_DISABLE). It helps data that is touched once and hurts data that is reused. NVIDIA has no such instruction.",
    },
    HintInfo {
        name: "ld_ca",
        slot: Slot::L1,
        label: "Cache at all levels",
        argument: None,
        help: "Loads allocate in L1 and L2 at normal priority (ld.global.ca, __ldca).",
    },
    HintInfo {
        name: "ld_cs",
        slot: Slot::L1,
        label: "Streaming load",
        argument: None,
        help: "Loads allocate in L1 and L2, first in line for eviction (ld.global.cs, __ldcs). This is not a bypass.",
    },
    HintInfo {
        name: "ld_lu",
        slot: Slot::L1,
        label: "Last use",
        argument: None,
        help: "Says that the line will not be read again (ld.global.lu, __ldlu).",
    },
    HintInfo {
        name: "ld_cv",
        slot: Slot::L1,
        label: "Fetch again",
        argument: None,
        help: "Loads never reuse a line in L1 (ld.global.cv, __ldcv). Device memory still hits in L2.",
    },
    HintInfo {
        name: "ld_nc",
        slot: Slot::L1,
        label: "Read-only path",
        argument: None,
        help: "Loads take the non-coherent path (ld.global.nc, __ldg), as through a const __restrict__ pointer. It is a separate cache on Kepler, and L1 itself since.",
    },
    HintInfo {
        name: "st_wb",
        slot: Slot::Store,
        label: "Write back",
        argument: None,
        help: "Stores stay in L2 until they are evicted (st.global.wb, __stwb), as plain stores do.",
    },
    HintInfo {
        name: "st_cg",
        slot: Slot::Store,
        label: "Store to L2 only",
        argument: None,
        help: "Stores skip L1 (st.global.cg, __stcg).",
    },
    HintInfo {
        name: "st_cs",
        slot: Slot::Store,
        label: "Streaming store",
        argument: None,
        help: "Stored lines are first in line for eviction (st.global.cs, __stcs).",
    },
    HintInfo {
        name: "st_wt",
        slot: Slot::Store,
        label: "Write through",
        argument: None,
        help: "Stores write through L2 to host memory (st.global.wt, __stwt). Device memory is still written back.",
    },
    HintInfo {
        name: "volatile",
        slot: Slot::L1,
        label: "Volatile",
        argument: None,
        help: "Every access goes to L2 (ld.volatile, st.volatile). Of the other qualifiers, it takes only a prefetch size.",
    },
    HintInfo {
        name: "l1_evict_first",
        slot: Slot::L1,
        label: "L1 evict first",
        argument: None,
        help: "Loaded lines are the first to leave L1 (L1::evict_first).",
    },
    HintInfo {
        name: "l1_evict_last",
        slot: Slot::L1,
        label: "L1 evict last",
        argument: None,
        help: "Loaded lines are the last to leave L1 (L1::evict_last). They are not pinned.",
    },
    HintInfo {
        name: "l1_no_allocate",
        slot: Slot::L1,
        label: "L1 no allocate",
        argument: None,
        help: "A load that misses L1 takes no line there (L1::no_allocate).",
    },
    HintInfo {
        name: "l2_evict_first",
        slot: Slot::L2,
        label: "L2 evict first",
        argument: Some(HintArgument::Fraction),
        help: "Lines are the first to leave L2 (createpolicy.fractional.L2::evict_first). An optional fraction applies it to part of the buffer.",
    },
    HintInfo {
        name: "l2_evict_last",
        slot: Slot::L2,
        label: "L2 evict last",
        argument: Some(HintArgument::Fraction),
        help: "Lines are the last to leave L2 (createpolicy.fractional.L2::evict_last). An optional fraction applies it to part of the buffer.",
    },
    HintInfo {
        name: "l2_prefetch",
        slot: Slot::Prefetch,
        label: "L2 prefetch",
        argument: Some(HintArgument::Bytes),
        help: "A load that misses L2 brings in 64, 128 or 256 bytes (L2::64B, L2::128B, L2::256B).",
    },
    HintInfo {
        name: "l2_persist",
        slot: Slot::L2,
        label: "L2 persist",
        argument: Some(HintArgument::HitRatio),
        help: "An access policy window keeps the buffer in the part of L2 that l2_set_aside reserves. With a hit ratio, that share of its lines persists and the rest stream.",
    },
];

/// Describes every hint, in the order of [`ALL`].
pub fn catalogue() -> &'static [HintInfo] {
    &CATALOGUE
}

impl HintKind {
    pub fn info(self) -> &'static HintInfo {
        &CATALOGUE[self as usize]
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

    /// Why one buffer cannot have both hints, if it cannot.
    pub fn conflict(self, other: Self) -> Option<&'static str> {
        use HintKind::*;
        let either = |a: Self, b: Self| match (a, b) {
            _ if a == b => Some("a hint is given once"),
            (Volatile, L2Prefetch | L2Persist | L2Disable) => None,
            (Volatile, _) => Some("a volatile access takes no cache operator or eviction priority"),
            (LdNc, LdLu | LdCv) => Some("ld.global.nc takes only the .ca, .cg and .cs operators"),
            _ if a == LdNc || b == LdNc || b == Volatile || a.slot() != b.slot() => None,
            _ if a.slot() == Slot::L1 => Some("a load carries one cache operator or one L1 priority"),
            _ if a.slot() == Slot::L2 => Some("a buffer has one L2 policy"),
            _ => Some("a store carries one cache operator"),
        };
        either(self, other).or(either(other, self))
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
            _ => return Ok(Self { kind, argument }),
        };
        Err(Diagnostic::error(None, format!("`{}` takes {wanted}", kind.name())))
    }

    /// Reads `name` or `name(argument)`.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let text = text.trim();
        let Some((name, rest)) = text.split_once('(') else { return Self::new(HintKind::named(text)?, None) };
        let number = rest.strip_suffix(')').and_then(|number| number.trim().parse().ok());
        Self::new(HintKind::named(name.trim())?, Some(number.unwrap_or(f64::NAN)))
    }
}

impl From<HintKind> for Hint {
    fn from(kind: HintKind) -> Self {
        Self { kind, argument: None }
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.kind.name())?;
        let Some(argument) = self.argument else { return Ok(()) };
        // Integer formatting keeps the float printer out of the wasm.
        let billionths = (argument * 1e9 + 0.5) as u64;
        let digits = format!("{}.{:09}", billionths / 1_000_000_000, billionths % 1_000_000_000);
        write!(f, "({})", digits.trim_end_matches('0').trim_end_matches('.'))
    }
}

/// Reads and checks a comma-separated list. `default` is the empty list.
pub fn parse_list(text: &str) -> Result<Vec<Hint>, Diagnostic> {
    let items = text.split(',').filter(|item| !matches!(item.trim(), "" | "default"));
    let hints = items.map(Hint::parse).collect::<Result<Vec<_>, _>>()?;
    check(&hints)?;
    Ok(hints)
}

/// The inverse of [`parse_list`].
pub fn format_list(hints: &[Hint]) -> String {
    if hints.is_empty() { "default".into() } else { hints.iter().map(Hint::to_string).collect::<Vec<_>>().join(", ") }
}

/// Refuses hints that one buffer cannot have together.
pub fn check(hints: &[Hint]) -> Result<(), Diagnostic> {
    for (index, later) in hints.iter().enumerate() {
        for earlier in &hints[..index] {
            if let Some(reason) = earlier.kind.conflict(later.kind) {
                let message = format!("`{earlier}` and `{later}` cannot be combined");
                return Err(Diagnostic::error(None, message).with_help(reason));
            }
        }
    }
    Ok(())
}

/// Puts `choice` in a slot. Hints of other slots stay, unless they cannot be combined with it.
pub fn replace_slot(hints: &[Hint], slot: Slot, choice: Option<Hint>) -> Vec<Hint> {
    let stays =
        |hint: &Hint| hint.kind.slot() != slot && choice.is_none_or(|new| new.kind.conflict(hint.kind).is_none());
    let place = hints.iter().take_while(|hint| hint.kind.slot() != slot).filter(|hint| stays(hint)).count();
    let mut kept: Vec<Hint> = hints.iter().copied().filter(stays).collect();
    if let Some(choice) = choice {
        kept.insert(place, choice);
    }
    kept
}

/// The hint that a slot's control shows. `ld_nc` gives way to a hint that it is combined with.
pub fn in_slot(hints: &[Hint], slot: Slot) -> Option<Hint> {
    hints.iter().copied().filter(|hint| hint.kind.slot() == slot).min_by_key(|hint| hint.kind == HintKind::LdNc)
}
