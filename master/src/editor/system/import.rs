//! An SSP or OSP system, shown as the system file that means the same, which it can become.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use fmi_sys::{Value, Variable};
use fmi_system::{
    Connection, Diagnostics, Draft, EventPort, FmuSource, InterfaceType, Model, Port, Source,
    System,
};

use super::library::{Library, Stamp, stamp, stand_in};
use super::likeness::{first_loss, has_connection};
use super::remarks::View;
use crate::editor::document::{Data, Edit, Form, Step, disk, rewrite};
use crate::editor::finding::Finding;
use crate::supervise::Hosting;

pub struct Import {
    path: PathBuf,
    /// The system as TOML. A sum is shown as one connection for each of its terms.
    pub text: String,
    system: Option<System>,
    problems: Diagnostics,
    /// Where each FMU is to be, seen from the file's folder.
    targets: HashMap<PathBuf, String>,
    stamps: Vec<(PathBuf, Stamp)>,
}

impl Import {
    pub fn read(path: &Path, hosting: &Hosting) -> Import {
        let own = (path.to_owned(), stamp(path));
        let (system, problems) = fmi_system::load_despite_mistakes(path, &hosting.context());
        let files = system.iter().flat_map(|it| &it.files);
        let stamps = files.map(|it| (it.clone(), stamp(it)));
        let mut import = Import {
            path: path.into(),
            text: String::new(),
            stamps: stamps.chain([own]).collect(),
            targets: HashMap::new(),
            system: None,
            problems,
        };
        if let Some(system) = system {
            for model in &system.models {
                import.locate(&model.fmu.path, hosting);
            }
            // Only where a plain connection would carry another value is the factor spelled out.
            let plain = import.toml(&system, |_| true);
            let (plain, _) = import.resolve(&plain, &system, hosting);
            let plain = plain.unwrap_or_default();
            import.text = import.toml(&system, |it| has_connection(&plain, it));
            import.system = Some(system);
        }
        import
    }

    pub fn is_current(&self) -> bool {
        self.stamps.iter().all(|(path, old)| stamp(path) == *old)
    }

    fn folder(&self) -> &Path {
        disk::folder_of(&self.path)
    }

    fn stem(&self) -> impl Display {
        self.path.file_stem().unwrap_or_default().display()
    }

    fn locate(&mut self, fmu: &Path, hosting: &Hosting) {
        if self.targets.contains_key(fmu) {
            return;
        }
        let within = fmu.strip_prefix(self.folder()).unwrap_or(fmu);
        let mut target = within.to_string_lossy().replace('\\', "/");
        if fmu.starts_with(hosting.scratch.path()) {
            let name = fmu.file_name().unwrap_or_default().display();
            target = format!("{}-fmus/{name}", self.stem());
            if self.targets.values().any(|it| *it == target) {
                target = format!("{}-fmus/{}/{name}", self.stem(), self.targets.len());
            }
        }
        self.targets.insert(fmu.into(), target);
    }

    fn resolve(
        &self,
        text: &str,
        like: &System,
        hosting: &Hosting,
    ) -> (Option<System>, Diagnostics) {
        let mut draft = match Draft::from_toml(&Source::new("", text), self.folder()) {
            Ok(draft) => draft,
            Err(problems) => return (None, problems),
        };
        let mut models = like.models.iter();
        draft.open_models(|_, _, _| models.next().map(|model| model.fmu.clone()));
        draft.resolve_despite_mistakes(&hosting.context())
    }

    fn toml(&self, system: &System, is_plain: impl Fn(&Connection) -> bool) -> String {
        let set = |path: &[&str], value| Edit::Set {
            path: path.iter().map(|&key| Step::from(key)).collect(),
            value,
            form: Form {
                headers: path.len(),
                before: Vec::new(),
            },
        };
        let own = &system.experiment;
        let experiment = table([
            ("start-time", own.start_time.map(Data::number)),
            ("stop-time", own.stop_time.map(Data::number)),
            ("step-size", own.step_size.map(Data::number)),
            ("algorithm", own.algorithm.map(text)),
        ]);
        let mut edits = vec![set(&["experiment"], experiment)];
        for model in &system.models {
            edits.push(set(&["models", &model.name], self.model(model)));
            let values = model.start_values.iter().map(|(index, value)| {
                let variable = &model.variables()[*index];
                (variable.name.clone(), start_value(variable, value))
            });
            if values.len() > 0 {
                let path = ["models", &model.name, "start-values"];
                edits.push(set(&path, Data::Table(values.collect())));
            }
        }
        let connections = system.connections.iter();
        let all = Vec::from_iter(connections.flat_map(|it| terms(system, it, is_plain(it))));
        edits.extend((!all.is_empty()).then(|| set(&["connections"], Data::List(all))));
        rewrite("", &edits).unwrap_or_default()
    }

