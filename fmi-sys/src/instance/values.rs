//! Gets and sets an instance's variables, one type at a time.
//!
//! Before FMI 3.0 there must be one value for each reference. Since then an array has several, and
//! the FMU is told how many there is room for.

use super::calling::{Called, Component, Instance};
use crate::logger::Text;
use crate::{Call, Failure, MAX_BINARY_BYTES, Status, Version};
use std::ffi::{CStr, c_int};
use std::{fmt::Debug, ptr, slice};

/// The pointers and lengths of byte strings, in the form that FMI takes them.
#[derive(Default)]
pub(super) struct Pointers {
    starts: Vec<Text>,
    lengths: Vec<usize>,
}

// SAFETY: they are filled anew for each call, and not read after it.
unsafe impl Send for Pointers {}

impl Instance {
    #[inline(always)]
    pub fn set_reals(&mut self, references: &[u32], values: &[f64]) -> Called {
        self.set(Call::SetReal, references, values)
    }

    #[inline(always)]
    pub fn get_reals(&mut self, references: &[u32], values: &mut [f64]) -> Called {
        self.get(Call::GetReal, references, values)
    }

    /// `T` is the type that `call` takes.
    #[inline(always)]
    pub(super) fn set<T: Debug>(&mut self, call: Call, references: &[u32], values: &[T]) -> Called {
        if references.is_empty() {
            return Ok(());
        }
        let status = self.transfer(call, references, values.as_ptr().cast_mut(), values.len())?;
        self.conclude(call, status, move || accessed(references, values))
    }

    #[inline(always)]
    pub(super) fn get<T: Debug>(
        &mut self,
        call: Call,
        references: &[u32],
        values: &mut [T],
    ) -> Called {
        if references.is_empty() {
            return Ok(());
        }
        let status = self.transfer(call, references, values.as_mut_ptr(), values.len())?;
        self.conclude(call, status, move || accessed(references, values))
    }

    #[inline(always)]
    fn transfer<T>(
        &mut self,
        call: Call,
        references: &[u32],
        values: *mut T,
        count: usize,
    ) -> Called<c_int> {
        type Scalars<T> = unsafe extern "C" fn(Component, *const u32, usize, *mut T) -> c_int;
        type Arrays<T> = unsafe extern "C" fn(Component, *const u32, usize, *mut T, usize) -> c_int;
        let (named, length) = (references.as_ptr(), references.len());
        if self.version == Version::Three {
            // SAFETY: see the parent module.
            return unsafe {
                self.invoke(call, move |f: Arrays<T>, c| {
                    f(c, named, length, values, count)
                })
            };
        }
        assert!(length == count, "one value for each reference");
        // SAFETY: see the parent module.
        unsafe { self.invoke(call, move |f: Scalars<T>, c| f(c, named, length, values)) }
    }

    fn transfer_binary(
        &mut self,
        call: Call,
        references: &[u32],
        pointers: &mut Pointers,
    ) -> Called<c_int> {
        type Binary = unsafe extern "C" fn(
            Component,
            *const u32,
            usize,
            *mut usize,
            *mut Text,
            usize,
        ) -> c_int;
        let Pointers { starts, lengths } = pointers;
        // SAFETY: see the parent module; both lists have the same length.
        unsafe {
            self.invoke(call, |f: Binary, c| {
                f(
                    c,
                    references.as_ptr(),
                    references.len(),
                    lengths.as_mut_ptr(),
                    starts.as_mut_ptr(),
                    starts.len(),
                )
            })
        }
    }

    /// Sets Strings or Binary. It ends each String with a NUL.
    pub(super) fn set_bytes(
        &mut self,
        call: Call,
        references: &[u32],
        values: &mut [Vec<u8>],
        pointers: &mut Pointers,
    ) -> Called {
        let is_binary = call == Call::SetBinary;
        pointers.starts.clear();
        pointers.lengths.clear();
        for value in values.iter_mut() {
            match is_binary {
                true if value.len() > MAX_BINARY_BYTES => {
                    return Err(self.error(call, Failure::TooLong));
                }
                false if value.contains(&0) => return Err(self.error(call, Failure::NulInString)),
                _ => pointers.lengths.push(value.len()),
            }
            value.push(0);
            pointers.starts.push(value.as_ptr().cast());
        }
        let status = match is_binary {
            true => self.transfer_binary(call, references, pointers)?,
            false => self.transfer(call, references, pointers.starts.as_mut_ptr(), values.len())?,
        };
        let without_nul = values.iter().map(|value| &value[..value.len() - 1]);
        self.conclude(call, status, || accessed(references, &shown(without_nul)))
    }

    /// Copies each String or Binary into the space that `values` already has.
    pub(super) fn get_bytes(
        &mut self,
        call: Call,
        references: &[u32],
        values: &mut [Vec<u8>],
        pointers: &mut Pointers,
    ) -> Called {
        let is_binary = call == Call::GetBinary;
        pointers
            .starts
            .splice(.., values.iter().map(|_| ptr::null()));
        pointers.lengths.splice(.., values.iter().map(|_| 0));
        let status = match is_binary {
            true => self.transfer_binary(call, references, pointers)?,
            false => self.transfer(call, references, pointers.starts.as_mut_ptr(), values.len())?,
        };
        if Status::from_c(status) <= Status::Warning {
            for ((value, &start), &length) in values
                .iter_mut()
                .zip(&pointers.starts)
                .zip(&pointers.lengths)
            {
                if length > MAX_BINARY_BYTES {
                    return Err(self.error(call, Failure::TooLong));
                }
                value.clear();
                // SAFETY: what the FMU points to lasts until its next call.
                unsafe {
                    match is_binary {
                        _ if start.is_null() => {}
                        true => value.extend(slice::from_raw_parts(start.cast::<u8>(), length)),
                        false => value.extend(CStr::from_ptr(start).to_string_lossy().as_bytes()),
                    }
                }
            }
        }
        self.conclude(call, status, || {
            accessed(references, &shown(values.iter().map(Vec::as_slice)))
        })
    }
}

fn shown<'a>(values: impl Iterator<Item = &'a [u8]>) -> Vec<std::borrow::Cow<'a, str>> {
    values.map(String::from_utf8_lossy).collect()
}

fn accessed(references: &[u32], values: &[impl Debug]) -> String {
    format!("references={references:?}, values={values:?}")
}
