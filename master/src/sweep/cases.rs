//! The cases of a sweep: the rows of a table, crossed with each `--vary` list and with the drawn values.

use std::path::Path;

use fmi_sys::BaseType;
use fmi_system::{Diagnostics, System, Table};

use super::values::{Sampling, Values};
use fmi_sim::Failure;
use fmi_sim::settings::{Settings, finite, positive};

const MOST_CASES: usize = 100_000;

type Setter = fn(&mut Settings, &str) -> Result<(), String>;

/// What can be varied besides start values, by the names of the flags.
const FLAGS: [(&str, Setter); 7] = [
    ("start-time", |to, text| {
        finite(text).map(|time| to.experiment.start_time = Some(time))
    }),
    ("stop-time", |to, text| {
        finite(text).map(|time| to.experiment.stop_time = Some(time))
    }),
    ("step-size", |to, text| {
        positive(text).map(|step| to.experiment.step_size = Some(step))
    }),
    ("output-interval", |to, text| {
        positive(text).map(|span| to.experiment.output_interval = Some(span))
    }),
    ("algorithm", |to, text| {
        text.parse().map(|algorithm| to.algorithm = Some(algorithm))
    }),
    ("extrapolation", |to, text| {
        let order = text.parse().ok().filter(|&order| order <= 2);
        to.experiment.extrapolation = Some(order.ok_or("it must be 0, 1 or 2")?);
        Ok(())
    }),
    ("coupling-tolerance", |to, text| {
        positive(text).map(|share| to.experiment.coupling_tolerance = Some(share))
    }),
];

/// `case-0001` for the first.
pub fn label(case: usize) -> String {
    format!("case-{:04}", case + 1)
}

pub struct Cases {
    pub names: Vec<String>,
    /// For each case, a value for each name. An empty one leaves the default.
    pub values: Vec<Vec<String>>,
    /// For each name, unless it is a variable's.
    setters: Vec<Option<Setter>>,
}

impl Cases {
    /// Each of `varied` is what `--vary` takes, such as `e=0.5,0.7`, `m=50:200:10` or `g=9:10`.
    pub fn new(
        system: &System,
        table: Option<&Path>,
        varied: &[String],
        sampling: Option<Sampling>,
    ) -> Result<Cases, Failure> {
        let mut cases = Cases {
            names: Vec::new(),
            values: vec![Vec::new()],
            setters: Vec::new(),
        };
        if let Some(path) = table {
            cases.read(system, path)?;
        }
        let mut drawn = Vec::new();
        for variation in varied {
            let malformed = || {
                Failure::input(format!(
                    "`{variation}` lacks a value\n  write --vary NAME=V1,V2,..., such as e=0.5,0.7"
                ))
            };
            let (name, list) = system.split_assignment(variation).ok_or_else(malformed)?;
            let values: Vec<&str> = list.split(',').map(str::trim).collect();
            if values.contains(&"") {
                return Err(malformed());
            }
            let name = name.trim();
            let parsed = match base_type(system, name) {
                Some(base) if base.is_text() => {
                    Values::Listed(values.iter().map(|&it| it.into()).collect())
                }
                _ => Values::parse(&values, MOST_CASES).map_err(Failure::input)?,
            };
            match parsed {
                Values::Listed(values) => {
                    cases.add_name(system, name)?;
                    cases.cross(&Vec::from_iter(values.into_iter().map(|it| vec![it])))?;
                }
                Values::Drawn(distribution) => drawn.push((name, distribution)),
            }
        }
        match (sampling, drawn.first()) {
            (None, None) => {}
            (None, Some((name, _))) => {
                return Err(Failure::input(format!(
                    "`{name}` has values to draw from, but no number of cases\n  add --random N or --latin-hypercube N, or give a step: FIRST:LAST:STEP"
                )));
            }
            (Some(_), None) => {
                return Err(Failure::input(
                    "there is nothing to draw at random\n  give a variable its limits, such as --vary e=0.5:0.9",
                ));
            }
            (Some(sampling), Some(_)) => {
                check_count(sampling.count)?;
                let count = sampling.count.max(1);
                let (mut draws, sampling) =
                    (vec![Vec::new(); count], Sampling { count, ..sampling });
                for (name, distribution) in drawn {
                    cases.add_name(system, name)?;
                    let is_whole = base_type(system, name).is_some_and(|base| !base.is_float());
                    let values = distribution.draw(name, sampling, is_whole);
                    for (draw, value) in draws.iter_mut().zip(values) {
                        draw.push(value);
                    }
                }
                cases.cross(&draws)?;
            }
        }
        Ok(cases)
    }

