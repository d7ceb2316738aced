//! What set the time of a launch, and of a run.

use super::{Launch, Limit};
use crate::device::Device;
use crate::map::Map;
use serde::{Deserialize, Serialize};

/// A resource that is busy for this share of the time is what set it.
const SATURATED: f64 = 0.75;
/// A second resource that is busy for this share of the busiest's time would be the limit after a small change.
const NEARLY_AS_BUSY: f64 = 0.85;
/// Launches that take less of a run's time than this do not explain it.
const NOTABLE: f64 = 0.1;

/// A part of the time, and what set it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Bound {
    pub limit: Limit,
    /// Another resource that is nearly as full.
    pub also: Option<Limit>,
    /// Of the time, from 0 to 1.
    pub share: f64,
}

impl Bound {
    /// `busy_ns` has the busiest link of each kind.
    pub(super) fn of_launch(busy_ns: &Map<Limit, f64>, time_ns: f64) -> Self {
        let overhead = busy_ns.get(&Limit::LaunchOverhead).copied().unwrap_or(0.0);
        let busiest_but = |except: Limit| {
            let others = busy_ns.iter().filter(|(limit, _)| ![Limit::LaunchOverhead, except].contains(limit));
            others.map(|(&limit, &busy)| (limit, busy)).max_by(|a, b| a.1.total_cmp(&b.1))
        };
        let (limit, also) = match busiest_but(Limit::LaunchOverhead) {
            _ if overhead >= time_ns / 2.0 => (Limit::LaunchOverhead, None),
            Some((limit, most)) if most >= SATURATED * (time_ns - overhead) => {
                let second = busiest_but(limit).filter(|&(_, busy)| busy >= NEARLY_AS_BUSY * most);
                (limit, second.map(|(limit, _)| limit))
            }
            _ => (Limit::Latency, None),
        };
        Self { limit, also, share: 1.0 }
    }

    fn is_like(&self, other: &Self) -> bool {
        self.limit == other.limit || (self.also, other.also) == (Some(other.limit), Some(self.limit))
    }
}

impl super::Summary {
    /// Of one launch. The device, the kind of limit and any sampling err independently.
    pub(crate) fn margin(&self, device: &Device, sampling_error: f64) -> f64 {
        let figures = &device.figures;
        let of_limit = match self.limit {
            Limit::Dram | Limit::Fabric | Limit::BlockLaunch | Limit::LaunchOverhead => figures.bandwidth_margin,
            _ => figures.other_margin,
        };
        [device.time_error, of_limit, sampling_error].map(|share| share * share).iter().sum::<f64>().sqrt()
    }

    /// Gives a run the limits and the margins of its launches. A link that is full in one launch is not, on average, in several.
    pub(crate) fn of_launches(mut self, launches: &[Launch]) -> Self {
        let whole_ns: f64 = launches.iter().map(|launch| launch.summary.counters.time_ns).sum();
        let mut bounds: Vec<Bound> = vec![];
        for launch in launches {
            let share =
                if whole_ns > 0.0 { launch.summary.counters.time_ns / whole_ns } else { 1.0 / launches.len() as f64 };
            let bound = Bound { share, ..launch.summary.limits[0] };
            self.time_margin += bound.share * launch.summary.time_margin;
            match bounds.iter_mut().find(|earlier| earlier.is_like(&bound)) {
                Some(earlier) => earlier.share += bound.share,
                None => bounds.push(bound),
            }
        }
        if let Some(longest) = bounds.iter().copied().max_by(|a, b| a.share.total_cmp(&b.share)) {
            bounds.retain(|bound| bound.share >= NOTABLE.min(longest.share));
            (self.limit, self.limits) = (longest.limit, bounds);
        }
        self
    }
}
