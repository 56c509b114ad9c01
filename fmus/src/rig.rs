//! Drives one FMU through the real C API, for the tests of a model. Whatever fails, panics.

use fmi_sys::{
    Causality, Fmu, Instance, ModelDescription, Options, Scratch, Stepped, Value, Variable,
};
use std::sync::{Arc, Mutex};

/// An instance whose variables are reached by name.
pub struct Rig {
    pub instance: Instance,
    pub description: ModelDescription,
    pub time: f64,
    messages: Arc<Mutex<Vec<String>>>,
    _scratch: Scratch,
}

impl Rig {
    /// An instance in initialization mode.
    pub fn initializing(archive: &[u8]) -> Rig {
        let scratch = Scratch::new().unwrap();
        let path = scratch.path().join("model.fmu");
        std::fs::write(&path, archive).unwrap();
        let fmu = Fmu::open(path).unwrap();
        let messages = Arc::<Mutex<Vec<String>>>::default();
        let sink = messages.clone();
        let options = Options {
            log: Box::new(move |_, _: &str, text: &str| sink.lock().unwrap().push(text.into())),
            ..Options::default()
        };
        let mut instance = Instance::new(&fmu.unpack(&scratch).unwrap(), "m", options).unwrap();
        instance.setup_experiment(None, 0.0, None).unwrap();
        instance.enter_initialization().unwrap();
        Rig {
            instance,
            description: fmu.description,
            time: 0.0,
            messages,
            _scratch: scratch,
        }
    }

    /// An instance that is ready to step.
    pub fn new(archive: &[u8], start_values: &[(&str, Value)]) -> Rig {
        let mut rig = Rig::initializing(archive);
        for (name, value) in start_values {
            rig.set(name, value.clone());
        }
        rig.instance.exit_initialization().unwrap();
        rig
    }

    pub fn variable(&self, name: &str) -> &Variable {
        &self.description.variables[self.description.find(name).expect(name)]
    }

    pub fn set(&mut self, name: &str, value: Value) {
        let reference = self.variable(name).reference;
        self.instance.set_value(reference, &value).unwrap();
    }

    pub fn get(&mut self, name: &str) -> Value {
        let variable = self.variable(name);
        let (reference, base_type) = (variable.reference, variable.base_type());
        self.instance.get_value(reference, base_type).unwrap()
    }

    /// A real, an integer, or a boolean as 0 or 1.
    pub fn number(&mut self, name: &str) -> f64 {
        self.get(name).number().expect("it is no text")
    }

    pub fn step(&mut self, size: f64) {
        self.steps(1, size);
    }

    pub fn steps(&mut self, count: u32, size: f64) -> &mut Rig {
        let start = self.time;
        for done in 1..=count {
            let stepped = self.instance.do_step(self.time, size);
            assert_eq!(stepped, Ok(Stepped::Done), "{:?}", self.messages());
            self.time = start + f64::from(done) * size;
        }
        self
    }

    /// Takes a step that must fail, with a message that has all of `parts`.
    #[track_caller]
    pub fn assert_stops(&mut self, size: f64, parts: &[&str]) {
        assert!(self.instance.do_step(self.time, size).is_err());
        let why = self.last_message();
        assert!(
            parts.iter().all(|part| why.contains(part)),
            "{parts:?} in {why}"
        );
    }

    /// Changes each numeric start value in turn. The variable must then begin with that value,
    /// and every output that changes with it must list it among its initial dependencies.
    pub fn assert_start_values_are_declared(archive: &[u8]) {
        let mut usual = Rig::new(archive, &[]);
        let variables = usual.description.variables.clone();
        let outputs = variables
            .iter()
            .filter(|v| v.causality == Causality::Output);
        for (index, given) in variables.iter().enumerate() {
            let value = match given.start {
                Some(Value::Real(start)) => Value::Real(start + 0.25),
                Some(Value::Integer(start)) if given.kind.items().is_empty() => {
                    Value::Integer(if start == 0 { 1 } else { -start })
                }
                Some(Value::Boolean(start)) => Value::Boolean(!start),
                _ => continue,
            };
            let mut changed = Rig::new(archive, &[(&given.name, value.clone())]);
            assert_eq!(changed.get(&given.name), value, "{}", given.name);
            for output in outputs.clone().filter(|output| output.name != given.name) {
                let declared = output.initial_dependencies.as_ref();
                assert!(
                    declared.is_none_or(|known| known.contains(&index))
                        || changed.get(&output.name) == usual.get(&output.name),
                    "{} depends on {}",
                    output.name,
                    given.name
                );
            }
        }
    }

    pub fn messages(&self) -> Vec<String> {
        self.messages.lock().unwrap().clone()
    }

    pub fn last_message(&self) -> String {
        self.messages().pop().expect("the FMU has logged something")
    }
}
