//! The figures that a file leaves to the architecture or the card that it extends.

use super::figures::{SPECS, Spec};
use super::units::Kind;
use super::{Device, Figure};
use crate::collect::Collect;

/// How an inherited figure follows others.
enum Rule {
    /// In proportion to their product.
    With(&'static [&'static str]),
    Against(&'static str),
    /// What it adds to `l2_latency` is a fixed time.
    BeyondL2,
}

/// In the order in which they apply. A chip's L2 is taken to be as wide as its SMs need.
const RULES: [(&str, Rule); 13] = [
    ("block_dispatch_ns", Rule::Against("clock_mhz")),
    ("l2_slices", Rule::With(&["sms"])),
    ("l2_gbps", Rule::With(&["l2_slices", "clock_mhz"])),
    ("l2_requests_per_ns", Rule::With(&["l2_slices", "clock_mhz"])),
    ("fabric_gbps", Rule::With(&["l2_slices", "clock_mhz"])),
    ("sm_read_total_gbps", Rule::With(&["l2_gbps"])),
    ("default_set_aside_mib", Rule::With(&["l2_mib"])),
    ("max_set_aside_mib", Rule::With(&["l2_mib"])),
    ("dram_latency", Rule::BeyondL2),
    ("dram_stall_cycles", Rule::With(&["clock_mhz"])),
    ("dram_read_gbps", Rule::With(&["dram_peak_gbps"])),
    ("dram_peak_gbps", Rule::With(&["dram_read_gbps"])),
    ("dram_write_gbps", Rule::With(&["dram_read_gbps"])),
];

/// What the vendor documents of these holds for one card, and not for its architecture.
const OF_A_CARD: [&str; 4] = ["sms", "clock_mhz", "l2_mib", "dram_peak_gbps"];

/// A file that extends another.
pub(super) struct Heir<'a> {
    pub parent: &'a Device,
    pub id: &'a str,
    pub is_architecture: bool,
    /// Format 1 takes a card's figures as they are.
    pub scales: bool,
}

impl Heir<'_> {
    /// A new card that extends an architecture would otherwise pass, in part, for that architecture's reference card.
    pub fn check(&self, given: &[Figure]) -> Result<(), String> {
        let is_given = |key: &str| given.iter().any(|figure| figure.key == key);
        let is_missing = |key: &&str| !(is_given(key) || *key == "dram_peak_gbps" && is_given("dram_read_gbps"));
        let is_new_card = !self.is_architecture && !super::ids().contains(&self.id);
        match OF_A_CARD.into_iter().find(is_missing) {
            Some(key) if is_new_card && self.parent.reference_card.is_some() => {
                Err(format!("the figure `{key}` is missing, which an architecture cannot supply"))
            }
            _ => Ok(()),
        }
    }

    /// All its figures, and the keys of those that format 1 has kept from being scaled.
    pub fn complete(&self, given: &[Figure]) -> (Vec<Figure>, Vec<&'static str>) {
        let is_given = |key: &str| given.iter().any(|figure| figure.key == key);
        let own_or_inherited = |spec: &Spec| {
            let own = given.iter().find(|figure| figure.key == spec.key).cloned();
            own.or_else(|| Some(self.inherited(self.parent.provenance.iter().find(|figure| figure.key == spec.key)?)))
        };
        let plain: Vec<Figure> = SPECS.iter().filter_map(own_or_inherited).collect_vec();
        let mut scaled = plain.clone();
        for (key, rule) in RULES.iter().filter(|(key, _)| !is_given(key)) {
            self.scale(&mut scaled, key, rule);
        }

        let scales = self.scales || self.parent.reference_card.is_some();
        let set_aside_fits = value(&plain, "max_set_aside_mib") < value(&plain, "l2_mib");
        let (mut figures, mut unscaled) = (vec![], vec![]);
        for (plain, scaled) in plain.into_iter().zip(scaled) {
            let is_scaled = scales || !set_aside_fits && plain.key.ends_with("set_aside_mib");
            unscaled.extend((!is_scaled && plain != scaled && plain.key != "dram_peak_gbps").then_some(plain.key));
            figures.push(if is_scaled { scaled } else { plain });
        }
        Self::fit_partitions(&mut figures, is_given);
        (figures, unscaled)
    }

    fn inherited(&self, figure: &Figure) -> Figure {
        let is_architectural = !OF_A_CARD.contains(&figure.key) && RULES.iter().all(|(key, _)| *key != figure.key);
        let holds_here = match self.parent.reference_card {
            Some(card) if !self.is_architecture => card == self.id || figure.grade == "documented" && is_architectural,
            _ => false,
        };
        if holds_here || figure.grade == "assumed" && figure.source.starts_with("As on ") {
            return figure.clone();
        }
        Figure { grade: "assumed", source: format!("As on {}: {}", self.parent_card(), figure.source), ..*figure }
    }

    fn parent_card(&self) -> &str {
        self.parent.reference_card.unwrap_or(&self.parent.id)
    }

    fn scale(&self, figures: &mut [Figure], key: &str, rule: &Rule) {
        let before = |key: &str| value(&self.parent.provenance, key);
        let ratio = |key: &str| if before(key) > 0.0 { value(figures, key) / before(key) } else { 1.0 };
        let (scaled, bases) = match *rule {
            Rule::With(bases) => {
                (bases.iter().fold(before(key), |scaled, base| scaled * ratio(base)), bases.join(" and "))
            }
            Rule::Against(base) => (before(key) / ratio(base), base.to_owned()),
            Rule::BeyondL2 => {
                let beyond = (before(key) - before("l2_latency")) * ratio("clock_mhz");
                (value(figures, "l2_latency") + beyond, "l2_latency and clock_mhz".to_owned())
            }
        };
        if scaled != before(key) {
            set(figures, key, scaled, format!("Scaled from {}'s by {bases}", self.parent_card()));
        }
    }

    /// Each partition has a slice.
    fn fit_partitions(figures: &mut [Figure], is_given: impl Fn(&str) -> bool) {
        let (slices, partitions) = (value(figures, "l2_slices"), value(figures, "l2_partitions"));
        if slices < partitions && !is_given("l2_slices") {
            set(figures, "l2_slices", partitions, "One for each partition".into());
        } else if slices < partitions && !is_given("l2_partitions") {
            set(figures, "l2_partitions", 1.0, "Too few slices for more".into());
        }
    }
}

/// 0 for one that no file gives.
fn value(figures: &[Figure], key: &str) -> f64 {
    figures.iter().find(|figure| figure.key == key).map_or(0.0, |figure| figure.value)
}

/// Changes a figure that is there, as far as its kind and its range allow.
fn set(figures: &mut [Figure], key: &str, value: f64, source: String) {
    let spec = SPECS.iter().find(|spec| spec.key == key);
    if let Some((figure, spec)) = figures.iter_mut().find(|figure| figure.key == key).zip(spec) {
        let rounded = if spec.kind == Kind::Count { value.round() } else { (value * 1000.0).round() / 1000.0 };
        *figure =
            Figure { key: spec.key, value: rounded.clamp(spec.range[0], spec.range[1]), grade: "assumed", source };
    }
}
