//! Numbers as the profiler prints them: in the machine's locale, and with a unit that it scales as it likes.

use super::Cell;
use crate::real;

/// Whether `.` or `,` starts a fraction in this profile. `1,024` alone could be either, so all its numbers vote.
pub(super) fn decimal_point<'a>(cells: impl Iterator<Item = &'a Cell>) -> char {
    let votes = cells.filter_map(point_in).map(|point| if point == ',' { 1 } else { -1 });
    if votes.sum::<i64>() > 0 { ',' } else { '.' }
}

fn point_in(Cell { value, unit, .. }: &Cell) -> Option<char> {
    if !value.chars().all(|character| character.is_ascii_digit() || matches!(character, '.' | ',')) {
        return None;
    }
    let (whole, last_group) = value.rsplit_once(['.', ','])?;
    let (last, other) = if value[whole.len()..].starts_with('.') { ('.', ',') } else { (',', '.') };
    match whole {
        _ if whole.contains(last) => Some(other),
        _ if whole.contains(other) || last_group.len() != 3 => Some(last),
        // These come only whole.
        _ if matches!(&**unit, "byte" | "sector" | "request" | "ns" | "nsecond") => Some(other),
        _ => None,
    }
}

/// In nanoseconds, bytes, bytes a second, or a share from 0 to 1. `None` for `n/a`, or for an unknown unit.
pub(super) fn quantity(value: &str, unit: &str, point: char) -> Option<f64> {
    let groups_digits =
        |character: char| character != point && (character.is_whitespace() || ".,'’".contains(character));
    let number = real::parse(&value.replace(groups_digits, "").replace(point, "."))?;
    Some(number * scale(unit)?).filter(|amount| amount.is_finite() && *amount >= 0.0)
}

fn scale(unit: &str) -> Option<f64> {
    Some(match unit.split('/').next()? {
        "" | "byte" | "sector" | "request" | "ns" | "nsecond" => 1.0,
        "%" => 0.01,
        "Kbyte" | "us" | "µs" | "usecond" => 1e3,
        "Mbyte" | "ms" | "msecond" => 1e6,
        "Gbyte" | "s" | "second" => 1e9,
        "Tbyte" => 1e12,
        _ => return None,
    })
}