    fn model(&self, model: &Model) -> Data {
        let is_chosen = model.interface_type == InterfaceType::ModelExchange
            && model.fmu.description.co_simulation.is_some();
        let interface = is_chosen.then(|| text(model.interface_type));
        table([
            ("fmu", self.targets.get(&model.fmu.path).map(text)),
            ("step-size", model.step_size.map(Data::number)),
            ("interface-type", interface),
        ])
    }

    pub fn describe(&self, data: Option<&Data>, library: &mut Library) -> (View, Vec<Finding>) {
        let mut view = View::default();
        let finding = |problem: &fmi_system::Diagnostic| Finding {
            help: problem.help.clone(),
            ..Finding::new("error", &problem.at.prefix(&problem.message), Vec::new())
        };
        let mut findings = Vec::from_iter(self.problems.iter().map(finding));
        if let Some(mut system) = self.system.clone() {
            for model in &mut system.models {
                let entry = library.open(&FmuSource::Open(model.fmu.clone()));
                view.types.insert(model.name.clone(), entry.id);
                model.fmu = stand_in(&model.fmu);
            }
            findings.extend(view.plan(system, data));
        }
        (view, findings)
    }

    /// Writes the system file and the FMUs that were in an archive, unless it would mean less.
    pub fn convert(&self, hosting: &Hosting) -> Result<PathBuf, String> {
        let system = self.system.as_ref().filter(|_| self.problems.is_empty());
        let system = system.ok_or("this system has mistakes, so correct those first")?;
        let (copy, problems) = self.resolve(&self.text, system, hosting);
        let is_sum = |it: &Connection| it.messages.is_empty() && it.terms.len() > 1;
        let loss = if system.connections.iter().any(is_sum) {
            Some("a sum of signals".into())
        } else if system.experiment.ecco.is_some() {
            Some("the settings of ECCO".into())
        } else if let Some(problem) = problems.iter().next() {
            Some(format!("this: {}", problem.message))
        } else {
            first_loss(system, &copy.unwrap_or_default())
        };
        if let Some(loss) = loss {
            return Err(format!("a TOML system cannot hold {loss}"));
        }
        let write = || {
            let scratch = hosting.scratch.path();
            for (fmu, target) in self.targets.iter().filter(|it| it.0.starts_with(scratch)) {
                let target = self.folder().join(target);
                let folder = disk::folder_of(&target);
                fs::create_dir_all(folder)?;
                if !target.exists() {
                    disk::draft(folder, File::open(fmu)?)?.persist_noclobber(&target)?;
                } else if fs::read(&target)? != fs::read(fmu)? {
                    let why = format!("another FMU is at {} already", target.display());
                    return Err(std::io::Error::other(why));
                }
            }
            let file = disk::draft(self.folder(), self.text.as_bytes())?;
            disk::keep_as_new(file, self.folder(), &format!("{}.toml", self.stem()))
        };
        write().map_err(|error| format!("cannot write the system: {error}"))
    }
}

fn text(text: impl ToString) -> Data {
    Data::Text(text.to_string())
}

fn table<const N: usize>(entries: [(&str, Option<Data>); N]) -> Data {
    let given = entries
        .into_iter()
        .filter_map(|(key, it)| Some((key.into(), it?)));
    Data::Table(given.collect())
}

fn start_value(variable: &Variable, value: &Value) -> Data {
    let mut items = variable.kind.items().iter();
    let item = items.find(|item| *value == Value::Integer(item.value));
    match value {
        Value::Real(number) => Data::number(*number),
        Value::Boolean(flag) => Data::Flag(*flag),
        Value::Integer(whole) => item.map_or(Data::Whole((*whole).into()), |it| text(&it.name)),
        other => text(other),
    }
}

fn terms(system: &System, connection: &Connection, is_plain: bool) -> Vec<Data> {
    let name = |port: Port| {
        let model = &system.models[port.model];
        let events = EventPort::of(&model.fmu.description, port.variable);
        let whole = events.filter(|_| !connection.messages.is_empty());
        let own = whole.map_or(&*system.variable(port).name, |it| it.name);
        Some(text(format_args!("{}.{own}", model.name)))
    };
    let unusual = |number: f64, usual| (!is_plain && number != usual).then(|| Data::number(number));
    let term = |(index, term): (usize, &fmi_system::Term)| {
        let offset = unusual(connection.offset, 0.0).filter(|_| index == 0);
        table([
            ("from", name(term.from)),
            ("to", name(connection.to)),
            ("gain", unusual(term.factor, 1.0)),
            ("offset", offset),
            ("convert-units", (!is_plain).then_some(Data::Flag(false))),
        ])
    };
    connection.terms.iter().enumerate().map(term).collect()
}
