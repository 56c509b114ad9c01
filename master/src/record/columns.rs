//! A result in memory, with every value in its variable's own type.

use std::io;
use std::path::Path;

use fmi_sim::Failure;
use fmi_sim::plan::Plan;
use fmi_sys::{BaseType, Causality};
use fmi_system::{Diagnostics, Table};

use super::sink::Sink;

/// One variable's values: texts for a String or a Binary, and otherwise [words](fmi_sys::Value::word).
pub struct Series {
    pub name: String,
    pub base: BaseType,
    pub unit: Option<String>,
    pub words: Vec<f64>,
    pub texts: Vec<String>,
}

pub struct Columns {
    /// The time, and then the result's variables.
    pub series: Vec<Series>,
    /// For each variable, its position among a row's numbers or, if it has one, its texts.
    positions: Vec<usize>,
}

impl Series {
    pub fn new(name: &str, base: BaseType) -> Series {
        Series {
            name: name.into(),
            base,
            unit: None,
            words: Vec::new(),
            texts: Vec::new(),
        }
    }

    fn push_text(&mut self, text: &str) -> io::Result<()> {
        if self.base.is_text() {
            self.texts.push(text.into());
            return Ok(());
        }
        let word = match self.base.is_wide() {
            true => (text.parse().ok()).and_then(|whole| self.base.whole(whole)?.word()),
            false => text.parse().ok(),
        };
        let refusal = || io::Error::other(format!("`{text}` is no value of {}", self.name));
        self.words.push(word.ok_or_else(refusal)?);
        Ok(())
    }
}

impl Columns {
    /// Takes the plan's rows. An FMU's own `time` is left out, since the first column has it.
    pub fn new(plan: &Plan) -> Columns {
        let (mut series, mut positions) = (vec![Series::new("time", BaseType::Real)], Vec::new());
        let (mut numbers, mut texts) = (0.., 0..);
        let mut digits = plan.columns.iter().filter(|it| it.base.is_text()).count()..;
        for column in plan.result_columns() {
            let position = match column.base {
                base if base.is_text() => texts.next(),
                base if base.is_wide() => numbers.next().and(digits.next()),
                _ => numbers.next(),
            };
            // A connector may have another unit than its variable.
            let port = column
                .port
                .filter(|&it| plan.system.name(it) == column.name);
            let variable = port.map(|port| plan.system.variable(port));
            if column.name != "time"
                || variable.is_none_or(|it| it.causality != Causality::Independent)
            {
                positions.extend(position);
                series.push(Series {
                    unit: variable.and_then(|it| it.unit.clone()),
                    ..Series::new(&column.name, column.base)
                });
            }
        }
        Columns { series, positions }
    }

    /// Reads the CSV of a run that recorded these variables. Where there is none, it has no row.
    pub fn read(path: &Path, variables: &[(String, BaseType)]) -> Result<Vec<Series>, Failure> {
        let time = [("time".into(), BaseType::Real)];
        let all = time.iter().chain(variables);
        let mut series = Vec::from_iter(all.map(|(name, base)| Series::new(name, *base)));
        let table: Result<_, Diagnostics> = path.exists().then(|| Table::read(path)).transpose();
        if let Some(table) = table? {
            if table.header().len() != series.len() {
                let path = path.display();
                return Err(Failure::input(format!("{path} is of another run")));
            }
            for row in table.rows() {
                let mut columns = series.iter_mut().enumerate();
                columns.try_for_each(|(column, series)| series.push_text(&row.text(column)))?;
            }
        }
        Ok(series)
    }
}

impl Sink for Columns {
    fn row(&mut self, time: f64, numbers: &[f64], texts: &[String]) -> io::Result<()> {
        self.series[0].words.push(time);
        for (series, &position) in self.series[1..].iter_mut().zip(&self.positions) {
            match series.base.is_text() || series.base.is_wide() {
                true => series.push_text(&texts[position])?,
                false => series.words.push(numbers[position]),
            }
        }
        Ok(())
    }
}
