//! A column of a table, which is a feature if it turns out to hold numbers.

use nonvol_table::{Error, Row};

/// The largest size of a value. Sums of squares of larger ones would not be finite.
const LARGEST: f64 = 1e30;

#[derive(Default)]
pub(super) struct Column {
    pub name: String,
    /// Each value less the first, so that a large offset costs no precision. NaN is missing.
    pub values: Vec<f32>,
    first: Option<f64>,
    numbers: usize,
    texts: usize,
    first_text: Option<Error>,
}

impl Column {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn push(&mut self, row: Row, at: usize) -> Result<(), Error> {
        let number = if row.is_text(at) {
            self.texts += 1;
            self.first_text = self.first_text.take().or_else(|| row.number(at).err());
            None
        } else {
            row.number(at)?
        };
        if number.is_some_and(|number| number.abs() > LARGEST) {
            return Err(row.error(at, format!("a feature lies within ±{LARGEST:e}")));
        }
        self.numbers += usize::from(number.is_some());
        self.values.push(number.map_or(f32::NAN, |x| (x - *self.first.get_or_insert(x)) as f32));
        Ok(())
    }

    /// Whether it holds numbers. With numbers and text, it is not clear what was meant.
    pub fn is_feature(&self) -> Result<bool, String> {
        match &self.first_text {
            Some(error) if 10 * self.numbers >= self.texts => {
                Err(format!("{error}; correct it, or name the column in --exclude"))
            }
            text => Ok(text.is_none() && self.numbers > 0),
        }
    }

    pub fn missing(&self) -> usize {
        self.values.len() - self.numbers
    }
}
