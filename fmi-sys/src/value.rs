//! Values as they cross the FMI boundary.
//!
//! Every number travels as a word: the double of its value, which is exact, except that an Int64
//! or a UInt64 keeps its own bits there. Strings and Binary travel as bytes.

use serde::{Deserialize, Serialize};
use std::fmt;
use strum::{Display, EnumString};

/// The types that FMI gets and sets. Versions 1.0 and 2.0 have the first four.
/// Each is parsed from the name of its XML element.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
)]
pub enum BaseType {
    /// FMI 3.0 calls it Float64.
    #[strum(to_string = "Real", serialize = "Float64")]
    Real,
    /// FMI 3.0 calls it Int32. The enumerations of earlier versions travel as this.
    #[strum(to_string = "Integer", serialize = "Int32")]
    Integer,
    Boolean,
    String,
    Float32,
    Int8,
    UInt8,
    Int16,
    UInt16,
    UInt32,
    Int64,
    UInt64,
    /// An enumeration of FMI 3.0. It is got and set with 64 bits, and otherwise is an `Integer`.
    Enumeration,
    Binary,
    /// Its value is the number of its ticks so far.
    Clock,
}

impl BaseType {
    pub fn is_float(self) -> bool {
        matches!(self, BaseType::Real | BaseType::Float32)
    }

    /// Whether its values travel as bytes, and not as words.
    pub fn is_text(self) -> bool {
        matches!(self, BaseType::String | BaseType::Binary)
    }

    /// Whether its word holds its own bits, so that no arithmetic may be done on it.
    pub fn is_wide(self) -> bool {
        matches!(self, BaseType::Int64 | BaseType::UInt64)
    }

    /// The least and the greatest value of a type of whole numbers.
    pub fn range(self) -> Option<(i128, i128)> {
        let signed = |bits: u32| Some((-1 << (bits - 1), (1 << (bits - 1)) - 1));
        let unsigned = |bits: u32| Some((0, (1 << bits) - 1));
        match self {
            BaseType::Int8 => signed(8),
            BaseType::Int16 => signed(16),
            BaseType::Integer | BaseType::Enumeration => signed(32),
            BaseType::Int64 => signed(64),
            BaseType::UInt8 => unsigned(8),
            BaseType::UInt16 => unsigned(16),
            BaseType::UInt32 | BaseType::Clock => unsigned(32),
            BaseType::UInt64 => unsigned(64),
            _ => None,
        }
    }

    /// The value for a whole number, if this type has it.
    pub fn whole(self, number: i128) -> Option<Value> {
        let (least, greatest) = self.range()?;
        (least..=greatest).contains(&number).then(|| match self {
            BaseType::Int64 => Value::Int64(number as i64),
            BaseType::UInt64 => Value::UInt64(number as u64),
            _ => self.of_word(number as f64),
        })
    }

    /// The same value in this type, if it has it. Only a Float32 is rounded to.
    pub fn convert(self, value: &Value) -> Option<Value> {
        match (self, value) {
            (BaseType::String | BaseType::Binary, _) => {
                (value.base_type() == self).then(|| value.clone())
            }
            (BaseType::Real | BaseType::Float32, _) => {
                Some(self.of_word(value.number().filter(|x| !x.is_nan())?))
            }
            (BaseType::Boolean, _) => value
                .number()
                .filter(|&x| x == 0.0 || x == 1.0)
                .map(|x| self.of_word(x)),
            (_, Value::Int64(n)) => self.whole((*n).into()),
            (_, Value::UInt64(n)) => self.whole((*n).into()),
            _ => self.whole(value.number().filter(|x| x.fract() == 0.0)? as i128),
        }
    }

    /// The value that a word stands for.
    pub fn of_word(self, word: f64) -> Value {
        match self {
            BaseType::Real | BaseType::String | BaseType::Binary => Value::Real(word),
            BaseType::Float32 => Value::Float32(word as f32),
            BaseType::Boolean => Value::Boolean(word != 0.0),
            BaseType::UInt32 | BaseType::Clock => Value::UInt32(word as u32),
            BaseType::Int64 => Value::Int64(word.to_bits() as i64),
            BaseType::UInt64 => Value::UInt64(word.to_bits()),
            _ => Value::Integer(word as i32),
        }
    }

    /// The value that bytes stand for.
    pub fn of_bytes(self, bytes: &[u8]) -> Value {
        match self {
            BaseType::Binary => Value::Binary(bytes.into()),
            _ => Value::String(String::from_utf8_lossy(bytes).into()),
        }
    }

    /// The double that is nearest to a word's value, for plots and statistics.
    #[inline]
    pub fn number(self, word: f64) -> f64 {
        match self {
            BaseType::Int64 => word.to_bits() as i64 as f64,
            BaseType::UInt64 => word.to_bits() as f64,
            _ => word,
        }
    }
}

/// The value of one variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Real(f64),
    /// Also of the narrower whole types, and of enumerations.
    Integer(i32),
    Boolean(bool),
    String(String),
    Float32(f32),
    UInt32(u32),
    Int64(i64),
    UInt64(u64),
    Binary(Vec<u8>),
}

impl Value {
    pub fn base_type(&self) -> BaseType {
        match self {
            Value::Real(_) => BaseType::Real,
            Value::Integer(_) => BaseType::Integer,
            Value::Boolean(_) => BaseType::Boolean,
            Value::String(_) => BaseType::String,
            Value::Float32(_) => BaseType::Float32,
            Value::UInt32(_) => BaseType::UInt32,
            Value::Int64(_) => BaseType::Int64,
            Value::UInt64(_) => BaseType::UInt64,
            Value::Binary(_) => BaseType::Binary,
        }
    }

    /// The word in which a number or a Boolean travels.
    pub fn word(&self) -> Option<f64> {
        match *self {
            Value::Real(x) => Some(x),
            Value::Integer(n) => Some(n.into()),
            Value::Boolean(flag) => Some(flag.into()),
            Value::Float32(x) => Some(x.into()),
            Value::UInt32(n) => Some(n.into()),
            Value::Int64(n) => Some(f64::from_bits(n as u64)),
            Value::UInt64(n) => Some(f64::from_bits(n)),
            Value::String(_) | Value::Binary(_) => None,
        }
    }

    /// The nearest double to a number or a Boolean.
    pub fn number(&self) -> Option<f64> {
        self.word().map(|word| self.base_type().number(word))
    }

    /// The bytes in which a String or a Binary travels.
    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Value::String(text) => Some(text.as_bytes()),
            Value::Binary(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// A Binary from pairs of hexadecimal digits.
    pub fn from_hex(digits: &str) -> Option<Value> {
        hex::decode(digits.trim()).ok().map(Value::Binary)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Without an exponent, 1e300 would take 301 digits.
        let is_extreme = |x: f64| x != 0.0 && !(1e-5..1e16).contains(&x.abs());
        match self {
            Value::Real(x) if is_extreme(*x) => write!(f, "{x:e}"),
            Value::Float32(x) if is_extreme((*x).into()) => write!(f, "{x:e}"),
            Value::Real(x) => x.fmt(f),
            Value::Float32(x) => x.fmt(f),
            Value::Integer(n) => n.fmt(f),
            Value::UInt32(n) => n.fmt(f),
            Value::Int64(n) => n.fmt(f),
            Value::UInt64(n) => n.fmt(f),
            Value::Boolean(flag) => flag.fmt(f),
            Value::String(text) => text.fmt(f),
            Value::Binary(bytes) => hex::encode(bytes).fmt(f),
        }
    }
}
