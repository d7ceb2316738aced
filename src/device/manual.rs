//! Writes the manual's tables from the device files, and fails when they are stale.
//!
//! To refresh them: `UPDATE_DOCS=1 cargo test --lib manual`.

use super::figures::SPECS;
use super::units::Kind;
use super::{Checked, Device, L1Use, Mib, Policy, Priority, Support, bundled, ids};
use crate::hint::{self, Hint, HintKind, Hinting, Operation, Slot};
use crate::ir::{Dialect, Settings};

fn devices() -> impl Iterator<Item = Device> {
    ids().into_iter().map(|id| Device::bundled(id).unwrap())
}

fn table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: String = rows.map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    format!("| {} |\n{}|\n{rows}", header.join(" | "), "|---".repeat(header.len()))
}

/// Compares what stands between `<!-- NAME -->` and `<!-- /NAME -->` with `fresh`.
fn keep_fresh(path: &str, sections: &[(&str, String)]) {
    let page = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let fresh = sections.iter().fold(page.clone(), |page, (name, text)| {
        let (open, close) = (format!("<!-- {name} -->"), format!("<!-- /{name} -->"));
        let (before, after) = (page.split_once(&open).unwrap().0, page.split_once(&close).unwrap().1);
        format!("{before}{open}\n\n{text}\n{close}{after}")
    });
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, fresh).unwrap();
    } else {
        assert!(page == fresh, "{path} is stale: run UPDATE_DOCS=1 cargo test --lib manual");
    }
}

/// What an access does at each level.
fn behaviour(device: &Device, policy: Policy, store: bool) -> Vec<&'static str> {
    let l1 = match policy.l1 {
        _ if device.figures.l1_kib.bytes() == 0 => "no L1",
        _ if policy.read_only_cache => "read-only cache",
        L1Use::Bypass => "skips L1",
        L1Use::NoAllocate => "takes no line in L1",
        L1Use::Allocate(Priority::First) => "leaves L1 first",
        L1Use::Allocate(Priority::Last) => "leaves L1 last",
        L1Use::Allocate(Priority::Normal) if device.figures.l1_fills_line => "in L1, by 128 B",
        L1Use::Allocate(Priority::Normal) => "in L1",
    };
    let l2 = match policy.l2[0] {
        _ if policy.l2_disable => "takes no line in L2",
        Priority::First => "leaves L2 first",
        Priority::Last if device.figures.max_set_aside_mib.bytes() > 0 => "stays in the set-aside",
        _ if !store && policy.fetch_bytes > 128 => "wider fetch into L2",
        _ => "in L2",
    };
    vec![l1, l2]
}

/// A plain load and store, and then how each hint differs from those.
fn column(device: &Device) -> Vec<String> {
    let with = |hint: Option<Hint>, store| {
        let operation = if store { Operation::Store } else { Operation::Load };
        let access = Hinting { operation, own: &[], read_only: false };
        behaviour(device, device.policy(access, hint.as_slice(), &Settings::default()), store)
    };
    let effects = hint::ALL.map(|kind| {
        let hint = Hint { kind, argument: (kind == HintKind::L2Prefetch).then_some(256.0), window: None };
        let store = kind.slot() == Slot::Store;
        let mut changes = with(Some(hint), store);
        changes.retain(|change| !with(None, store).contains(change));
        let effect = if changes.is_empty() { "as plain".into() } else { changes.join("; ") };
        match device.support(kind) {
            Support::Real => effect,
            Support::Ignored => "ignored".into(),
            Support::WhatIf => format!("*what-if*: {effect}"),
        }
    });
    [false, true].map(|store| with(None, store).join("; ")).into_iter().chain(effects).collect()
}

