//! An axis: its range, its scale and its ticks.

use serde::Serialize;

use crate::draw::scene::shortened;

/// Larger values are off every axis, so that no difference of two overflows.
const LARGEST: f64 = 1e300;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Axis {
    pub label: String,
    /// Finite and rising; positive on a log scale.
    pub range: [f64; 2],
    pub scale: Scale,
    pub ticks: Ticks,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ticks {
    Round,
    /// A name for each whole number from 0.
    Groups(Vec<String>),
    /// A log axis is broken at `cut`, and below that `at` stands for zero.
    Zero {
        at: f64,
        cut: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    Linear,
    Log,
    /// Linear, with ticks at whole numbers only.
    Count,
}

impl Scale {
    pub fn log_if(log: bool) -> Scale {
        if log { Scale::Log } else { Scale::Linear }
    }

    pub(crate) fn forward(self, value: f64) -> f64 {
        if self == Scale::Log { value.log10() } else { value }
    }

    fn back(self, value: f64) -> f64 {
        if self == Scale::Log { 10f64.powf(value.clamp(-307.0, 307.0)) } else { value }
    }
}

impl Axis {
    /// The shortest axis that holds every value that the scale can show.
    pub fn over(label: &str, scale: Scale, values: impl IntoIterator<Item = f64>) -> Axis {
        let least = if scale == Scale::Log { 1.0 / LARGEST } else { -LARGEST };
        let shown = values.into_iter().filter(|value| (least..=LARGEST).contains(value));
        let [low, high] = shown.fold([LARGEST, least], |[a, b], x| [a.min(x), b.max(x)]);
        let range = match scale {
            _ if high - low > (1e-14 * high.abs()).max(1.0 / LARGEST) => [low, high],
            Scale::Log if low > high => [1.0, 10.0],
            Scale::Log => [low / 3.0, high * 3.0],
            _ if low > high || high.abs() < 1.0 / LARGEST => [-1.0, 1.0],
            _ => [low - low.abs() / 2.0, high + high.abs() / 2.0],
        };
        Axis { label: label.into(), range, scale, ticks: Ticks::Round }
    }

    pub(crate) fn of_groups(label: &str, names: Vec<String>) -> Axis {
        let range = [-0.5, names.len() as f64 - 0.5];
        Axis { ticks: Ticks::Groups(names), ..Axis::over(label, Scale::Linear, range) }
    }

    /// A log axis with a place for zero before its start.
    pub(crate) fn with_zero(self) -> Axis {
        let ticks = Ticks::Zero { at: self.value(-0.07), cut: self.value(-0.01) };
        Axis { range: [self.value(-0.1), self.range[1]], ticks, ..self }
    }

    /// Longer at each end by this share.
    pub fn padded(self, share: f64) -> Axis {
        Axis { range: [self.value(-share), self.value(1.0 + share)], ..self }
    }

    /// With this range instead, if there is one.
    pub fn or(self, range: Option<[f64; 2]>) -> Axis {
        range.map(|range| Axis::over(&self.label, self.scale, range)).unwrap_or(self)
    }

    /// Maps values to how far along they lie, from 0 to 1.
    pub fn shares(&self) -> impl Fn(f64) -> f64 + use<> {
        let (scale, [low, high]) = (self.scale, self.range.map(|end| self.scale.forward(end)));
        move |value| (scale.forward(value) - low) / (high - low)
    }

    /// The value that lies this far along.
    pub fn value(&self, share: f64) -> f64 {
        let [low, high] = self.range.map(|end| self.scale.forward(end));
        self.scale.back(low * (1.0 - share) + high * share)
    }

    /// Evenly spaced values from end to end.
    pub fn spread(&self, count: usize) -> Vec<f64> {
        (0..count).map(|k| self.value(k as f64 / (count - 1) as f64)).collect()
    }

    pub fn span(&self) -> f64 {
        self.range[1] - self.range[0]
    }

    /// About `count` ticks at most, each as its share of the axis and its text.
    pub(crate) fn ticks(&self, count: f64) -> Vec<(f64, String)> {
        let share = self.shares();
        match &self.ticks {
            Ticks::Round => self.round_ticks(count),
            Ticks::Groups(names) => {
                // The fewer that are asked for, the less room there is for each.
                let short = |name| shortened(name, 2.5 * count, |_| 1.0);
                names.iter().zip(0..).map(|(name, k)| (share(f64::from(k)), short(name))).collect()
            }
            &Ticks::Zero { at, cut } => {
                let beyond = self.round_ticks(count).into_iter().filter(|tick| tick.0 > share(cut));
                [(share(at), "0".into())].into_iter().chain(beyond).collect()
            }
        }
    }

    fn round_ticks(&self, count: f64) -> Vec<(f64, String)> {
        let [low, high] = self.range.map(f64::log10);
        let (count, share) = (count.max(2.0), self.shares());
        if self.scale == Scale::Log && high - low >= 1.0 {
            let leads: &[f64] = if (high - low) * 3.0 <= count { &[1., 2., 5.] } else { &[1.] };
            let step = round_step((high - low) / count).max(1.0);
            let powers = multiples([low.floor(), high], step);
            let values = powers.iter().flat_map(|&n| leads.iter().map(move |m| m * 10f64.powf(n)));
            let plain = low > -4.0 && high < 5.0;
            let text = |value: f64| if plain { numeral(value, 1) } else { scientific(value, 0) };
            let ticks = values.map(|value| (share(value), text(value)));
            return ticks.filter(|(share, _)| (-1e-9..1.0 + 1e-9).contains(share)).collect();
        }
        let least = if self.scale == Scale::Count { 1.0 } else { 0.0 };
        let mut step = round_step(self.span() / count).max(least);
        if multiples(self.range, step).len() < 2 {
            step = round_step(step / 2.6).max(least);
        }
        let size = self.range[0].abs().max(self.range[1].abs());
        let last = (step.log10() + 1e-9).floor();
        let text = |value: f64| match value {
            0.0 => "0".into(),
            _ if (1e-3..1e6).contains(&size) || (size > 1.0 && last.abs() < 5.0) => {
                format!("{value:.*}", -last.min(0.0) as usize).replace('-', "−")
            }
            _ => scientific(value, ((value.abs().log10() + 1e-9).floor() - last) as usize),
        };
        multiples(self.range, step).into_iter().map(|value| (share(value), text(value))).collect()
    }
}

/// The least of 1, 2 or 5 times a power of ten that is no smaller than `step`.
pub(crate) fn round_step(step: f64) -> f64 {
    let unit = 10f64.powf(step.log10().floor());
    unit * [1.0, 2.0, 5.0].into_iter().find(|lead| lead * unit >= step * 0.999).unwrap_or(10.0)
}

pub(crate) fn multiples([low, high]: [f64; 2], step: f64) -> Vec<f64> {
    let [first, last] = [(low / step - 1e-9).ceil(), (high / step + 1e-9).floor()];
    (0..(last - first + 1.0).min(100.0) as usize).map(|k| (first + k as f64) * step).collect()
}

/// `value` to at most `digits` significant digits, as it would be typeset.
pub(crate) fn numeral(value: f64, digits: usize) -> String {
    typeset_number(&downslope::report::text::number(value, digits))
}

fn scientific(value: f64, decimals: usize) -> String {
    typeset_number(&format!("{value:.decimals$e}"))
}

/// With a true minus sign, and a power of ten in place of `e`.
pub(crate) fn typeset_number(number: &str) -> String {
    let Some((lead, power)) = number.split_once('e') else { return number.replace('-', "−") };
    let lead = if lead == "1" { String::new() } else { lead.replace('-', "−") + "×" };
    format!("{lead}10{}", raised(power))
}

/// A whole number as a superscript.
pub(crate) fn raised(number: &str) -> String {
    let raise = |c: char| c.to_digit(10).and_then(|d| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(d as usize));
    number.chars().map(|c| raise(c).unwrap_or('⁻')).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(scale: Scale, range: [f64; 2]) -> String {
        let ticks = Axis::over("", scale, range).ticks(5.0);
        ticks.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_distinct() {
        assert_eq!(ticks(Scale::Linear, [-0.25, 0.7]), "−0.2 0 0.2 0.4 0.6");
        assert_eq!(ticks(Scale::Linear, [0.0, 1.2e-7]), "0 5×10⁻⁸ 1.0×10⁻⁷");
        assert_eq!(
            ticks(Scale::Linear, [1.7e9, 1.7e9 + 110.0]),
            "1700000000 1700000050 1700000100"
        );
        assert_eq!(ticks(Scale::Count, [0.0, 2.0]), "0 1 2");
        assert_eq!(ticks(Scale::Log, [0.9, 30.0]), "1 2 5 10 20");
        assert_eq!(ticks(Scale::Log, [1e-12, 40.0]), "10⁻¹⁰ 10⁻⁵ 10⁰");
    }
}
