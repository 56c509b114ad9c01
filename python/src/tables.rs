//! Tables, to and from the columns of which the Python package makes arrays.

use std::path::{Path, PathBuf};

use fmi_master::Failure;
use fmi_master::record::{Cell, Columns, Series, write_line};
use fmi_sys::{BaseType, Value};
use fmi_system::Table;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyList};

use crate::interpreter::error;
use crate::values::to_python;

/// Its name, its NumPy type, its unit, and a list of its objects or the bytes of its words.
pub type Column<'py> = (String, &'static str, Option<String>, Bound<'py, PyAny>);

pub fn to_columns(py: Python<'_>, series: Vec<Series>) -> PyResult<Vec<Column<'_>>> {
    let column = |series: Series| {
        let values = if series.base.is_text() {
            let object = |text: String| match series.base {
                BaseType::Binary => Value::from_hex(&text).unwrap_or(Value::String(text)),
                _ => Value::String(text),
            };
            let objects = series
                .texts
                .into_iter()
                .map(|it| to_python(py, &object(it)));
            PyList::new(py, objects.collect::<PyResult<Vec<_>>>()?)?.into_any()
        } else {
            PyBytes::new(py, bytemuck::cast_slice(&series.words)).into_any()
        };
        Ok((series.name, numpy_type(series.base), series.unit, values))
    };
    series.into_iter().map(column).collect()
}

pub fn numpy_type(base: BaseType) -> &'static str {
    match base {
        BaseType::Real => "f8",
        BaseType::Float32 => "f4",
        BaseType::Boolean => "?",
        BaseType::Int8 => "i1",
        BaseType::UInt8 => "u1",
        BaseType::Int16 => "i2",
        BaseType::UInt16 => "u2",
        BaseType::Integer | BaseType::Enumeration => "i4",
        BaseType::UInt32 | BaseType::Clock => "u4",
        BaseType::Int64 => "i8",
        BaseType::UInt64 => "u8",
        BaseType::String | BaseType::Binary => "O",
    }
}

/// A sweep's case. `variables` is the JSON of their names and types.
#[pyfunction]
pub fn read_case<'py>(
    py: Python<'py>,
    path: PathBuf,
    variables: &str,
) -> PyResult<Vec<Column<'py>>> {
    let variables: Vec<(String, BaseType)> =
        serde_json::from_str(variables).map_err(|it| error(Failure::run(it)))?;
    let read = py.detach(|| Columns::read(&path, &variables));
    to_columns(py, read.map_err(error)?)
}

/// A column is of numbers if each cell is one or is empty, and any is not empty.
#[pyfunction]
pub fn read_summary(py: Python<'_>, path: PathBuf) -> PyResult<Vec<Column<'_>>> {
    let table = py.detach(|| Table::read(&path)).map_err(error)?;
    let series = |(column, name): (usize, &String)| {
        let texts = Vec::from_iter(table.rows().map(|row| row.text(column).into_owned()));
        let number = |text: &String| match text.is_empty() {
            true => (name != "message").then_some(f64::NAN),
            false => text.parse().ok(),
        };
        match texts.iter().map(number).collect() {
            Some(words) => Series {
                words,
                ..Series::new(name, BaseType::Real)
            },
            None => Series {
                texts,
                ..Series::new(name, BaseType::String)
            },
        }
    };
    to_columns(py, table.header().iter().enumerate().map(series).collect())
}

#[derive(FromPyObject)]
pub enum Cells {
    /// The bytes of doubles.
    Numbers(PyBackedBytes),
    Texts(Vec<String>),
}

impl Cells {
    fn get(&self, row: usize) -> Option<Cell<'_>> {
        Some(match self {
            Cells::Numbers(bytes) => {
                Cell::Number(f64::from_ne_bytes(*bytes.as_chunks().0.get(row)?))
            }
            Cells::Texts(texts) if texts.get(row)?.is_empty() => Cell::Text(""),
            Cells::Texts(texts) => Cell::Typed(&texts[row]),
        })
    }
}

pub fn write(path: &Path, columns: &[(String, Cells)]) -> Result<(), Failure> {
    let mut out = Vec::new();
    write_line(&mut out, columns.iter().map(|(name, _)| Cell::Text(name)));
    for row in 0.. {
        let has_row = |(_, cells): &&(String, Cells)| cells.get(row).is_some();
        match (
            columns.iter().find(has_row),
            columns.iter().find(|it| !has_row(it)),
        ) {
            (None, _) => break,
            (Some((long, _)), Some((short, _))) => {
                return Err(Failure::input(format!(
                    "the column `{short}` has {row} values, and `{long}` has more\n  give each a value for each row"
                )));
            }
            _ => write_line(&mut out, columns.iter().filter_map(|it| it.1.get(row))),
        }
    }
    std::fs::write(path, out).map_err(|error| Failure::cannot_write(path, error))
}
