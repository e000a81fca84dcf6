//! Where values fall along an axis, and which of them are marked.

use crate::{number, printable};
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use std::ops::Range;

/// The most round numbers that are marked.
const TICKS: usize = 8;
/// The longest mark, in characters.
const LONGEST_MARK: usize = 44;

/// A labelled scale.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(super) label: String,
    scale: Scale,
    pub(super) spell: fn(f64) -> String,
    pub(super) span: Option<[f64; 2]>,
}

#[derive(Clone, Debug, PartialEq)]
enum Scale {
    Linear,
    Whole,
    Log,
    Marked(Vec<(f64, String)>),
}

impl Axis {
    fn new(label: &str, scale: Scale) -> Self {
        Self { label: printable(label), scale, spell: number::plain, span: None }
    }

    /// An even scale.
    pub fn linear(label: &str) -> Self {
        Self::new(label, Scale::Linear)
    }

    /// An even scale that is marked only at whole numbers.
    pub fn whole(label: &str) -> Self {
        Self::new(label, Scale::Whole)
    }

    /// A logarithmic scale, which leaves out values that are not above zero.
    pub fn log(label: &str) -> Self {
        Self::new(&format!("{label} (log scale)"), Scale::Log)
    }

    /// An even scale with these names at these places, and no other marks.
    pub fn marked(label: &str, marks: impl IntoIterator<Item = (usize, String)>) -> Self {
        let marks = marks.into_iter().map(|(at, name)| (at as f64, shortened(&printable(&name))));
        Self::new(label, Scale::Marked(marks.collect()))
    }

    /// Writes its numbers in another way, such as with a unit.
    pub fn spelt(self, spell: fn(f64) -> String) -> Self {
        Self { spell, ..self }
    }

    /// Makes a scale of colours cover at least these values, so that several maps can share it.
    pub fn spanning(self, low: f64, high: f64) -> Self {
        Self { span: Some([low, high]), ..self }
    }

    pub(super) fn is_log(&self) -> bool {
        self.scale == Scale::Log
    }

    /// A value's place along the axis, if it has one.
    pub(super) fn place(&self, value: f64) -> Option<f64> {
        Some(if self.is_log() { value.log10() } else { value }).filter(|place| place.is_finite())
    }

    /// The axis from one place to another.
    pub(super) fn over(&self, range: Range<f64>) -> Ruler {
        let (low, high) = (range.start.min(range.end), range.start.max(range.end));
        // The search for round numbers needs a range near 1, so the power of ten is taken out.
        let unit = 10f64.powf((high - low).log10().floor());
        let round = RangedCoordf64::from(low / unit..high / unit).key_points(TICKS);
        // Its steps are added up, which can miss zero by a rounding error.
        let round =
            round.into_iter().map(|place| if place.abs() < 1e-9 { 0.0 } else { place * unit });
        let is_whole = |place: &f64| (place - place.round()).abs() < 1e-9;
        let mark = |place: f64| (place, (self.spell)(place));
        let marks = match &self.scale {
            Scale::Linear => round.map(mark).collect(),
            Scale::Whole => round.filter(is_whole).map(mark).collect(),
            Scale::Log => round
                .filter(is_whole)
                .map(|power| (power, (self.spell)(10f64.powf(power))))
                .collect(),
            Scale::Marked(marks) => marks.clone(),
        };
        Ruler { range, marks }
    }
}

fn shortened(name: &str) -> String {
    match name.char_indices().nth(LONGEST_MARK) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.into(),
    }
}

/// The least and the greatest, unless there are none.
pub(super) fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    values.into_iter().map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// A range with a margin at each end. It is never too narrow for its marks to differ.
pub(super) fn padded((low, high): (f64, f64)) -> Range<f64> {
    let size = low.abs().max(high.abs());
    let margin = if size < 1e-290 { 1.0 } else { (0.04 * (high - low)).max(2e-3 * size) };
    low - margin..high + margin
}

/// An [`Axis`] with its range, as `plotters` takes it.
#[derive(Clone)]
pub(super) struct Ruler {
    range: Range<f64>,
    marks: Vec<(f64, String)>,
}

impl Ruler {
    /// The characters in the longest mark.
    pub fn widest(&self) -> usize {
        self.marks.iter().map(|(_, name)| name.chars().count()).max().unwrap_or(0)
    }
}

impl Ranged for Ruler {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, place: &f64, (first, last): (i32, i32)) -> i32 {
        let share = (place - self.range.start) / (self.range.end - self.range.start);
        first + (f64::from(last - first) * share.clamp(0.0, 1.0)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let marks = self.marks.iter().filter(|_| !hint.weight().allow_light_points());
        marks.map(|&(place, _)| place).collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Ruler {
    fn format_ext(&self, place: &f64) -> String {
        self.marks.iter().find(|mark| mark.0 == *place).map_or(String::new(), |mark| mark.1.clone())
    }
}
