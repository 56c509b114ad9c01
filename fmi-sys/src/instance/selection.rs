//! Moves the values of a list of variables between an instance and the two lanes, in one call for
//! each type.

use super::calling::{Called, Instance};
use super::values::Pointers;
use crate::{BaseType, Call, Key, Value, Version};
use smallvec::SmallVec;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;

/// A list of variables, ready to be set or got. Their words lie in one lane and their bytes in
/// another, each in the list's order.
///
/// `entering` is told of each call before it is made.
pub struct Selection {
    /// Most lists hold only scalars and whole arrays of Real, whose lane is passed as it is.
    reals: SmallVec<[u32; 4]>,
    groups: Box<[Group]>,
}

/// Variables of one type.
struct Group {
    references: Vec<u32>,
    ties: Vec<Tie>,
    /// It leaves out elements of an array, which FMI can only set whole.
    is_partial: bool,
    calls: [Call; 2],
    buffer: Box<dyn Buffer>,
}

/// Ties a position in a lane to one among the values of a call.
struct Tie {
    lane: usize,
    call: usize,
    is_negated: bool,
}

impl Selection {
    pub fn new(keys: &[Key], version: Version) -> Selection {
        Selection::of_some(keys, version, |_| true)
    }

    /// Only the chosen variables of the list. It leaves the others' places in the lanes alone.
    pub fn of_some(keys: &[Key], version: Version, is_chosen: impl Fn(&Key) -> bool) -> Selection {
        let mut by_type = BTreeMap::<BaseType, Vec<(usize, &Key)>>::new();
        let mut lengths = [0, 0];
        for key in keys {
            let length = &mut lengths[usize::from(key.is_text())];
            if is_chosen(key) {
                by_type.entry(key.base).or_default().push((*length, key));
            }
            *length += 1;
        }
        let group = |(base, keys): (_, Vec<_>)| Group::new(base, version, &keys);
        let mut groups = Vec::from_iter(by_type.into_iter().map(group));
        let is_in_place = |tie: &Tie| tie.lane == tie.call && !tie.is_negated;
        let is_lane = groups.first().is_some_and(|group| {
            group.calls[0] == Call::SetReal
                && group.ties.len() == lengths[0]
                && group.ties.iter().all(is_in_place)
                && !group.is_partial
        });
        let reals = is_lane.then(|| groups.remove(0).references);
        Selection {
            reals: reals.unwrap_or_default().into(),
            groups: groups.into(),
        }
    }

    #[inline(always)]
    pub fn set(
        &mut self,
        instance: &mut Instance,
        words: &[f64],
        texts: &[Vec<u8>],
        entering: impl Fn(Call),
    ) -> Called {
        if !self.groups.is_empty() {
            return self.set_groups(instance, words, texts, &entering);
        }
        entering(Call::SetReal);
        instance.set_reals(&self.reals, words)
    }

    #[inline(always)]
    pub fn get(
        &mut self,
        instance: &mut Instance,
        words: &mut [f64],
        texts: &mut [Vec<u8>],
        entering: impl Fn(Call),
    ) -> Called {
        entering(Call::GetReal);
        instance.get_reals(&self.reals, words)?;
        match self.groups.is_empty() {
            true => Ok(()),
            false => self.get_groups(instance, words, texts, &entering),
        }
    }

