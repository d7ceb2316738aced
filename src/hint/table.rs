//! Every hint, one row each: what it is called here and in each toolchain.

use super::{HintArgument, Slot};
use serde::{Deserialize, Serialize};

/// A hint as a menu or a tooltip presents it.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HintInfo {
    pub name: &'static str,
    pub slot: Slot,
    pub label: &'static str,
    pub argument: Option<HintArgument>,
    pub help: &'static str,
    #[serde(skip)]
    pub(crate) on: Applies,
    #[serde(skip)]
    pub(crate) spellings: Spellings,
    /// Hints with a like effect, nearest first.
    #[serde(skip)]
    pub(crate) nearest: &'static [HintKind],
}

/// The accesses that a hint is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Applies {
    Loads,
    Stores,
    Both,
}

/// A hint in each toolchain's words; empty where it has none.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spellings {
    /// The qualifier, without its dot.
    pub ptx: Option<(Qualifier, &'static str)>,
    pub cuda: &'static str,
    /// What follows `LOAD_` or `STORE_`.
    pub cub: &'static str,
    /// An argument of `tl.load` or `tl.store`.
    pub triton: &'static str,
    /// A `CacheMode`.
    pub ascend: &'static str,
}

/// The kinds of PTX qualifier, in the order in which an instruction takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Qualifier {
    /// It stands before the state space.
    Semantics,
    Operator,
    Path,
    L1Priority,
    /// It stands on `createpolicy`, whose result the access takes with `.L2::cache_hint`.
    L2Priority,
    /// The size follows, as in `L2::128B`.
    PrefetchSize,
}

const NONE: Spellings = Spellings { ptx: None, cuda: "", cub: "", triton: "", ascend: "" };

macro_rules! hints {
    ($($kind:ident $row:tt)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(test, derive(ts_rs::TS))]
        #[serde(rename_all = "snake_case")]
        pub enum HintKind {
            $($kind,)*
        }

        /// Every hint, with L1 bypass and L2 disable first.
        pub const ALL: [HintKind; CATALOGUE.len()] = [$(HintKind::$kind),*];

        pub(super) const CATALOGUE: &[HintInfo] = {
            use {Applies::*, HintArgument::*, HintKind::*, Qualifier::*};
            &[$(HintInfo $row),*]
        };
    };
}

