//! A count as a formula in a launch's constants, found by enlarging each constant in turn.

use crate::collect::Collect;

/// `times * (the constants, each to its power) / divisor + plus`, rounded up.
#[derive(Clone, PartialEq)]
pub struct Size {
    pub powers: Vec<i32>,
    pub times: i64,
    pub divisor: i64,
    pub plus: i64,
}

/// More than this is not a halo or a last row pointer, and rounds the factor up instead.
const MOST_PLUS: i64 = 1024;
const MOST_FACTORS: usize = 6;

impl Size {
    pub fn constant(value: i64) -> Self {
        Self { powers: Vec::new(), times: value, divisor: 1, plus: 0 }
    }

    /// One constant, divided by a number.
    pub fn share_of(constant: usize, divisor: i64) -> Self {
        Self {
            powers: (0..=constant).map(|other| i32::from(other == constant)).collect_vec(),
            divisor,
            ..Self::constant(1)
        }
    }

    /// A formula that is at least `count` at `values`. `enlarged` gives the count with one constant times `factor`.
    pub fn fit(values: &[i64], count: i64, factor: i64, enlarged: impl Fn(usize) -> Option<i64>) -> Self {
        if count <= 0 {
            return Self::constant(0);
        }
        let (mut powers, mut largest) = (Vec::new(), (count, values.to_vec()));
        for constant in 0..values.len() {
            let grown = enlarged(constant).filter(|&grown| grown > 0 && values[constant] > 0);
            let power = grown.map_or(0.0, |grown| libm::log(grown as f64 / count as f64) / libm::log(factor as f64));
            powers.push(power.round() as i32);
            // Rounding blurs the largest count least.
            if let Some(grown) = grown.filter(|&grown| grown > largest.0 && power.round() > 0.0) {
                largest = (grown, enlarge(values, constant, factor));
            }
        }
        let unscaled = Self { powers, ..Self::constant(1) };
        // A count that is no product of the constants is left as a number.
        let is_product = unscaled.factors(1).count() <= MOST_FACTORS
            && unscaled.factors(-1).count() <= 1
            && unscaled.numerator(&largest.1) < 1 << 40;
        let Some(mut size) = is_product.then(|| unscaled.scaled_to(largest.0, &largest.1)) else {
            return Self::constant(count);
        };
        size.plus += (count - size.at(values)).max(0);
        let is_close =
            size.at(values) / 4 <= count && size.numerator(values).saturating_add(size.divisor) <= i64::from(i32::MAX);
        if is_close { size } else { Self::constant(count) }
    }

    fn scaled_to(self, count: i64, values: &[i64]) -> Self {
        let product = self.at(values).max(1);
        if product <= count {
            let (times, plus) = (count / product, count % product);
            let is_small = plus <= MOST_PLUS && plus < product / 2;
            return if is_small || plus == 0 {
                Self { times, plus, ..self }
            } else {
                Self { times: times + 1, ..self }
            };
        }
        let nearest = (product + count / 2) / count;
        let plus = (count - (product + nearest - 1) / nearest).max(0);
        if plus <= MOST_PLUS.min(count / 16) {
            Self { divisor: nearest, plus, ..self }
        } else {
            Self { divisor: product / count, ..self }
        }
    }

    /// The constants that multiply (for 1) or divide (for -1), each as often as it does.
    pub fn factors(&self, sign: i32) -> impl Iterator<Item = usize> {
        let repeated =
            move |(constant, power): (usize, &i32)| std::iter::repeat_n(constant, (power * sign).max(0) as usize);
        self.powers.iter().enumerate().flat_map(repeated)
    }

    fn product(&self, sign: i32, first: i64, values: &[i64]) -> i64 {
        self.factors(sign).fold(first, |all, constant| all.saturating_mul(values[constant]))
    }

    fn numerator(&self, values: &[i64]) -> i64 {
        self.product(1, self.times, values)
    }

    pub fn at(&self, values: &[i64]) -> i64 {
        let (above, below) = (self.numerator(values), self.product(-1, self.divisor, values).max(1));
        (above / below + i64::from(above % below > 0)).saturating_add(self.plus)
    }

    /// As C. `known` are the pattern's own constants, which may explain a plain number.
    pub fn spell(&self, names: &[&str], known: &[(String, i64)]) -> String {
        let product = |sign, number: i64| {
            let mut factors = self.factors(sign).map(|constant| names[constant].to_owned()).collect_vec();
            if number != 1 || factors.is_empty() {
                factors.insert(0, spell_number(number, known));
            }
            factors.join(" * ")
        };
        let (above, below) = (product(1, self.times), product(-1, self.divisor));
        let quotient = match self.factors(-1).count() {
            0 if self.divisor == 1 => above,
            0 => format!("({above} + {}) / {}", self.divisor - 1, self.divisor),
            _ if below.contains(' ') => format!("({above} + {below} - 1) / ({below})"),
            _ => format!("({above} + {below} - 1) / {below}"),
        };
        if self.plus == 0 { quotient } else { format!("{quotient} + {}", self.plus) }
    }
}

pub fn enlarge(values: &[i64], constant: usize, factor: i64) -> Vec<i64> {
    let mut enlarged = values.to_vec();
    enlarged[constant] = enlarged[constant].saturating_mul(factor);
    enlarged
}

/// A large number by the name, or the two names, that give it. A small one would match by chance.
fn spell_number(number: i64, known: &[(String, i64)]) -> String {
    let name_of = |wanted: i64| known.iter().find(|(_, value)| *value == wanted).map(|(name, _)| name);
    let as_product = || {
        let (first, value) =
            known.iter().find(|(_, value)| *value > 1 && number % value == 0 && name_of(number / value).is_some())?;
        let others = known.iter().rev();
        let (second, _) = others.into_iter().find(|(_, other)| *other == number / value)?;
        Some(format!("{first} * {second}"))
    };
    let named = if number > MOST_PLUS { name_of(number).cloned().or_else(as_product) } else { None };
    named.unwrap_or_else(|| number.to_string())
}