    /// Replaces each case with one for each of these further values.
    fn cross(&mut self, further: &[Vec<String>]) -> Result<(), Failure> {
        check_count(self.values.len().saturating_mul(further.len()))?;
        let extended =
            |case: &Vec<String>| Vec::from_iter(further.iter().map(|it| [&case[..], it].concat()));
        self.values = self.values.iter().flat_map(extended).collect();
        Ok(())
    }

    /// Returns whether the name's values are text.
    fn add_name(&mut self, system: &System, name: &str) -> Result<bool, Diagnostics> {
        if self.names.iter().any(|other| other == name) {
            return Err(
                format!("`{name}` is varied twice\n  give all its values in one place").into(),
            );
        }
        let flag = FLAGS.iter().find(|(flag, _)| *flag == name);
        let (setter, is_text) = match (system.find_all(name), flag) {
            (Ok(ports), _) => (
                None,
                system.variable(ports[0]).base_type() == BaseType::String,
            ),
            (Err(_), Some(&(_, setter))) => (Some(setter), false),
            (Err(problems), None) => return Err(problems),
        };
        self.names.push(name.into());
        self.setters.push(setter);
        Ok(is_text)
    }

    fn read(&mut self, system: &System, path: &Path) -> Result<(), Failure> {
        let table = Table::read(path)?;
        check_count(table.rows().len())?;
        if table.rows().len() == 0 {
            return Err(Failure::input(format!(
                "{} has no cases\n  put one in each row, under the names",
                path.display()
            )));
        }
        // A nameless first column is a margin, or the row numbers that pandas and R write.
        let named = table
            .header()
            .iter()
            .enumerate()
            .skip_while(|(_, name)| name.is_empty());
        self.values = vec![Vec::new(); table.rows().len()];
        for (column, name) in named {
            let is_text = self.add_name(system, name).map_err(|problems| {
                let Failure { message, .. } = problems.into();
                Diagnostics::from(table.header_location(column).error(message))
            })?;
            for (row, case) in table.rows().zip(&mut self.values) {
                case.push(match is_text {
                    true => row.text(column).into(),
                    false => row.cell(column).map_err(Diagnostics::from)?.trim().into(),
                });
            }
        }
        Ok(())
    }

    /// The names that a case gives a value, with those values.
    pub fn parameters(&self, case: usize) -> impl Iterator<Item = (&String, &String)> {
        self.names
            .iter()
            .zip(&self.values[case])
            .filter(|(_, value)| !value.is_empty())
    }

    pub fn settings(&self, case: usize, common: &Settings) -> Result<Settings, Failure> {
        let mut settings = common.clone();
        for ((name, value), setter) in self.names.iter().zip(&self.values[case]).zip(&self.setters)
        {
            match setter {
                _ if value.is_empty() => {}
                Some(set) => set(&mut settings, value).map_err(|reason| {
                    Failure::input(format!("`{value}` is no {name}: {reason}"))
                })?,
                None => settings.start_values.push(format!("{name}={value}")),
            }
        }
        Ok(settings)
    }
}

/// `None` unless the name is a variable's.
fn base_type(system: &System, name: &str) -> Option<BaseType> {
    let port = *system.find_all(name).ok()?.first()?;
    Some(system.variable(port).base_type())
}

fn check_count(cases: usize) -> Result<(), Failure> {
    if cases > MOST_CASES {
        return Err(Failure::input(format!(
            "a sweep has at most {MOST_CASES} cases, and this has {cases} or more\n  split it into several"
        )));
    }
    Ok(())
}
