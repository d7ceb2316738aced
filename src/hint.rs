//! The cache hints by name. What one does on a given chip is the device file's business.

use serde::{Deserialize, Serialize};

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

impl HintKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::L1Bypass => "l1_bypass",
            Self::L2Disable => "l2_disable",
            Self::LdCa => "ld_ca",
            Self::LdCs => "ld_cs",
            Self::LdLu => "ld_lu",
            Self::LdCv => "ld_cv",
            Self::LdNc => "ld_nc",
            Self::StWb => "st_wb",
            Self::StCg => "st_cg",
            Self::StCs => "st_cs",
            Self::StWt => "st_wt",
            Self::Volatile => "volatile",
            Self::L1EvictFirst => "l1_evict_first",
            Self::L1EvictLast => "l1_evict_last",
            Self::L1NoAllocate => "l1_no_allocate",
            Self::L2EvictFirst => "l2_evict_first",
            Self::L2EvictLast => "l2_evict_last",
            Self::L2Prefetch => "l2_prefetch",
            Self::L2Persist => "l2_persist",
        }
    }
}
