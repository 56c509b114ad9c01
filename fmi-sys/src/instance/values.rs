//! Gets and sets an instance's variables.

#![allow(unsafe_code)]

use super::{Called, Instance};
use crate::api::{Getter, Setter};
use crate::logger::read_text;
use crate::{BaseType, Call, CallError, Failure, Status, Value};
use std::{fmt::Debug, mem, ptr};

impl Instance {
    #[inline]
    pub fn set_reals(&mut self, references: &[u32], values: &[f64]) -> Called {
        self.set(Call::SetReal, self.api.set_real, references, values, values)
    }

    #[inline]
    pub fn get_reals(&mut self, references: &[u32], values: &mut [f64]) -> Called {
        self.get(Call::GetReal, self.api.get_real, references, values)
    }

    #[inline]
    pub fn set_integers(&mut self, references: &[u32], values: &[i32]) -> Called {
        self.set(
            Call::SetInteger,
            self.api.set_integer,
            references,
            values,
            values,
        )
    }

    #[inline]
    pub fn get_integers(&mut self, references: &[u32], values: &mut [i32]) -> Called {
        self.get(Call::GetInteger, self.api.get_integer, references, values)
    }

    #[inline]
    pub fn set_booleans(&mut self, references: &[u32], values: &[i32]) -> Called {
        self.set(
            Call::SetBoolean,
            self.api.set_boolean,
            references,
            values,
            values,
        )
    }

    /// Gives 0 or 1, whichever number the FMU uses for true.
    #[inline]
    pub fn get_booleans(&mut self, references: &[u32], values: &mut [i32]) -> Called {
        self.get(Call::GetBoolean, self.api.get_boolean, references, values)?;
        values
            .iter_mut()
            .for_each(|value| *value = i32::from(*value != 0));
        Ok(())
    }

    pub fn set_strings(&mut self, references: &[u32], values: &[String]) -> Called {
        if values.iter().any(|value| value.contains('\0')) {
            return Err(CallError {
                call: Call::SetString,
                failure: Failure::NulInString,
            });
        }
        self.characters.clear();
        self.characters
            .extend(values.iter().flat_map(|value| value.bytes().chain([0])));
        let mut texts = mem::take(&mut self.texts);
        let strings = self.characters.split_inclusive(|&byte| byte == 0);
        texts.clear();
        texts.extend(strings.map(|string| string.as_ptr().cast()));
        let result = self.set(
            Call::SetString,
            self.api.set_string,
            references,
            &texts,
            values,
        );
        self.texts = texts;
        result
    }

    /// Copies each string into the space that `values` already has.
    pub fn get_strings(&mut self, references: &[u32], values: &mut [String]) -> Called {
        let call = Call::GetString;
        let Some(function) = self.prepare(call, self.api.get_string, references, values.len())?
        else {
            return Ok(());
        };
        self.texts.clear();
        self.texts.resize(values.len(), ptr::null());
        let texts = self.texts.as_mut_ptr();
        // SAFETY: see the parent module; `prepare` has compared the lengths.
        let status =
            self.foreign(|c| unsafe { function(c, references.as_ptr(), references.len(), texts) });
        if Status::from_c(status) <= Status::Warning {
            for (value, &text) in values.iter_mut().zip(&self.texts) {
                value.clear();
                // SAFETY: the FMU's strings last until its next call.
                value.push_str(&unsafe { read_text(text) });
            }
        }
        self.conclude(call, status, || accessed(references, values))
    }

    pub fn set_value(&mut self, reference: u32, value: &Value) -> Called {
        match value {
            Value::Real(x) => self.set_reals(&[reference], &[*x]),
            Value::Integer(n) => self.set_integers(&[reference], &[*n]),
            Value::Boolean(flag) => self.set_booleans(&[reference], &[i32::from(*flag)]),
            Value::String(text) => self.set_strings(&[reference], std::slice::from_ref(text)),
        }
    }

    pub fn get_value(&mut self, reference: u32, base: BaseType) -> Called<Value> {
        Ok(match base {
            BaseType::Real => Value::Real(self.get_one(reference, Self::get_reals)?),
            BaseType::Integer => Value::Integer(self.get_one(reference, Self::get_integers)?),
            BaseType::Boolean => Value::Boolean(self.get_one(reference, Self::get_booleans)? != 0),
            BaseType::String => Value::String(self.get_one(reference, Self::get_strings)?),
        })
    }

    fn get_one<T: Default>(
        &mut self,
        reference: u32,
        get: impl Fn(&mut Self, &[u32], &mut [T]) -> Called,
    ) -> Called<T> {
        let mut value = T::default();
        get(self, &[reference], std::slice::from_mut(&mut value)).map(|()| value)
    }

    /// The function for a get or a set, or `None` if there is nothing to transfer.
    #[inline(always)]
    fn prepare<F>(
        &self,
        call: Call,
        function: Option<F>,
        references: &[u32],
        values: usize,
    ) -> Called<Option<F>> {
        assert!(references.len() == values, "one value for each reference");
        if references.is_empty() {
            return Ok(None);
        }
        self.check(call)?;
        function.map(Some).ok_or(CallError {
            call,
            failure: Failure::Missing,
        })
    }

    #[inline(always)]
    fn set<T>(
        &mut self,
        call: Call,
        function: Option<Setter<T>>,
        references: &[u32],
        values: &[T],
        shown: &[impl Debug],
    ) -> Called {
        let Some(function) = self.prepare(call, function, references, values.len())? else {
            return Ok(());
        };
        // SAFETY: see the parent module; `prepare` has compared the lengths.
        let status = self.foreign(|c| unsafe {
            function(c, references.as_ptr(), references.len(), values.as_ptr())
        });
        self.conclude(call, status, move || accessed(references, shown))
    }

    #[inline(always)]
    fn get<T: Debug>(
        &mut self,
        call: Call,
        function: Option<Getter<T>>,
        references: &[u32],
        values: &mut [T],
    ) -> Called {
        let Some(function) = self.prepare(call, function, references, values.len())? else {
            return Ok(());
        };
        // SAFETY: see the parent module; `prepare` has compared the lengths.
        let status = self.foreign(|c| unsafe {
            function(
                c,
                references.as_ptr(),
                references.len(),
                values.as_mut_ptr(),
            )
        });
        self.conclude(call, status, move || accessed(references, values))
    }
}

fn accessed(references: &[u32], values: &[impl Debug]) -> String {
    format!("references={references:?}, values={values:?}")
}
