//! Reads a device file: TOML in which each figure has a value, a grade and a source.

use super::figures::{Figures, SPECS};
use super::value::{self, Table, Value};
use super::{Checked, Device, Figure, SharedSplit, bundled};
use crate::hint::{self, HintKind};
use crate::ir::Dialect;

const FORMAT: f64 = 1.0;
const MAX_FILE_BYTES: usize = 1 << 20;
const GRADES: [&str; 4] = ["documented", "measured", "fitted", "assumed"];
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

pub(super) fn read(text: &str) -> Result<Device, String> {
    if text.len() > MAX_FILE_BYTES {
        return Err("it is larger than the limit of 1 MiB".into());
    }
    let text = &text.replace('\u{a0}', " ");
    let table = value::parse(text).map_err(|(at, message)| {
        format!("line {}: {message}", text.bytes().take(at).filter(|&byte| byte == b'\n').count() + 1)
    })?;
    let file = Fields(&table);
    if file.number("format")?.is_some_and(|format| format != FORMAT) {
        return Err("its `format` is not 1, the only one that this version of warmline reads".into());
    }
    file.only("field", &FIELDS)?;
    let parent = file.text("extends")?.map(bundled::load).transpose()?;
    let parent = parent.as_ref();

    let provenance = provenance(&file, parent)?;
    let values = SPECS.iter().map(|spec| {
        let given = provenance.iter().find(|figure| figure.key == spec.key).map(|figure| figure.value);
        given.or(spec.default).ok_or_else(|| format!("the figure `{}` is missing", spec.key))
    });
    let id = file.text("id")?.ok_or("`id` is missing")?;
    let dialects = [("cuda", Dialect::Cuda), ("ascend", Dialect::Ascend)];
    let checks =
        [("counters", Checked::Counters), ("published", Checked::Published), ("unchecked", Checked::Unchecked)];
    let splits =
        [("carveout", SharedSplit::Carveout), ("preference", SharedSplit::Preference), ("fixed", SharedSplit::Fixed)];
    let device = Device {
        id: id.into(),
        name: file.text("name")?.unwrap_or(id).into(),
        dialect: file.choice("dialect", &dialects)?.or(parent.map(|p| p.dialect)).unwrap_or(Dialect::Cuda),
        // Trust is not inherited: a changed figure has not been checked.
        checked: file.choice("checked", &checks)?.unwrap_or(Checked::Unchecked),
        checked_note: file.text("checked_note")?.unwrap_or("Not checked against any measurement.").into(),
        time_error: file.number("time_error")?.unwrap_or(0.25).clamp(0.0, 1.0),
        real_hints: file.list("real_hints", hint_kind)?.or(parent.map(|p| p.real_hints.clone())).unwrap_or_default(),
        ignored_hints: (file.list("ignored_hints", hint_kind)?.or(parent.map(|p| p.ignored_hints.clone())))
            .unwrap_or_default(),
        shared_split: (file.choice("shared_split", &splits)?.or(parent.map(|p| p.shared_split)))
            .unwrap_or(SharedSplit::Fixed),
        shared_sizes: (file.list("shared_sizes_kib", shared_size)?.or(parent.map(|p| p.shared_sizes.clone())))
            .unwrap_or(vec![0]),
        figures: Figures::from_values(&values.collect::<Result<Vec<_>, _>>()?),
        provenance,
    };
    check_consistent(&device)?;
    Ok(device)
}

/// The file's figures, over those that it inherits.
fn provenance(file: &Fields, parent: Option<&Device>) -> Result<Vec<Figure>, String> {
    let empty = Table::default();
    let table = Fields(file.get("figures", "a table", Value::as_table)?.unwrap_or(&empty));
    table.only("figure", &SPECS.iter().map(|spec| spec.key).collect::<Vec<_>>())?;
    let mut figures = Vec::new();
    for spec in SPECS {
        let key = spec.key;
        let Some(entry) = table.get(key, "{ value = ..., grade = \"...\", source = \"...\" }", Value::as_table)? else {
            let inherited = parent.and_then(|parent| Some((parent, parent.provenance.iter().find(|f| f.key == key)?)));
            figures.extend(inherited.map(|(parent, figure)| Figure {
                grade: "assumed",
                source: format!("As {}: {}", parent.id, figure.source),
                ..figure.clone()
            }));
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

/// A TOML table whose look-ups name the field at fault.
struct Fields<'a>(&'a Table);

impl<'a> Fields<'a> {
    fn get<T>(&self, key: &str, wanted: &str, read: impl Fn(&'a Value) -> Option<T>) -> Result<Option<T>, String> {
        let value = self.0.iter().find(|(name, _)| name == key).map(|(_, value)| read(value));
        value.map(|value| value.ok_or_else(|| format!("`{key}` must be {wanted}"))).transpose()
    }

    fn text(&self, key: &str) -> Result<Option<&'a str>, String> {
        self.get(key, "text in quotes", Value::as_str)
    }

    fn number(&self, key: &str) -> Result<Option<f64>, String> {
        self.get(key, "a number", Value::as_number)
    }

    fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>, String> {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        let pick = |value: &Value| choices.iter().find(|(name, _)| Some(*name) == value.as_str()).map(|found| found.1);
        self.get(key, &format!("one of {}", names.join(", ")), pick)
    }

    fn list<T>(&self, key: &str, item: fn(&Value) -> Option<T>) -> Result<Option<Vec<T>>, String> {
        let Some(items) = self.get(key, "a list", Value::as_list)? else { return Ok(None) };
        let fault = |index: usize| format!("entry {} of `{key}` is not valid there", index + 1);
        items.iter().enumerate().map(|(index, value)| item(value).map(Some).ok_or_else(|| fault(index))).collect()
    }

    fn only(&self, what: &str, known: &[&str]) -> Result<(), String> {
        match self.0.iter().map(|(key, _)| key.as_str()).find(|key| !known.contains(key)) {
            Some(key) => Err(format!("unknown {what} `{key}`")),
            None => Ok(()),
        }
    }
}
