//! Figures as people read them. Digits come from integers, as float formatting is large in wasm.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Nanoseconds,
    Bytes,
    Cycles,
    GbPerS,
    Count,
    /// From 0 to 1, shown in percent.
    Share,
}

impl Unit {
    pub fn format(self, value: f64) -> String {
        match self {
            Self::Nanoseconds => scaled(value, 1000.0, &["ns", "µs", "ms", "s"]),
            Self::Bytes => scaled(value, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"]),
            Self::Cycles => format!("{} cycles", decimal(value, 0)),
            Self::GbPerS => scaled(value, 1000.0, &["GB/s", "TB/s"]),
            Self::Count => decimal(value, 0),
            Self::Share => format!("{}%", decimal(value * 100.0, 0)),
        }
    }
}

fn scaled(value: f64, base: f64, units: &[&str]) -> String {
    match units {
        [_, larger @ ..] if !larger.is_empty() && value >= base - 0.5 => scaled(value / base, base, larger),
        _ => format!("{} {}", three_digits(value), units[0]),
    }
}

/// Three significant digits, or all those before the point.
pub fn three_digits(value: f64) -> String {
    decimal(value, u32::from(value < 100.0) + u32::from(value < 10.0))
}

/// A value that is not negative, rounded to so many places, without trailing zeros.
pub fn decimal(value: f64, places: u32) -> String {
    let scale = 10_u64.pow(places);
    let rounded = (value * scale as f64).round() as u64;
    let fraction = (scale + rounded % scale).to_string();
    match fraction[1..].trim_end_matches('0') {
        "" => (rounded / scale).to_string(),
        digits => format!("{}.{digits}", rounded / scale),
    }
}

/// "±12%"
pub(super) fn margin(share: f64) -> String {
    format!("±{}", Unit::Share.format(share))
}

/// "188 µs ±12%"
pub fn with_margin(time_ns: f64, share: f64) -> String {
    format!("{} {}", Unit::Nanoseconds.format(time_ns), margin(share))
}
