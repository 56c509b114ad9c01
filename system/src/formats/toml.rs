//! Our own system file.

use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Diagnostics, Field, Location, Source, Text, parse_toml};
use crate::draft::{Draft, DraftConnection, DraftModel, Endpoint, HeightMap};
use crate::experiment::Experiment;
use crate::limits;
use crate::literal::Literal;
use crate::names::check_name;
use crate::opener::FmuSource;

pub(super) const DEVS_SUFFIX: &str = ".devs.toml";

pub(super) fn read(path: &Path) -> Result<Draft, Diagnostics> {
    let source = Source::read(path, path.display().to_string(), limits::SYSTEM_FILE_BYTES)?;
    Draft::from_toml(&source, super::uri::folder_of(path))
}

impl Draft {
    /// Reads the text of a system file whose paths start from `folder`.
    pub fn from_toml(source: &Arc<Source>, folder: &Path) -> Result<Draft, Diagnostics> {
        let root = parse_toml(source)?;
        let mut reader = Reader {
            folder,
            problems: Diagnostics::default(),
        };
        let draft = reader.system(Field::root(source, &root));
        Ok(Draft {
            problems: reader.problems,
            ..draft
        })
    }
}

struct Reader<'a> {
    folder: &'a Path,
    problems: Diagnostics,
}

