//! Matrix Market's coordinate format, read as compressed sparse rows with each row's columns in order.

use super::{Filling, Number, Part, data_lines, number_on};

const BANNER: &str = "%%matrixmarket";

struct Entry {
    /// The row and the column, counted from 0.
    at: [u32; 2],
    value: f64,
}

pub(super) fn is_matrix(text: &str) -> bool {
    text.trim_start().get(..BANNER.len()).is_some_and(|start| start.eq_ignore_ascii_case(BANNER))
}

pub(super) fn read(text: &str, part: Part, filling: &mut Filling) -> Result<(), String> {
    let (rows, mut entries) = parse(text)?;
    entries.sort_by_key(|entry| entry.at);
    match part {
        Part::RowOffsets => {
            let offset = |row| entries.partition_point(|entry| entry.at[0] < row);
            (0..=rows).try_for_each(|row| filling.push(Number::Integer(offset(row) as i128)))
        }
        Part::Columns => entries.iter().try_for_each(|entry| filling.push(Number::Integer(entry.at[1].into()))),
        Part::Values => entries.iter().try_for_each(|entry| filling.push(Number::Real(entry.value))),
    }
}

/// The number of rows, and every entry, with those that a symmetric matrix leaves out.
fn parse(text: &str) -> Result<(u32, Vec<Entry>), String> {
    let banner = text.trim_start().split(['\r', '\n']).next().unwrap_or_default().to_ascii_lowercase();
    if !banner.contains("coordinate") {
        return Err("is a dense matrix; only Matrix Market's `coordinate` format has sparse rows".into());
    }
    let is_mirrored = banner.contains("symmetric") || banner.contains("hermitian");
    let mirror_sign = if banner.contains("skew") { -1.0 } else { 1.0 };
    let mut lines = data_lines(text);
    let sizes = lines.next().and_then(|(_, line)| whole_numbers(&mut line.split_whitespace()));
    let Some([rows, columns, count]) = sizes else {
        return Err("has no line with its rows, columns and entries after the banner".into());
    };
    let (mut entries, mut listed) = (Vec::new(), 0u64);
    for (number, line) in lines {
        let mut words = line.split_whitespace();
        let inside = |&[row, column]: &[u32; 2]| (1..=rows).contains(&row) && (1..=columns).contains(&column);
        let Some([row, column]) = whole_numbers(&mut words).filter(inside) else {
            return Err(format!(
                "has an entry on line {number} that is not in rows 1 to {rows} and columns 1 to {columns}"
            ));
        };
        let value = words.next().map_or(Ok(1.0), |word| number_on(number, word).map(Number::real))?;
        entries.push(Entry { at: [row - 1, column - 1], value });
        if is_mirrored && row != column {
            entries.push(Entry { at: [column - 1, row - 1], value: mirror_sign * value });
        }
        listed += 1;
    }
    if listed != u64::from(count) {
        return Err(format!("says that it has {count} entries, but lists {listed}"));
    }
    Ok((rows, entries))
}

fn whole_numbers<'a, const N: usize>(words: &mut impl Iterator<Item = &'a str>) -> Option<[u32; N]> {
    let mut numbers = [0; N];
    for number in &mut numbers {
        *number = words.next()?.parse().ok()?;
    }
    Some(numbers)
}