hints! {
    L1Bypass {
        name: "l1_bypass", label: "L1 bypass", slot: Slot::L1, on: Loads, argument: None,
        help: "Loads skip L1 and are cached in L2 only (ld.global.cg, __ldcg). It leaves L1 to other data; it does not make a miss faster.",
        spellings: Spellings {
            ptx: Some((Operator, "cg")),
            cuda: "__ldcg",
            cub: "CG",
            triton: "cache_modifier=\".cg\"",
            ..NONE
        },
        nearest: &[],
    }
    L2Disable {
        name: "l2_disable", label: "L2 disable", slot: Slot::L2, on: Both, argument: None,
        help: "Loads and stores never allocate in L2 (Ascend's CACHE_MODE_DISABLE). It helps data that is touched once and hurts data that is reused. NVIDIA has no such instruction.",
        spellings: Spellings { ascend: "CACHE_MODE_DISABLE", ..NONE },
        nearest: &[L2EvictFirst, LdCs, L1Bypass],
    }
    LdCa {
        name: "ld_ca", label: "Cache at all levels", slot: Slot::L1, on: Loads, argument: None,
        help: "Loads allocate in L1 and L2 at normal priority (ld.global.ca, __ldca).",
        spellings: Spellings {
            ptx: Some((Operator, "ca")),
            cuda: "__ldca",
            cub: "CA",
            triton: "cache_modifier=\".ca\"",
            ..NONE
        },
        nearest: &[],
    }
    LdCs {
        name: "ld_cs", label: "Streaming load", slot: Slot::L1, on: Loads, argument: None,
        help: "Loads allocate in L1 and L2, first in line for eviction (ld.global.cs, __ldcs). This is not a bypass.",
        spellings: Spellings {
            ptx: Some((Operator, "cs")),
            cuda: "__ldcs",
            cub: "CS",
            triton: "cache_modifier=\".cs\"",
            ..NONE
        },
        nearest: &[L2EvictFirst, L2Disable, L1Bypass],
    }
    LdLu {
        name: "ld_lu", label: "Last use", slot: Slot::L1, on: Loads, argument: None,
        help: "Says that the line will not be read again (ld.global.lu, __ldlu).",
        spellings: Spellings { ptx: Some((Operator, "lu")), cuda: "__ldlu", ..NONE },
        nearest: &[L2EvictFirst, LdCs, L2Disable, L1Bypass],
    }
    LdCv {
        name: "ld_cv", label: "Fetch again", slot: Slot::L1, on: Loads, argument: None,
        help: "Loads never reuse a line in L1 (ld.global.cv, __ldcv). Device memory still hits in L2.",
        spellings: Spellings {
            ptx: Some((Operator, "cv")),
            cuda: "__ldcv",
            cub: "CV",
            triton: "cache_modifier=\".cv\"",
            ..NONE
        },
        nearest: &[L1Bypass, L2Disable],
    }
    LdNc {
        name: "ld_nc", label: "Read-only path", slot: Slot::L1, on: Loads, argument: None,
        help: "Loads take the non-coherent path (ld.global.nc, __ldg), as through a restricted pointer to const. It is a separate cache on Kepler, and L1 itself since.",
        spellings: Spellings { ptx: Some((Path, "nc")), cuda: "__ldg", cub: "LDG", ..NONE },
        nearest: &[LdCa],
    }
    StWb {
        name: "st_wb", label: "Write back", slot: Slot::Store, on: Stores, argument: None,
        help: "Stores stay in L2 until they are evicted (st.global.wb, __stwb), as plain stores do.",
        spellings: Spellings {
            ptx: Some((Operator, "wb")),
            cuda: "__stwb",
            cub: "WB",
            triton: "cache_modifier=\".wb\"",
            ..NONE
        },
        nearest: &[],
    }
    StCg {
        name: "st_cg", label: "Store to L2 only", slot: Slot::Store, on: Stores, argument: None,
        help: "Stores skip L1 (st.global.cg, __stcg).",
        spellings: Spellings {
            ptx: Some((Operator, "cg")),
            cuda: "__stcg",
            cub: "CG",
            triton: "cache_modifier=\".cg\"",
            ..NONE
        },
        nearest: &[],
    }
    StCs {
        name: "st_cs", label: "Streaming store", slot: Slot::Store, on: Stores, argument: None,
        help: "Stored lines are first in line for eviction (st.global.cs, __stcs).",
        spellings: Spellings {
            ptx: Some((Operator, "cs")),
            cuda: "__stcs",
            cub: "CS",
            triton: "cache_modifier=\".cs\"",
            ..NONE
        },
        nearest: &[L2EvictFirst, L2Disable],
    }
    StWt {
        name: "st_wt", label: "Write through", slot: Slot::Store, on: Stores, argument: None,
        help: "Stores write through L2 to host memory (st.global.wt, __stwt). Device memory is still written back.",
        spellings: Spellings {
            ptx: Some((Operator, "wt")),
            cuda: "__stwt",
            cub: "WT",
            triton: "cache_modifier=\".wt\"",
            ..NONE
        },
        nearest: &[],
    }
    Volatile {
        name: "volatile", label: "Volatile", slot: Slot::L1, on: Both, argument: None,
        help: "Every access goes to L2 (ld.volatile, st.volatile). Of the other qualifiers, it takes only a prefetch size.",
        spellings: Spellings { ptx: Some((Semantics, "volatile")), cub: "VOLATILE", triton: "volatile=True", ..NONE },
        nearest: &[L1Bypass, L2Disable],
    }
    L1EvictFirst {
        name: "l1_evict_first", label: "L1 evict first", slot: Slot::L1, on: Loads, argument: None,
        help: "Loaded lines are the first to leave L1 (L1::evict_first).",
        spellings: Spellings { ptx: Some((L1Priority, "L1::evict_first")), ..NONE },
        nearest: &[L2EvictFirst, LdCs, L2Disable, L1Bypass],
    }
    L1EvictLast {
        name: "l1_evict_last", label: "L1 evict last", slot: Slot::L1, on: Loads, argument: None,
        help: "Loaded lines are the last to leave L1 (L1::evict_last). They are not pinned.",
        spellings: Spellings { ptx: Some((L1Priority, "L1::evict_last")), ..NONE },
        nearest: &[LdCa],
    }
    L1NoAllocate {
        name: "l1_no_allocate", label: "L1 no allocate", slot: Slot::L1, on: Loads, argument: None,
        help: "A load that misses L1 takes no line there (L1::no_allocate).",
        spellings: Spellings { ptx: Some((L1Priority, "L1::no_allocate")), ..NONE },
        nearest: &[L1Bypass, L2Disable],
    }
    L2EvictFirst {
        name: "l2_evict_first", label: "L2 evict first", slot: Slot::L2, on: Both, argument: Some(Fraction),
        help: "Lines are the first to leave L2 (createpolicy.fractional.L2::evict_first). An optional fraction applies it to part of the buffer.",
        spellings: Spellings {
            ptx: Some((L2Priority, "L2::evict_first")),
            triton: "eviction_policy=\"evict_first\"",
            ..NONE
        },
        nearest: &[LdCs, L2Disable, L1Bypass],
    }
    L2EvictLast {
        name: "l2_evict_last", label: "L2 evict last", slot: Slot::L2, on: Both, argument: Some(Fraction),
        help: "Lines are the last to leave L2 (createpolicy.fractional.L2::evict_last). An optional fraction applies it to part of the buffer.",
        spellings: Spellings {
            ptx: Some((L2Priority, "L2::evict_last")),
            triton: "eviction_policy=\"evict_last\"",
            ..NONE
        },
        nearest: &[L2Persist],
    }
    L2Prefetch {
        name: "l2_prefetch", label: "L2 prefetch", slot: Slot::Prefetch, on: Loads, argument: Some(Bytes),
        help: "A load that misses L2 brings in 64, 128 or 256 bytes (L2::64B, L2::128B, L2::256B).",
        spellings: Spellings { ptx: Some((PrefetchSize, "L2::")), ..NONE },
        nearest: &[],
    }
    L2Persist {
        name: "l2_persist", label: "L2 persist", slot: Slot::L2, on: Both, argument: Some(HitRatio),
        help: "An access policy window keeps the buffer in the part of L2 that l2_set_aside reserves. With a hit ratio, that share of its lines persists and the rest stream. A first byte and a size may follow the ratio.",
        spellings: NONE,
        nearest: &[L2EvictLast],
    }
}
