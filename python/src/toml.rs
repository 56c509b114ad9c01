//! Writes a `System`'s table as a person would write its file.

use fmi_master::Failure;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyList};
use toml_edit::{DocumentMut, Item, Value};

use crate::interpreter::error;

#[pyfunction]
pub fn write_toml(table: &Bound<PyDict>) -> PyResult<String> {
    let mut document = DocumentMut::new();
    for (key, part) in table {
        let (key, part) = (key.to_string(), Item::Value(value(&part)?));
        document[&key] = match part.into_array_of_tables() {
            Ok(tables) => tables.into(),
            Err(other) => section(other),
        };
    }
    if let Some(models) = document.get_mut("models").and_then(Item::as_table_mut) {
        for (_, model) in models.iter_mut() {
            *model = section(std::mem::take(model));
        }
    }
    Ok(document.to_string().trim_start().into())
}

fn section(item: Item) -> Item {
    let named = |mut table: toml_edit::Table| {
        table.set_implicit(true);
        table.into()
    };
    item.into_table().map_or_else(|other| other, named)
}

fn value(object: &Bound<PyAny>) -> PyResult<Value> {
    if let Ok(table) = object.cast::<PyDict>() {
        let entry = |(key, it): (Bound<PyAny>, _)| Ok((key.to_string(), value(&it)?));
        table.iter().map(entry).collect()
    } else if let Ok(list) = object.cast::<PyList>() {
        list.iter().map(|it| value(&it)).collect()
    } else if let Ok(flag) = object.cast::<PyBool>() {
        Ok(flag.is_true().into())
    } else if let Ok(number) = object.cast::<PyFloat>() {
        Ok(number.value().into())
    } else if let Ok(whole) = object.extract::<i128>() {
        // TOML's integers end at 63 bits, and a value may be given as text.
        Ok(i64::try_from(whole).map_or_else(|_| whole.to_string().into(), Value::from))
    } else if let Ok(text) = object.extract::<std::path::PathBuf>() {
        Ok(text.to_string_lossy().as_ref().into())
    } else {
        Err(error(Failure::input(format!(
            "{object:?} cannot be a value\n  give a number, a bool, a str or an array"
        ))))
    }
}