impl Reader<'_> {
    fn get<'f, T>(
        &mut self,
        field: Option<Field<'f>>,
        read: impl Fn(Field<'f>) -> Result<T, Diagnostic>,
    ) -> Option<T> {
        self.problems.keep(read(field?))
    }

    fn require<'f>(
        &mut self,
        field: Option<Field<'f>>,
        key: &str,
        table: Field<'f>,
    ) -> Option<Field<'f>> {
        // What is no table has been reported as that.
        self.problems
            .keep(table.is_table().then(|| table.require(field, key))?)
    }

    fn system(&mut self, root: Field) -> Draft {
        let keys = [
            "experiment",
            "models",
            "connections",
            "height-map",
            "layout",
        ];
        let [experiment, models, connections, height_map, layout] =
            root.fields(keys, &mut self.problems);
        for (_, corner) in self.get(layout, Field::entries).into_iter().flatten() {
            self.get(Some(corner), block_corner);
        }
        let experiment = experiment
            .map(|table| self.experiment(table))
            .unwrap_or_default();
        let models = self.get(models, Field::entries).unwrap_or_default();
        if models.is_empty() {
            let problem = root.at().error("this system has no model");
            self.problems.push(problem.help(
                "add a table [models.NAME] with fmu = \"FILE.fmu\"; a DEVS model's file name ends in .devs.toml",
            ));
        }
        let connections = self.get(connections, |field| {
            field.items("[[connections]], in double brackets")
        });
        Draft {
            models: models
                .into_iter()
                .map(|(name, table)| self.model(name, table, &experiment))
                .collect(),
            connections: connections
                .into_iter()
                .flatten()
                .filter_map(|table| self.connection(table))
                .collect(),
            height_map: height_map.and_then(|table| self.height_map(table)),
            experiment,
            unit_help: "to pass the number on as it is, add `convert-units = false`, and a `gain` if it needs one",
            ..Draft::default()
        }
    }

    fn experiment(&mut self, table: Field) -> Experiment {
        let keys = [
            "start-time",
            "stop-time",
            "step-size",
            "output-interval",
            "tolerance",
            "interface-type",
            "solver",
            "real-time",
            "algorithm",
            "extrapolation",
            "coupling-tolerance",
            "transport",
        ];
        let [
            start,
            stop,
            step,
            interval,
            tolerance,
            interface_type,
            solver,
            real_time,
            algorithm,
            extrapolation,
            coupling_tolerance,
            transport,
        ] = table.fields(keys, &mut self.problems);
        let pace = |field: Field| match field.boolean() {
            Ok(is_paced) => Ok(is_paced.then_some(1.0)),
            Err(_) => field.positive().map(Some),
        };
        let order = |field: Field| match field.integer()? {
            order @ 0..=2 => Ok(order as u8),
            _ => Err(field.at().error("the order of extrapolation is 0, 1 or 2")),
        };
        let experiment = Experiment {
            start_time: self.get(start, Field::number),
            stop_time: self.get(stop, Field::number),
            step_size: self.get(step, Field::positive),
            output_interval: self.get(interval, Field::positive),
            tolerance: self.get(tolerance, Field::positive),
            interface_type: self.get(interface_type, Field::choice),
            solver: self.get(solver, Field::choice),
            real_time: self.get(real_time, pace).flatten(),
            algorithm: self.get(algorithm, Field::choice),
            transport: self.get(transport, Field::choice),
            extrapolation: self.get(extrapolation, order),
            coupling_tolerance: self.get(coupling_tolerance, Field::positive),
            ecco: None,
        };
        self.get(stop, |stop| experiment.check_times(&stop.at()));
        experiment
    }

    fn model(&mut self, name: Text, table: Field, experiment: &Experiment) -> DraftModel {
        let keys = [
            "fmu",
            "devs",
            "start-values",
            "step-size",
            "interface-type",
            "node",
            "position",
        ];
        let [
            fmu,
            devs,
            start_values,
            step_size,
            interface_type,
            node,
            position,
        ] = table.fields(keys, &mut self.problems);
        let mut model = DraftModel::named(name);
        if let (Some(_), Some(devs)) = (fmu, devs) {
            self.problems.push(
                devs.at()
                    .error("a model has either `fmu` or `devs`, not both"),
            );
        }
        let file = self.require(fmu.or(devs), "fmu", table);
        let folder = self.folder;
        model.fmu = self.get(file, |file| model_file(file, fmu.is_none(), folder));
        for (name, value) in self.get(start_values, Field::entries).into_iter().flatten() {
            self.start_value(name, value, &mut model.start_values);
        }
        model.step_size = self.get(step_size, |field| step_multiple(field, experiment));
        model.interface_type = self.get(interface_type, Field::choice);
        model.node = self.get(node, node_name);
        model.position = position.map(|table| {
            let axes = table.fields(["x", "y", "z"], &mut self.problems);
            axes.map(|axis| self.get(axis, Field::string))
        });
        model
    }

    /// TOML reads `body.mass = 2` as a table `body`; here it is one variable's name.
    fn start_value(&mut self, name: Text, value: Field, values: &mut Vec<(Text, Literal)>) {
        let Ok(entries) = value.entries() else {
            return values.extend(self.get(Some(value), literal).map(|value| (name, value)));
        };
        for (key, value) in entries {
            self.start_value(Text::new(format!("{name}.{key}"), key.at), value, values);
        }
    }

    fn connection(&mut self, table: Field) -> Option<DraftConnection> {
        let keys = ["from", "to", "gain", "offset", "overwrite", "convert-units"];
        let [from, to, gain, offset, overwrite, convert_units] =
            table.fields(keys, &mut self.problems);
        let [from, to] = [(from, "from"), (to, "to")].map(|(field, key)| {
            let field = self.require(field, key, table);
            self.get(field, Field::string)
        });
        Some(DraftConnection {
            gain: self.get(gain, Field::number).unwrap_or(1.0),
            offset: self.get(offset, Field::number).unwrap_or(0.0),
            overwrite: self.get(overwrite, Field::boolean).unwrap_or(false),
            convert_units: self.get(convert_units, Field::boolean).unwrap_or(true),
            directed: true,
            mapping: None,
            power_bond: None,
            at: to.as_ref()?.at.clone(),
            from: Endpoint::Named(from?),
            to: Endpoint::Named(to?),
        })
    }

    fn height_map(&mut self, table: Field) -> Option<HeightMap> {
        let [x, y, heights] = table.fields(["x", "y", "heights"], &mut self.problems);
        let [x, y, heights] =
            [(x, "x"), (y, "y"), (heights, "heights")].map(|(f, key)| self.require(f, key, table));
        let (x, y, heights) = (
            self.get(x, extent),
            self.get(y, extent),
            self.get(heights, grid),
        );
        Some(HeightMap {
            x: x?,
            y: y?,
            heights: heights?,
        })
    }
}