    #[inline(never)]
    fn set_groups(
        &mut self,
        instance: &mut Instance,
        words: &[f64],
        texts: &[Vec<u8>],
        entering: &dyn Fn(Call),
    ) -> Called {
        // FMI allows no get after a set.
        for group in self.groups.iter_mut().filter(|group| group.is_partial) {
            group.get(instance, entering)?;
        }
        entering(Call::SetReal);
        instance.set_reals(&self.reals, words)?;
        for group in &mut self.groups {
            group.buffer.fill(&group.ties, words, texts);
            group.set(instance, entering)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn get_groups(
        &mut self,
        instance: &mut Instance,
        words: &mut [f64],
        texts: &mut [Vec<u8>],
        entering: &dyn Fn(Call),
    ) -> Called {
        for group in &mut self.groups {
            group.get(instance, entering)?;
            group.buffer.empty(&group.ties, words, texts);
        }
        Ok(())
    }
}

impl Group {
    fn new(base: BaseType, version: Version, keys: &[(usize, &Key)]) -> Group {
        let (mut references, mut ties, mut length) = (Vec::new(), Vec::new(), 0);
        let mut arrays = HashMap::new();
        for &(lane, key) in keys {
            let mut append = || {
                references.push(key.reference);
                length += key.element.count as usize;
                length - key.element.count as usize
            };
            let first = match key.element.count {
                1 => append(),
                _ => *arrays.entry(key.reference).or_insert_with(append),
            };
            ties.push(Tie {
                lane,
                call: first + key.element.index as usize,
                is_negated: key.is_negated,
            });
        }
        let mut is_tied = vec![false; length];
        ties.iter().for_each(|tie| is_tied[tie.call] = true);
        let (calls, buffer) = access(base, version, length);
        Group {
            references,
            ties,
            is_partial: is_tied.contains(&false),
            calls,
            buffer,
        }
    }

    fn set(&mut self, instance: &mut Instance, entering: &dyn Fn(Call)) -> Called {
        entering(self.calls[0]);
        self.buffer.set(instance, self.calls[0], &self.references)
    }

    fn get(&mut self, instance: &mut Instance, entering: &dyn Fn(Call)) -> Called {
        entering(self.calls[1]);
        self.buffer.get(instance, self.calls[1], &self.references)
    }
}

/// The calls that set and get a type, and room for `length` values of it.
fn access(base: BaseType, version: Version, length: usize) -> ([Call; 2], Box<dyn Buffer>) {
    fn room<T: Scalar>(length: usize) -> Box<dyn Buffer> {
        Box::new(vec![T::from_word(0.0); length])
    }
    fn bytes(length: usize) -> Box<dyn Buffer> {
        Box::new((vec![Vec::new(); length], Pointers::default()))
    }
    use Call::*;
    let (calls, make): (_, fn(usize) -> _) = match base {
        BaseType::Real => ([SetReal, GetReal], room::<f64>),
        BaseType::Float32 => ([SetFloat32, GetFloat32], room::<f32>),
        BaseType::Int8 => ([SetInt8, GetInt8], room::<i8>),
        BaseType::UInt8 => ([SetUInt8, GetUInt8], room::<u8>),
        BaseType::Int16 => ([SetInt16, GetInt16], room::<i16>),
        BaseType::UInt16 => ([SetUInt16, GetUInt16], room::<u16>),
        BaseType::Integer => ([SetInteger, GetInteger], room::<i32>),
        BaseType::UInt32 => ([SetUInt32, GetUInt32], room::<u32>),
        // Their words hold their bits, which are passed untouched.
        BaseType::Int64 => ([SetInt64, GetInt64], room::<Bits<i64>>),
        BaseType::UInt64 => ([SetUInt64, GetUInt64], room::<Bits<u64>>),
        BaseType::Enumeration => ([SetInt64, GetInt64], room::<i64>),
        BaseType::Boolean if version == Version::Two => {
            ([SetBoolean, GetBoolean], room::<Flag<i32>>)
        }
        BaseType::Boolean => ([SetBoolean, GetBoolean], room::<Flag<u8>>),
        BaseType::Clock => ([SetClock, GetClock], room::<Flag<u8>>),
        BaseType::String => ([SetString, GetString], bytes),
        BaseType::Binary => ([SetBinary, GetBinary], bytes),
    };
    (calls, make(length))
}

/// The values of one call, in their C type.
trait Buffer: Send {
    fn fill(&mut self, ties: &[Tie], words: &[f64], texts: &[Vec<u8>]);
    fn empty(&self, ties: &[Tie], words: &mut [f64], texts: &mut [Vec<u8>]);
    fn set(&mut self, instance: &mut Instance, call: Call, references: &[u32]) -> Called;
    fn get(&mut self, instance: &mut Instance, call: Call, references: &[u32]) -> Called;
}

impl<T: Scalar> Buffer for Vec<T> {
    fn fill(&mut self, ties: &[Tie], words: &[f64], _: &[Vec<u8>]) {
        for tie in ties {
            self[tie.call] = T::from_word(tie.signed::<T>(words[tie.lane]));
        }
    }

    fn empty(&self, ties: &[Tie], words: &mut [f64], _: &mut [Vec<u8>]) {
        for tie in ties {
            words[tie.lane] = tie.signed::<T>(self[tie.call].word());
        }
    }

    fn set(&mut self, instance: &mut Instance, call: Call, references: &[u32]) -> Called {
        instance.set(call, references, self)
    }

    fn get(&mut self, instance: &mut Instance, call: Call, references: &[u32]) -> Called {
        instance.get(call, references, self)
    }
}

impl Buffer for (Vec<Vec<u8>>, Pointers) {
    fn fill(&mut self, ties: &[Tie], _: &[f64], texts: &[Vec<u8>]) {
        ties.iter()
            .for_each(|tie| self.0[tie.call].clone_from(&texts[tie.lane]));
    }

    fn empty(&self, ties: &[Tie], _: &mut [f64], texts: &mut [Vec<u8>]) {
        ties.iter()
            .for_each(|tie| texts[tie.lane].clone_from(&self.0[tie.call]));
    }

    fn set(&mut self, instance: &mut Instance, call: Call, references: &[u32]) -> Called {
        instance.set_bytes(call, references, &mut self.0, &mut self.1)
    }

    fn get(&mut self, instance: &mut Instance, call: Call, references: &[u32]) -> Called {
        instance.get_bytes(call, references, &mut self.0, &mut self.1)
    }
}

impl Tie {
    #[inline(always)]
    fn signed<T: Scalar>(&self, word: f64) -> f64 {
        if self.is_negated {
            T::negated(word)
        } else {
            word
        }
    }
}

trait Scalar: Copy + Debug + Send + 'static {
    fn from_word(word: f64) -> Self;
    fn word(self) -> f64;

    fn negated(word: f64) -> f64 {
        0.0 - word
    }
}

/// A Boolean, for which FMUs use any number but 0 as true.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
struct Flag<T>(T);

#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
struct Bits<T>(T);

macro_rules! scalars {
    ($($number:ty)+; $($flag:ty)+; $($wide:ty)+) => {
        $(impl Scalar for $number {
            fn from_word(word: f64) -> Self { word as $number }
            fn word(self) -> f64 { self as f64 }
        })+
        $(impl Scalar for Flag<$flag> {
            fn from_word(word: f64) -> Self { Flag((word != 0.0).into()) }
            fn word(self) -> f64 { (self.0 != 0).into() }
            fn negated(word: f64) -> f64 { (word == 0.0).into() }
        })+
        $(impl Scalar for Bits<$wide> {
            fn from_word(word: f64) -> Self { Bits(word.to_bits() as $wide) }
            fn word(self) -> f64 { f64::from_bits(self.0 as u64) }
        })+
    };
}

scalars!(f64 f32 i8 u8 i16 u16 i32 u32 i64; u8 i32; i64 u64);

impl Instance {
    /// Sets one scalar of the value's own type.
    pub fn set_value(&mut self, reference: u32, value: &Value) -> Called {
        let mut one = Selection::new(&[Key::scalar(reference, value.base_type())], self.version);
        let text = value.bytes().map(Vec::from);
        one.set(self, value.word().as_slice(), text.as_slice(), drop)
    }

    pub fn get_value(&mut self, reference: u32, base: BaseType) -> Called<Value> {
        let (mut word, mut text) = ([0.0], [Vec::new()]);
        Selection::new(&[Key::scalar(reference, base)], self.version)
            .get(self, &mut word, &mut text, drop)?;
        Ok(match base.is_text() {
            true => base.of_bytes(&text[0]),
            false => base.of_word(word[0]),
        })
    }
}
