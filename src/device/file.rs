//! Reads a device file: TOML in which each figure has a value, a grade and a source.

use super::fields::Fields;
use super::figures::{Figures, SPECS};
use super::inherit::Heir;
use super::value::{self, Table, Value};
use super::{Checked, Device, Figure, SharedSplit, bundled};
use crate::collect::Collect;
use crate::hint::{self, HintKind};
use crate::ir::Dialect;

const MAX_FILE_BYTES: usize = 1 << 20;
const GRADES: [&str; 4] = ["documented", "measured", "fitted", "assumed"];
const DIALECTS: [(&str, Dialect); 2] = [("cuda", Dialect::Cuda), ("ascend", Dialect::Ascend)];
const CHECKS: [(&str, Checked); 3] =
    [("counters", Checked::Counters), ("published", Checked::Published), ("unchecked", Checked::Unchecked)];
const SPLITS: [(&str, SharedSplit); 3] =
    [("carveout", SharedSplit::Carveout), ("preference", SharedSplit::Preference), ("fixed", SharedSplit::Fixed)];
const FIELDS: [&str; 13] = [
    "format",
    "id",
    "name",
    "extends",
    "dialect",
    "checked",
    "checked_note",
    "time_error",
    "real_hints",
    "ignored_hints",
    "shared_split",
    "shared_sizes_kib",
    "figures",
];

/// A card's file.
pub(super) fn read(text: &str) -> Result<Device, String> {
    let table = parse(text)?;
    build(Fields(&table), given_figures(Fields(&table))?, None)
}

/// An architecture's file, whose rates are those of one card. That card's own figures complete it.
pub(super) fn read_architecture(text: &str, (card, card_text): (&'static str, &str)) -> Result<Device, String> {
    let table = parse(text)?;
    let figures = [given_figures(Fields(&table))?, given_figures(Fields(&parse(card_text)?))?].concat();
    build(Fields(&table), figures, Some(card))
}

fn parse(text: &str) -> Result<Table, String> {
    if text.len() > MAX_FILE_BYTES {
        return Err("it is larger than the limit of 1 MiB".into());
    }
    let text = &text.replace('\u{a0}', " ");
    let table = value::parse(text).map_err(|(at, message)| {
        format!("line {}: {message}", text.bytes().take(at).filter(|&byte| byte == b'\n').count() + 1)
    })?;
    if Fields(&table).number("format")?.is_some_and(|format| format != 1.0 && format != 2.0) {
        return Err("its `format` is not 1 or 2, which are those that this version of warmline reads".into());
    }
    Fields(&table).only("field", &FIELDS)?;
    Ok(table)
}

fn build(file: Fields, given: Vec<Figure>, reference_card: Option<&'static str>) -> Result<Device, String> {
    let id = words(file, "id")?.ok_or("`id` is missing")?;
    let parent = file.text("extends")?.map(bundled::load_parent).transpose()?;
    let parent = parent.as_ref();
    let scales = file.number("format")? == Some(2.0);
    let heir = parent.map(|parent| Heir { parent, id, is_architecture: reference_card.is_some(), scales });
    heir.iter().try_for_each(|heir| heir.check(&given))?;
    let (provenance, unscaled) = heir.map_or((given.clone(), vec![]), |heir| heir.complete(&given));
    let values = SPECS.iter().map(|spec| {
        let given = provenance.iter().find(|figure| figure.key == spec.key).map(|figure| figure.value);
        given.or(spec.default).ok_or_else(|| format!("the figure `{}` is missing", spec.key))
    });
    let figures = Figures::from_values(&values.try_collect_vec()?);

    let time_error = file.number("time_error")?.unwrap_or(0.3);
    if time_error < 0.0 {
        return Err("`time_error` must be a share of 0 or more".into());
    }
    let hints = |key, of: fn(&Device) -> &Vec<HintKind>| -> Result<_, String> {
        Ok(file.list(key, hint_kind)?.or(parent.map(|parent| of(parent).clone())).unwrap_or_default())
    };
    let (shared_split, shared_sizes) = shared_memory(file, parent, figures.l1_kib.bytes())?;
    let device = Device {
        id: id.into(),
        name: words(file, "name")?.unwrap_or(id).into(),
        dialect: file.choice("dialect", &DIALECTS)?.or(parent.map(|parent| parent.dialect)).unwrap_or(Dialect::Cuda),
        // Trust is not inherited: a changed figure has not been checked.
        checked: file.choice("checked", &CHECKS)?.unwrap_or(Checked::Unchecked),
        checked_note: file.text("checked_note")?.unwrap_or("Not checked against any measurement.").into(),
        time_error: time_error.min(1.0),
        real_hints: hints("real_hints", |parent| &parent.real_hints)?,
        ignored_hints: hints("ignored_hints", |parent| &parent.ignored_hints)?,
        shared_split,
        shared_sizes,
        figures,
        provenance,
        reference_card,
        unscaled,
    };
    check_consistent(&device)?;
    Ok(device)
}

fn words<'a>(file: Fields<'a>, key: &str) -> Result<Option<&'a str>, String> {
    match file.text(key)? {
        Some(text) if text.trim().is_empty() => Err(format!("`{key}` is empty")),
        text => Ok(text),
    }
}

