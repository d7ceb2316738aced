//! `warmline snapshot`.

use super::args::{Input, Loaded};
use super::failure::Failure;
use super::runner;
use crate::snapshot::{Snapshot, embedded};
use crate::utf16::Utf16Offsets;
use serde_json::{Value, json};

pub fn snapshot(input: &Input) -> Result<String, Failure> {
    let Loaded { name, job: asked } = input.load()?;
    let loaded = Loaded { name, job: embedded(&asked) };
    let report = runner::run(&loaded.job).map_err(|errors| loaded.failure(errors))?;
    loaded.show(&report.diagnostics);
    let mut snapshot = json!(Snapshot::new(&asked, report)?);
    recount_spans(&mut snapshot, &Utf16Offsets::new(&loaded.job.source));
    Ok(snapshot.to_string())
}

/// A snapshot is read by JavaScript. As there, the spans of other files than the pattern stay in bytes.
fn recount_spans(value: &mut Value, offsets: &Utf16Offsets) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| recount_spans(item, offsets)),
        Value::Object(fields) => {
            let in_pattern = !fields.get("file").is_some_and(Value::is_string);
            for (name, field) in fields {
                match ["start", "end"].map(|edge| field.get(edge).and_then(Value::as_u64)) {
                    [Some(start), Some(end)] if in_pattern && name == "span" => {
                        *field = json!({ "start": offsets.of(start as usize), "end": offsets.of(end as usize) });
                    }
                    _ => recount_spans(field, offsets),
                }
            }
        }
        _ => {}
    }
}
