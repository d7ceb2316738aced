//! A sweep to start from.

use super::{Metric, Sweep, log_spaced};
use crate::compare::{Choice, Job, Pattern};
use crate::hint::HintKind;
use crate::{Diagnostic, examples};
use std::iter::once;

const POINTS: u32 = 9;

/// A bundled example's own sweep, or else a range around the constant's value, with and without hints.
///
/// With no constant named, it takes the first that the size of a buffer depends on.
pub fn suggest(job: &Job, constant: Option<&str>) -> Result<Sweep, Vec<Diagnostic>> {
    let pattern = job.open()?;
    let own = examples::behind(&pattern).map(|example| example.sweep);
    let constant = match (constant, &own) {
        (Some(name), _) => name.to_owned(),
        (None, Some(sweep)) => sweep.constant.clone(),
        (None, None) => first_size(&pattern)?,
    };
    let value = pattern.constant(&constant)?;
    let mut sweep = own.unwrap_or_else(|| Sweep { choices: choices(&pattern), ..Sweep::default() });
    if sweep.constant != constant {
        sweep = Sweep { values: around(job, &constant, value), constant, metric: Metric::TimeNs, ..sweep };
    }
    Ok(with_written(job, sweep)?.0)
}

/// The sweep with a curve for the pattern's hints as they stand, and that curve's place.
pub fn with_written(job: &Job, mut sweep: Sweep) -> Result<(Sweep, usize), Vec<Diagnostic>> {
    let pattern = job.open()?;
    let is_written =
        |choice: &Choice| choice.apply(job).open().is_ok_and(|p| p.changes_from(&pattern, None).is_empty());
    let place = sweep.choices.iter().position(is_written).unwrap_or_else(|| {
        sweep.choices.push(pattern.choice());
        sweep.choices.len() - 1
    });
    Ok((sweep, place))
}

fn first_size(pattern: &Pattern) -> Result<String, Vec<Diagnostic>> {
    let constants = pattern.constants();
    let sizes_a_buffer = |(name, value): &&(String, i64)| {
        let halved = pattern.job.with(name, value / 2).compile();
        halved.is_ok_and(|p| p.buffers.iter().zip(&pattern.program.buffers).any(|(a, b)| a.length != b.length))
    };
    let found = constants.iter().find(sizes_a_buffer).or(constants.first());
    found.map(|(name, _)| name.clone()).ok_or_else(|| {
        let help = "declare one, such as `const int N = 16 * MiB;`, and size a buffer with it";
        vec![Diagnostic::error(None, "the pattern has no constant to sweep").with_help(help)]
    })
}

/// Mostly downwards, as larger values cost more to run, and without those that the pattern refuses.
fn around(job: &Job, constant: &str, value: i64) -> Vec<i64> {
    let mut values = log_spaced(value / 64, value.saturating_mul(4).max(32), POINTS);
    values.retain(|&value| job.with(constant, value).compile().is_ok());
    if let Err(place) = values.binary_search(&value) {
        values.insert(place, value);
    }
    values
}

/// No hints, and if none are written, the device's own kind of bypass on the largest buffer that is read.
fn choices(pattern: &Pattern) -> Vec<Choice> {
    let mut choices = vec![pattern.unhinted()];
    let bypass = [HintKind::L1Bypass, HintKind::L2Disable].into_iter().find(|&hint| pattern.has(hint));
    let uses = crate::passes::points_to::uses(&pattern.program);
    let read = pattern.program.buffers.iter().zip(uses).filter(|(_, uses)| uses.loaded).map(|(buffer, _)| buffer);
    let largest = read.rev().max_by_key(|buffer| buffer.length * u64::from(buffer.element_bytes));
    if let (Some(hint), Some(buffer)) = (bypass, largest)
        && !pattern.is_hinted()
    {
        choices
            .push(Choice { hints: once((buffer.name.clone(), hint.name().to_owned())).collect(), ..Choice::default() });
    }
    choices
}