/// Of what it inherits, it keeps only as much as fits its own L1.
fn shared_memory(file: Fields, parent: Option<&Device>, l1_bytes: u64) -> Result<(SharedSplit, Vec<u32>), String> {
    let inherited_split = parent.filter(|_| l1_bytes > 0).map_or(SharedSplit::Fixed, |parent| parent.shared_split);
    let split = file.choice("shared_split", &SPLITS)?.unwrap_or(inherited_split);
    let mut sizes = parent.map(|parent| parent.shared_sizes.clone()).unwrap_or_default();
    sizes.retain(|&size| split == SharedSplit::Fixed || u64::from(size) < l1_bytes);
    let inherited_sizes = if sizes.is_empty() { vec![0] } else { sizes };
    Ok((split, file.list("shared_sizes_kib", shared_size)?.unwrap_or(inherited_sizes)))
}

/// In the order of `SPECS`.
fn given_figures(file: Fields) -> Result<Vec<Figure>, String> {
    let Some(table) = file.get("figures", "a table", Value::as_table)?.map(Fields) else { return Ok(vec![]) };
    table.only("figure", &SPECS.iter().map(|spec| spec.key).collect_vec())?;
    let mut figures = Vec::new();
    for spec in SPECS {
        let key = spec.key;
        let Some(entry) = table.get(key, "{ value = ..., grade = \"...\", source = \"...\" }", Value::as_table)? else {
            continue;
        };
        let (entry, within) = (Fields(entry), |message: String| format!("in the figure `{key}`: {message}"));
        entry.only("field", &["value", "grade", "source"]).map_err(within)?;
        let value = entry.number("value").map_err(within)?.ok_or_else(|| within("`value` is missing".into()))?;
        spec.check(value)?;
        let grade = entry.choice("grade", &GRADES.map(|grade| (grade, grade))).map_err(within)?.unwrap_or("assumed");
        figures.push(Figure { key, value, grade, source: entry.text("source").map_err(within)?.unwrap_or("").into() });
    }
    Ok(figures)
}

fn check_consistent(device: &Device) -> Result<(), String> {
    let (figures, sizes) = (&device.figures, &device.shared_sizes);
    let pooled = device.shared_split != SharedSplit::Fixed;
    let faults = [
        (sizes.is_empty() || !sizes.is_sorted(), "`shared_sizes_kib` must list at least one size, smallest first"),
        (
            pooled && u64::from(device.max_shared_bytes()) >= figures.l1_kib.bytes(),
            "shared memory must leave some of `l1_kib`",
        ),
        (![32, 64, 128].contains(&figures.l2_fetch_bytes), "`l2_fetch_bytes` must be 32, 64 or 128"),
        (figures.max_set_aside_mib >= figures.l2_mib, "`max_set_aside_mib` must be less than `l2_mib`"),
        (!figures.l2_partitions.is_power_of_two(), "`l2_partitions` must be 1, 2, 4 or 8"),
        (!figures.l2_piece_bytes.is_power_of_two(), "`l2_piece_bytes` must be a power of two"),
        (!figures.l2_slice_bytes.is_power_of_two(), "`l2_slice_bytes` must be a power of two"),
        (!figures.dram_row_bytes.is_power_of_two(), "`dram_row_bytes` must be a power of two"),
        (figures.l2_slices < figures.l2_partitions, "`l2_slices` must be at least `l2_partitions`"),
    ];
    faults.iter().find(|(faulty, _)| *faulty).map_or(Ok(()), |(_, message)| Err((*message).into()))
}

fn hint_kind(value: &Value) -> Option<HintKind> {
    hint::ALL.into_iter().find(|kind| Some(kind.name()) == value.as_str())
}

fn shared_size(value: &Value) -> Option<u32> {
    value.as_number().filter(|kib| (0.0..=1024.0).contains(kib)).map(|kib| (kib * 1024.0) as u32)
}
