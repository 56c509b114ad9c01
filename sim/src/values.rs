//! The two lanes in which every value travels: 64-bit words and byte strings.

use fmi_sys::{BaseType, Value, Variable};
use serde::{Deserialize, Serialize};

/// A variable as its model knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key {
    pub reference: u32,
    pub base: BaseType,
}

impl Key {
    pub fn of(variable: &Variable) -> Key {
        Key {
            reference: variable.reference,
            base: variable.base_type(),
        }
    }

    /// Whether its values travel in [`Values::texts`].
    pub fn is_text(&self) -> bool {
        self.base == BaseType::String
    }

    /// Whether it is a floating-point number, which can be NaN or infinite.
    pub fn is_real(&self) -> bool {
        self.base == BaseType::Real
    }
}

/// The values of a list of variables. Each lane holds those of its kind, in the list's order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Values {
    /// The 64-bit words. An integer or a Boolean is the double of its value.
    pub numbers: Vec<f64>,
    /// The byte strings.
    pub texts: Vec<Vec<u8>>,
}

impl Values {
    pub fn with_lengths(numbers: usize, texts: usize) -> Values {
        Values {
            numbers: vec![0.0; numbers],
            texts: vec![Vec::new(); texts],
        }
    }

    /// Room for the values of these variables.
    pub fn for_keys(keys: &[Key]) -> Values {
        let texts = keys.iter().filter(|key| key.is_text()).count();
        Values::with_lengths(keys.len() - texts, texts)
    }

    pub fn has_shape_of(&self, other: &Values) -> bool {
        (self.numbers.len(), self.texts.len()) == (other.numbers.len(), other.texts.len())
    }

    /// Each value in its variable's type.
    pub fn typed(&self, keys: &[Key]) -> Vec<Value> {
        let (mut numbers, mut texts) = (0..self.numbers.len(), 0..self.texts.len());
        let next = |key: &Key| {
            let lane = if key.is_text() {
                &mut texts
            } else {
                &mut numbers
            };
            Some(self.value(*key, lane.next()?))
        };
        keys.iter().map_while(next).collect()
    }

    /// The value at this position of the variable's lane.
    pub fn value(&self, key: Key, position: usize) -> Value {
        match key.is_text() {
            true => Value::String(String::from_utf8_lossy(&self.texts[position]).into()),
            false => from_number(key.base, self.numbers[position]),
        }
    }
}

impl<'a> FromIterator<&'a Value> for Values {
    fn from_iter<I: IntoIterator<Item = &'a Value>>(values: I) -> Values {
        let mut lanes = Values::default();
        for value in values {
            match value {
                Value::String(text) => lanes.texts.push(text.clone().into()),
                _ => lanes.numbers.extend(to_number(value)),
            }
        }
        lanes
    }
}

/// The word for a value that is not text.
pub fn to_number(value: &Value) -> Option<f64> {
    match *value {
        Value::Real(real) => Some(real),
        Value::Integer(integer) => Some(integer.into()),
        Value::Boolean(boolean) => Some(boolean.into()),
        Value::String(_) => None,
    }
}

/// The value that a word stands for in a variable of this type.
pub fn from_number(base: BaseType, number: f64) -> Value {
    match base {
        BaseType::Integer => Value::Integer(number as i32),
        BaseType::Boolean => Value::Boolean(number != 0.0),
        BaseType::Real | BaseType::String => Value::Real(number),
    }
}
