//! Gives the values of a row the form in which sinks take them.

use fmi_sim::plan::Column;
use fmi_sim::samples::unescape;
use fmi_sys::{BaseType, Value};

/// The columns whose words or bytes are not already that form.
pub struct Forms {
    /// Positions among a row's numbers.
    numbers: Vec<(usize, BaseType)>,
    /// For each text column.
    is_binary: Vec<bool>,
}

impl Forms {
    pub fn new(columns: &[Column]) -> Forms {
        let bases = |is_text| {
            columns
                .iter()
                .map(|it| it.base)
                .filter(move |it| it.is_text() == is_text)
        };
        let is_special = |(_, base): &(_, BaseType)| base.is_wide() || *base == BaseType::Float32;
        Forms {
            numbers: bases(false).enumerate().filter(is_special).collect(),
            is_binary: bases(true).map(|base| base == BaseType::Binary).collect(),
        }
    }

    /// Puts a text of a sample in its place.
    pub fn put_text(&self, sent: &[u8], position: usize, texts: &mut [String]) {
        match self.is_binary[position] {
            true => texts[position] = Value::Binary(unescape(sent)).to_string(),
            false => texts[position].replace_range(.., &String::from_utf8_lossy(sent)),
        }
    }

    /// Turns the words of a whole row into numbers.
    pub fn finish(&self, numbers: &mut [f64], texts: &mut Vec<String>) {
        texts.truncate(self.is_binary.len());
        for &(position, base) in &self.numbers {
            let digits = base.of_word(numbers[position]).to_string();
            // A Float32 that reads 0.1 becomes the double that reads so, not 0.10000000149.
            numbers[position] = digits.parse().expect("a number was written");
            texts.extend(base.is_wide().then_some(digits));
        }
    }
}
