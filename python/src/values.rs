//! The values of variables, to and from Python's objects.

use fmi_sys::{BaseType, Value, Variable};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyString};

#[inline]
pub fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    Ok(match value {
        Value::Real(x) => PyFloat::new(py, *x).into_any(),
        Value::Float32(x) => PyFloat::new(py, (*x).into()).into_any(),
        Value::Integer(n) => n.into_pyobject(py)?.into_any(),
        Value::UInt32(n) => n.into_pyobject(py)?.into_any(),
        Value::Int64(n) => n.into_pyobject(py)?.into_any(),
        Value::UInt64(n) => n.into_pyobject(py)?.into_any(),
        Value::Boolean(flag) => PyBool::new(py, *flag).to_owned().into_any(),
        Value::String(text) => PyString::new(py, text).into_any(),
        Value::Binary(bytes) => PyBytes::new(py, bytes).into_any(),
    })
}

/// The object as a value of the variable, or why it is none. A text is read as a flag's would be.
#[inline]
pub fn from_python(variable: &Variable, object: &Bound<PyAny>) -> Result<Value, String> {
    let base = variable.base_type();
    let value = if let (BaseType::Real, Ok(number)) = (base, object.cast_exact::<PyFloat>()) {
        return Ok(Value::Real(number.value()));
    } else if let Ok(text) = object.extract::<&str>() {
        return fmi_system::parse_value(variable, text);
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        Some(Value::Binary(bytes.as_bytes().into()))
    } else if let Some(whole) = base.range().and_then(|_| object.extract().ok()) {
        base.whole(whole)
    } else if let (true, Ok(number)) = (base.is_float(), object.extract()) {
        return Ok(base.of_word(number));
    } else {
        object.extract().ok().map(Value::Real)
    };
    let refusal = || format!("{object:?} is no {}", variable.type_name());
    value.and_then(|it| base.convert(&it)).ok_or_else(refusal)
}
