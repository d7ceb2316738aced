//! A report as it is read back, and what has grown since it was stored.

use super::{Totals, Unit, pair_by_name};
use crate::collect::Collect;
use crate::report::{Access, AccessKind, Counters, Rates, Report};
use serde::Deserialize;

/// The part of a `Report` that a comparison by launch and by line needs. A serialised report reads as one.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct StoredReport {
    #[serde(default)]
    pub model: String,
    pub device: String,
    pub estimated: bool,
    pub total: Totals,
    pub launches: Vec<StoredLaunch>,
    accesses: Vec<StoredAccess>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct StoredLaunch {
    pub kernel: String,
    pub counters: Counters,
    #[serde(default)]
    pub time_margin: f64,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct StoredAccess {
    buffer: String,
    kind: AccessKind,
    requests: f64,
    sectors_per_request: f64,
    rates: Rates,
}

impl From<&Report> for StoredReport {
    fn from(report: &Report) -> Self {
        let launches = report.launches.iter();
        Self {
            model: report.model.to_owned(),
            device: report.device.clone(),
            estimated: report.estimated,
            total: (&report.total).into(),
            launches: launches
                .map(|l| StoredLaunch {
                    kernel: l.kernel.clone(),
                    counters: l.summary.counters.clone(),
                    time_margin: l.summary.time_margin,
                })
                .collect_vec(),
            accesses: report.accesses.iter().map(StoredAccess::from).collect_vec(),
        }
    }
}

impl From<&Access> for StoredAccess {
    fn from(Access { buffer, kind, requests, sectors_per_request, rates, .. }: &Access) -> Self {
        let (buffer, rates) = (buffer.clone(), rates.clone());
        Self { buffer, kind: *kind, requests: *requests, sectors_per_request: *sectors_per_request, rates }
    }
}

/// A link on which traffic can grow: a buffer's bytes on it, and the part of an access's sectors that cross it.
struct Link {
    name: &'static str,
    bytes: fn(&Counters) -> f64,
    share: fn(&Rates) -> f64,
}

const DRAM: Link = Link {
    name: "DRAM traffic",
    bytes: |c| c.bytes.dram_to_l2 + c.bytes.l2_to_dram,
    share: |rates| (1.0 - rates.l1_hit.unwrap_or(0.0)) * (1.0 - rates.l2_avoids_dram.unwrap_or(0.0)),
};
const L2: Link = Link {
    name: "L2 traffic",
    bytes: |c| c.bytes.l2_to_l1 + c.bytes.l1_to_l2,
    share: |rates| 1.0 - rates.l1_hit.unwrap_or(0.0),
};
const L1: Link = Link { name: "L1 traffic", bytes: |c| c.bytes.l1_to_sm + c.bytes.sm_to_l1, share: |_| 1.0 };

/// A figure then and now.
#[derive(Clone, Debug, PartialEq)]
pub struct Growth {
    pub name: &'static str,
    pub unit: Unit,
    pub before: f64,
    pub now: f64,
}

impl Growth {
    pub fn exceeds(&self, share: f64) -> bool {
        self.now > (1.0 + share) * self.before
    }

    /// "from 8 MiB to 16 MiB"
    pub fn range(&self) -> String {
        format!("from {} to {}", self.unit.format(self.before), self.unit.format(self.now))
    }
}

/// Where the traffic grew most.
pub struct Culprit<'a> {
    pub buffer: &'a str,
    pub growth: Growth,
    pub access: Option<&'a Access>,
}

impl StoredReport {
    /// On the slowest link whose traffic grew by more than `share`, the buffer and the access that grew most.
    pub fn culprit<'a>(&self, now: &'a Report, share: f64) -> Option<Culprit<'a>> {
        let grew = |link: &Link| link.growth(Some(&self.total.counters), &now.total.counters).exceeds(share);
        let link = [DRAM, L2, L1].into_iter().find(grew)?;
        let buffers =
            now.total.buffers.iter().map(|(name, now)| (name, link.growth(self.total.buffers.get(name), now)));
        let (buffer, growth) = buffers.max_by(|(_, a), (_, b)| (a.now - a.before).total_cmp(&(b.now - b.before)))?;

        // An edit moves lines, so accesses pair by their kind and their order.
        let old: Vec<&StoredAccess> = self.accesses.iter().filter(|access| access.buffer == *buffer).collect_vec();
        let new: Vec<&Access> = now.accesses.iter().filter(|access| access.buffer == *buffer).collect_vec();
        let places = pair_by_name(
            &new.iter().map(|access| access.kind).collect_vec(),
            &old.iter().map(|access| access.kind).collect_vec(),
        );
        let added = |(access, place): (&'a Access, Option<usize>)| {
            (access, link.sectors(&access.into()) - place.map_or(0.0, |place| link.sectors(old[place])))
        };
        let access = new.into_iter().zip(places).map(added).max_by(|a, b| a.1.total_cmp(&b.1));
        Some(Culprit { buffer, growth, access: access.map(|(access, _)| access) })
    }
}

impl Link {
    fn growth(&self, before: Option<&Counters>, now: &Counters) -> Growth {
        Growth { name: self.name, unit: Unit::Bytes, before: before.map_or(0.0, self.bytes), now: (self.bytes)(now) }
    }

    fn sectors(&self, access: &StoredAccess) -> f64 {
        access.requests * access.sectors_per_request * (self.share)(&access.rates)
    }
}
