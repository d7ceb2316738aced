//! The constants that the user offers for tuning, such as a block order's group size.

use super::change::Change;
use crate::Diagnostic;
use crate::collect::Collect;
use crate::compare::Pattern;
use serde::Deserialize;
use std::iter::once;

const MOST_RUNS: usize = 64;

/// A constant whose value does not change what the kernel computes.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Tuning {
    pub constant: String,
    /// With none, its value is doubled up to four times and halved up to twice.
    pub values: Vec<i64>,
}

/// Each value of each constant, with the others as they stand.
pub(super) fn changes(pattern: &Pattern, tunings: &[Tuning]) -> Result<Vec<Change>, Vec<Diagnostic>> {
    let mut changes = vec![];
    for Tuning { constant, values } in tunings {
        let now = pattern.constant(constant)?;
        let doubled = (1..=4).filter_map(|times| now.checked_mul(1 << times));
        let around: Vec<i64> = [now / 4, now / 2].into_iter().filter(|&value| value != 0).chain(doubled).collect_vec();
        let values = if values.is_empty() { &around } else { values };
        let change = |&value| Change { constants: once((constant.clone(), value)).collect(), ..Change::default() };
        changes.extend(values.iter().filter(|&&value| value != now).map(change));
    }
    if changes.len() > MOST_RUNS {
        return Err(vec![Diagnostic::error(None, format!("advice tries at most {MOST_RUNS} values of constants"))]);
    }
    Ok(changes)
}
