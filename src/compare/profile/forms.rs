//! Cuts each of the profiler's forms into launches and cells. The program's own output may stand anywhere between.

use super::{Cell, Printed};
use crate::collect::Collect;
use csv::{ReaderBuilder, StringRecord};

pub(super) fn launches(text: &str) -> Vec<Printed> {
    let text = text.trim_start_matches('\u{feff}');
    let lines = text.split_inclusive('\n');
    let header_at: usize = lines.take_while(|line| !is_csv_header(line)).map(str::len).sum();
    if header_at < text.len() { from_csv(&text[header_at..]) } else { from_text(text) }
}

/// A spreadsheet drops the quotes, and may put semicolons or tabs between the fields.
pub(super) fn is_csv_header(line: &str) -> bool {
    line.trim_start_matches(['\u{feff}', '"']).starts_with("ID") && line.contains("Kernel Name")
}

fn from_csv(text: &str) -> Vec<Printed> {
    let delimiter = text.bytes().find(|byte| b",;\t".contains(byte)).unwrap_or(b',');
    let mut reader =
        ReaderBuilder::new().delimiter(delimiter).flexible(true).has_headers(false).from_reader(text.as_bytes());
    let mut rows = reader.records().flatten();
    let header = rows.next().unwrap_or_default();
    let column = |name: &str| header.iter().position(|heading| heading == name);
    let field = |row: &StringRecord, column: Option<usize>| column.and_then(|at| row.get(at)).unwrap_or("").to_owned();
    let [kernel, grid, capability, metric, unit, value] =
        ["Kernel Name", "Grid Size", "CC", "Metric Name", "Metric Unit", "Metric Value"].map(column);

    let (mut launches, mut last_id, mut units) = (Vec::<Printed>::new(), None, StringRecord::new());
    for row in rows {
        let Ok(id) = row[0].parse::<u64>() else {
            if row[0].is_empty() {
                units = row;
            } else if row == header {
                // Another run was appended, which counts from 0 again.
                last_id = None;
            }
            continue;
        };
        if last_id.replace(id) != Some(id) {
            let [kernel, grid, compute_capability] = [kernel, grid, capability].map(|column| field(&row, column));
            launches.push(Printed { kernel, grid, compute_capability, cells: vec![] });
        }
        let Some(launch) = launches.last_mut() else { continue };
        if metric.is_some() {
            launch.cells.push(Cell { metric: field(&row, metric), unit: field(&row, unit), value: field(&row, value) });
        } else {
            let cell = |(at, (metric, value)): (usize, (&str, &str))| Cell {
                metric: metric.to_owned(),
                unit: field(&units, Some(at)),
                value: value.to_owned(),
            };
            launch.cells.extend(header.iter().zip(&row).enumerate().map(cell));
        }
    }
    launches
}

fn from_text(text: &str) -> Vec<Printed> {
    let mut launches: Vec<Printed> = vec![];
    for line in text.lines() {
        if let Some(launch) = launch_heading(line) {
            launches.push(launch);
        } else if let Some(launch) = launches.last_mut() {
            launch.cells.extend(table_row(line));
        }
    }
    launches
}

/// `scan(int *) (1, 1, 1)x(32, 1, 1), Context 1, Stream 7, ...`. Older versions have a date in place of the shape.
pub(super) fn launch_heading(line: &str) -> Option<Printed> {
    let line = line.replace('\u{a0}', " ");
    let (before, after) = line.trim().split_once(", Context ")?;
    after.split_once(", Stream ")?.0.parse::<u32>().ok()?;
    let (kernel, grid) = match before.rsplit_once(")x(") {
        Some((with_grid, _)) => with_grid.rsplit_once('(')?,
        None => (before.rsplit_once(", ")?.0, ""),
    };
    let compute_capability = after.split_once(", CC ").map_or("", |(_, capability)| capability).to_owned();
    Some(Printed { kernel: kernel.trim().to_owned(), grid: grid.to_owned(), compute_capability, cells: vec![] })
}

/// A name of some words, a unit and a value. Pasting may have squeezed the spaces between the columns.
fn table_row(line: &str) -> Option<Cell> {
    let words: Vec<&str> = line.split_whitespace().collect_vec();
    let is_number = |word: &&&str| word.starts_with(|first: char| first.is_ascii_digit());
    let (before, value) = words.split_at(words.len() - words.iter().rev().take_while(is_number).count());
    let (unit, metric) = before.split_last()?;
    Some(Cell { metric: metric.join(" "), unit: (*unit).to_owned(), value: value.concat() })
}