fn literal(field: Field) -> Result<Literal, Diagnostic> {
    let Ok(items) = field.items("a list") else {
        return match field.string() {
            Ok(text) => Ok(Literal::name(text, None)),
            Err(_) => field.scalar().map(Literal::from),
        };
    };
    let (mut shape, mut values) = (None, Vec::new());
    for &item in &items {
        let value = literal(item)?;
        let (inner, elements) = value
            .list
            .as_deref()
            .cloned()
            .unwrap_or((Vec::new(), vec![value]));
        if *shape.get_or_insert_with(|| inner.clone()) != inner {
            return Err(item
                .at()
                .error("this row has another length than the first"));
        }
        values.extend(elements);
    }
    let shape = [vec![items.len()], shape.unwrap_or_default()].concat();
    Ok(Literal::list(field.at(), shape, values))
}

fn model_file(
    field: Field,
    is_devs: bool,
    folder: &Path,
) -> Result<(FmuSource, Location), Diagnostic> {
    let Text { text, at } = field.string()?;
    let has_suffix = |suffix| text.to_ascii_lowercase().ends_with(suffix);
    let path = folder.join(text.replace('\\', "/"));
    match is_devs {
        true if has_suffix(".fmu") => {
            Err(at.error("this is an FMU").help("write `fmu`, not `devs`"))
        }
        false if has_suffix(DEVS_SUFFIX) => Err(at
            .error("this is a DEVS model")
            .help("write `devs`, not `fmu`")),
        true => Ok((FmuSource::Devs(path), at)),
        false => Ok((FmuSource::Path(path), at)),
    }
}

fn step_multiple(field: Field, experiment: &Experiment) -> Result<f64, Diagnostic> {
    let step = field.positive()?;
    match experiment.step_size {
        Some(base) if fmi_sys::step_multiple(step, base).is_none() => Err(field
            .at()
            .error(format!(
                "the step size {step} is not a multiple of the experiment's, {base}"
            ))
            .help("make the experiment's step-size divide that of every model")),
        _ => Ok(step),
    }
}

fn node_name(field: Field) -> Result<String, Diagnostic> {
    let name = field.string()?;
    check_name(&name, "node")?;
    Ok(name.text)
}

fn numbers(field: Field) -> Result<Vec<f64>, Diagnostic> {
    field
        .items("a list of numbers")?
        .into_iter()
        .map(Field::number)
        .collect()
}

fn extent(field: Field) -> Result<[f64; 2], Diagnostic> {
    match numbers(field)?[..] {
        [low, high] if low < high => Ok([low, high]),
        _ => Err(field.at().error("expected two numbers, the lower first")),
    }
}

/// Where the editor draws a model. It has no bearing on a run.
fn block_corner(field: Field) -> Result<(), Diagnostic> {
    match numbers(field)?.len() {
        2 => Ok(()),
        _ => Err(field.at().error("expected two numbers, x and y")),
    }
}

fn grid(field: Field) -> Result<Vec<Vec<f64>>, Diagnostic> {
    let mut rows: Vec<Vec<f64>> = Vec::new();
    for row in field.items("a list of rows")? {
        let heights = numbers(row)?;
        if let Some(first) = rows.first().filter(|first| first.len() != heights.len()) {
            let (found, wanted) = (heights.len(), first.len());
            return Err(row.at().error(format!(
                "this row has {found} heights, but the first has {wanted}"
            )));
        }
        rows.push(heights);
    }
    if rows.len() < 2 || rows[0].len() < 2 {
        return Err(field
            .at()
            .error("a height map needs at least 2 rows of 2 heights"));
    }
    Ok(rows)
}