/// One column for each group of devices that behave alike.
fn hint_table(dialect: Dialect) -> String {
    let mut groups: Vec<(String, Vec<String>)> = Vec::new();
    for device in devices().filter(|device| device.dialect == dialect) {
        let cells = column(&device);
        match groups.iter_mut().find(|group| group.1 == cells) {
            Some(group) => group.0 += &format!(", `{}`", device.id),
            None => groups.push((format!("`{}`", device.id), cells)),
        }
    }
    let header: Vec<&str> = ["Hint"].into_iter().chain(groups.iter().map(|group| group.0.as_str())).collect();
    let hints = hint::ALL.map(|kind| format!("`{}`", kind.name()));
    let labels = ["A plain load".into(), "A plain store".into()].into_iter().chain(hints);
    let row = |(index, label)| [label].into_iter().chain(groups.iter().map(|g| String::clone(&g.1[index]))).collect();
    table(&header, labels.enumerate().map(row))
}

#[test]
fn the_hint_tables_are_fresh() {
    let meanings = hint::catalogue().iter().map(|info| vec![format!("`{}`", info.name), info.help.into()]);
    keep_fresh(
        "docs/hints.md",
        &[
            ("meanings", table(&["Hint", "What it asks for"], meanings)),
            ("nvidia", hint_table(Dialect::Cuda)),
            ("ascend", hint_table(Dialect::Ascend)),
        ],
    );
}

fn device_row(device: Device) -> Vec<String> {
    let (id, figures) = (&device.id, &device.figures);
    let or_dash = |value: f64| if value > 0.0 { value.to_string() } else { "-".into() };
    let mib = |size: Mib| (size.bytes() as f64 / f64::from(1 << 20) * 1000.0).round() / 1000.0;
    let checked = match device.checked {
        Checked::Counters => "**counters**",
        Checked::Published => "published figures",
        Checked::Unchecked => "not checked",
    };
    vec![
        format!("[`{id}`](../devices/{id}.toml)"),
        device.name.clone(),
        figures.sms.to_string(),
        or_dash(f64::from(device.info().l1_bytes / 1024)),
        mib(figures.l2_mib).to_string(),
        figures.l2_partitions.to_string(),
        or_dash(mib(figures.max_set_aside_mib)),
        figures.dram_read_gbps.round().to_string(),
        checked.into(),
    ]
}

/// A figure's meaning is its comment in the source.
fn meaning(key: &str) -> String {
    let lines: Vec<&str> = include_str!("figures.rs").lines().map(str::trim).collect();
    let place = lines.iter().position(|line| line.starts_with(&format!("{key}:"))).unwrap();
    let comment = lines[..place].iter().rev().map_while(|line| line.strip_prefix("/// "));
    comment.fold(String::new(), |later, line| format!("{line} {later}")).trim().into()
}

#[test]
fn the_device_tables_are_fresh() {
    let header =
        ["Id", "Device", "SMs or cores", "L1, KiB", "L2, MiB", "Partitions", "Set-aside, MiB", "DRAM, GB/s", "Checked"];
    let notes = devices().map(|device| {
        vec![format!("`{}`", device.id), format!("{:.0}%", 100.0 * device.time_error), device.checked_note]
    });
    let architectures = bundled::ARCHITECTURES.iter().map(|(id, card, _)| {
        let arch = Device::bundled(card).unwrap().figures.cuda_arch;
        vec![
            format!("[`{id}`](../devices/architectures/{id}.toml)"),
            format!("{}.{}", arch / 100, arch % 100 / 10),
            format!("`{card}`"),
        ]
    });
    let figures = SPECS.iter().map(|spec| {
        let [min, max] = spec.range;
        let (default, range) = match spec.kind {
            Kind::Switch => (spec.default.map(|value| (value != 0.0).to_string()), "a switch".into()),
            Kind::Count => (spec.default.map(|value| value.to_string()), format!("{min} to {max}, whole")),
            Kind::Real => (spec.default.map(|value| value.to_string()), format!("{min} to {max}")),
        };
        vec![format!("`{}`", spec.key), default.unwrap_or("required".into()), range, meaning(spec.key)]
    });
    keep_fresh(
        "docs/devices.md",
        &[
            ("devices", table(&header, devices().map(device_row))),
            ("checks", table(&["Id", "Time error", "How far it is checked"], notes)),
            ("architectures", table(&["Architecture", "Compute capability", "Its rates are those of"], architectures)),
            ("figures", table(&["Figure", "Default", "Range", "Meaning"], figures)),
        ],
    );
}
