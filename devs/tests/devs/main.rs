//! DEVS files, from their checks to their FMUs, which run through the real C API.

mod continuous;
mod discrete;
mod documents;
mod format;
mod properties;
mod rules;

use std::path::Path;
use std::sync::{Arc, Mutex};

use fmi_master_devs::{EXAMPLES, Error, ModelFile};
use fmi_sys::{Fmu, Instance, ModelDescription, Options, Scratch, Value};

fn parse(source: &str) -> Result<ModelFile, Error> {
    ModelFile::parse(Path::new("model.devs.toml"), source)
}

/// The exit status of `devs check`, and its findings.
fn check(source: &str) -> (u8, String) {
    match parse(source).and_then(|model| Ok(model.render(&model.check()?))) {
        Ok(findings) => (0, findings),
        Err(error) => (error.exit_status(), error.to_string()),
    }
}

#[track_caller]
fn assert_finds(source: &str, status: u8, parts: &[&str]) {
    let (found_status, text) = check(source);
    assert!(
        parts.iter().all(|part| text.contains(part)),
        "{parts:?} in\n{text}"
    );
    assert_eq!(found_status, status, "{text}");
}

#[track_caller]
fn assert_clean(source: &str) {
    assert_eq!(check(source), (0, String::new()));
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not {expected}"
    );
}

fn example(file: &str) -> String {
    let mut files = EXAMPLES.iter().flat_map(|example| example.files());
    String::from_utf8(files.find(|(name, _)| name == file).unwrap().1).unwrap()
}

/// An FMU's instance whose variables are reached by name.
struct Run {
    instance: Instance,
    description: ModelDescription,
    log: Arc<Mutex<Vec<String>>>,
    time: f64,
    _scratch: Scratch,
}

impl Run {
    fn new(source: &str, start_values: &[(&str, Value)]) -> Self {
        let generated = parse(source).and_then(|model| model.generate());
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("devs");
        let path = generated.and_then(|generated| generated.cached_in(&cache));
        let fmu = Fmu::open(path.unwrap_or_else(|error| panic!("{error}"))).unwrap();
        let scratch = Scratch::new().unwrap();
        let log = Arc::<Mutex<Vec<String>>>::default();
        let sink = log.clone();
        let options = Options {
            log: Box::new(move |_, _: &str, text: &str| sink.lock().unwrap().push(text.into())),
            trace_calls: false,
        };
        let instance = Instance::new(&fmu.unpack(&scratch).unwrap(), "m", options).unwrap();
        let mut run = Self {
            instance,
            description: fmu.description,
            log,
            time: 0.0,
            _scratch: scratch,
        };
        run.instance.setup_experiment(None, 0.0, None).unwrap();
        run.instance.enter_initialization().unwrap();
        for (name, value) in start_values {
            run.set(name, value.clone());
        }
        run.instance.exit_initialization().unwrap();
        run
    }

    fn variable(&self, name: &str) -> &fmi_sys::Variable {
        &self.description.variables[self.description.find(name).expect(name)]
    }

    fn set(&mut self, name: &str, value: Value) {
        self.instance
            .set_value(self.variable(name).reference, &value)
            .unwrap();
    }

    fn get(&mut self, name: &str) -> f64 {
        let variable = self.variable(name);
        match self
            .instance
            .get_value(variable.reference, variable.base_type())
            .unwrap()
        {
            Value::Real(value) => value,
            Value::Integer(value) => value.into(),
            Value::Boolean(value) => value.into(),
            Value::String(_) => panic!("{name} is a string"),
        }
    }

    fn steps(&mut self, count: u32, size: f64) -> &mut Self {
        let start = self.time;
        for done in 1..=count {
            let stepped = self.instance.do_step(self.time, size);
            assert!(stepped.is_ok(), "{:?}", self.log());
            self.time = start + f64::from(done) * size;
        }
        self
    }

    #[track_caller]
    fn assert_stops(&mut self, step: f64, parts: &[&str]) {
        assert!(self.instance.do_step(self.time, step).is_err());
        let why = self.log().pop().unwrap();
        assert!(
            parts.iter().all(|part| why.contains(part)),
            "{parts:?} in {why}"
        );
    }

    fn log(&self) -> Vec<String> {
        self.log.lock().unwrap().clone()
    }
}
