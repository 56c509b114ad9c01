//! The time derivatives of a Co-Simulation instance's real inputs and outputs.

use super::calling::{Called, Component, Instance};
use crate::{Call, Version};
use std::ffi::c_int;

type Transfer<Values> =
    unsafe extern "C" fn(Component, *const u32, usize, *const i32, Values) -> c_int;

impl Instance {
    /// FMI 3.0 has no such call. It panics unless the three lists are equally long.
    pub fn set_input_derivatives(&mut self, of: &[u32], orders: &[i32], values: &[f64]) -> Called {
        assert!(of.len() == orders.len() && of.len() == values.len());
        let call = Call::SetRealInputDerivatives;
        // SAFETY: see the module's comment.
        let status = unsafe {
            self.invoke(call, |f: Transfer<*const f64>, c| {
                f(c, of.as_ptr(), of.len(), orders.as_ptr(), values.as_ptr())
            })
        }?;
        self.conclude(call, status, || arguments(of, orders, values))
    }

    /// Of scalars. It panics unless the three lists are equally long.
    pub fn get_output_derivatives(
        &mut self,
        of: &[u32],
        orders: &[i32],
        values: &mut [f64],
    ) -> Called {
        type Counted = unsafe extern "C" fn(
            Component,
            *const u32,
            usize,
            *const i32,
            *mut f64,
            usize,
        ) -> c_int;
        assert!(of.len() == orders.len() && of.len() == values.len());
        let (call, count, out) = (
            Call::GetRealOutputDerivatives,
            of.len(),
            values.as_mut_ptr(),
        );
        // SAFETY: see the module's comment.
        let status = unsafe {
            match self.version {
                Version::Three => self.invoke(call, |f: Counted, c| {
                    f(c, of.as_ptr(), count, orders.as_ptr(), out, count)
                }),
                _ => self.invoke(call, |f: Transfer<*mut f64>, c| {
                    f(c, of.as_ptr(), count, orders.as_ptr(), out)
                }),
            }
        }?;
        self.conclude(call, status, || arguments(of, orders, values))
    }
}

fn arguments(of: &[u32], orders: &[i32], values: &[f64]) -> String {
    format!("references={of:?}, orders={orders:?}, values={values:?}")
}
