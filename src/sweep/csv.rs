//! A sweep's points as CSV.

use super::Series;
use crate::compare::decimal;

/// One row a point. Hit rates and the margin are shares from 0 to 1, and `basis` says how far to trust the row.
pub fn csv(constant: &str, series: &[Series]) -> String {
    let mut out = format!("hints,{},time_ns,latency_cycles,gb_per_s,l1_hit,l2_hit,basis,time_margin\n", text(constant));
    for Series { label, points, measured } in series {
        for (point, basis) in points.iter().map(|p| (p, p.basis())).chain(measured.iter().map(|p| (p, "measured"))) {
            out += &format!("{},{},", text(label), point.value);
            let figures = [Some(point.time_ns), point.latency_cycles, point.gb_per_s, point.l1_hit, point.l2_hit];
            for (figure, places) in figures.into_iter().zip([0, 1, 1, 4, 4]) {
                out.extend(figure.map(|figure| decimal(figure, places)));
                out.push(',');
            }
            out += &format!("{basis},{}\n", point.time_margin.map(|margin| decimal(margin, 4)).unwrap_or_default());
        }
    }
    out
}

/// Quotes a field, and keeps a spreadsheet from reading it as a formula.
fn text(field: &str) -> String {
    let guard = if field.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("\"{guard}{}\"", field.replace('"', "\"\""))
}
