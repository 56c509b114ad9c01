//! The built-in models and the kit, driven through the real C API.

mod ball;
mod coupled;
mod faulty;
mod kit;
mod signals;

use fmi_sys::{Fmu, Instance, ModelDescription, Options, Scratch, Value};
use std::sync::{Arc, Mutex};

/// An instance whose variables are reached by name.
struct Rig {
    instance: Instance,
    description: ModelDescription,
    messages: Arc<Mutex<Vec<String>>>,
    time: f64,
    _scratch: Scratch,
}

fn open(archive: &[u8], scratch: &Scratch) -> Fmu {
    let path = scratch.path().join("model.fmu");
    std::fs::write(&path, archive).unwrap();
    Fmu::open(path).unwrap()
}

impl Rig {
    /// An instance in initialization mode.
    fn initializing(archive: &[u8]) -> Rig {
        let scratch = Scratch::new().unwrap();
        let fmu = open(archive, &scratch);
        let messages = Arc::<Mutex<Vec<String>>>::default();
        let sink = messages.clone();
        let log = Box::new(move |_, _: &str, text: &str| sink.lock().unwrap().push(text.into()));
        let options = Options {
            log,
            trace_calls: false,
        };
        let mut instance = Instance::new(&fmu.unpack(&scratch).unwrap(), "m", options).unwrap();
        instance.setup_experiment(None, 0.0, None).unwrap();
        instance.enter_initialization().unwrap();
        Rig {
            instance,
            description: fmu.description,
            messages,
            time: 0.0,
            _scratch: scratch,
        }
    }

    /// A built-in model, ready to step.
    fn new(name: &str, start_values: &[(&str, Value)]) -> Rig {
        let mut rig = Rig::initializing(&fmi_master_fmus::archive(name));
        for (name, value) in start_values {
            rig.set(name, value.clone());
        }
        rig.instance.exit_initialization().unwrap();
        rig
    }

    fn variable(&self, name: &str) -> &fmi_sys::Variable {
        &self.description.variables[self.description.find(name).expect(name)]
    }

    fn set(&mut self, name: &str, value: Value) {
        self.instance
            .set_value(self.variable(name).reference, &value)
            .unwrap();
    }

    fn get(&mut self, name: &str) -> Value {
        let variable = self.variable(name);
        self.instance
            .get_value(variable.reference, variable.base_type())
            .unwrap()
    }

    fn real(&mut self, name: &str) -> f64 {
        let Value::Real(x) = self.get(name) else {
            panic!("{name} is not a real")
        };
        x
    }

    fn step(&mut self, step: f64) {
        assert_eq!(
            self.instance.do_step(self.time, step),
            Ok(fmi_sys::Stepped::Done)
        );
        self.time += step;
    }

    fn last_message(&self) -> String {
        self.messages.lock().unwrap().last().unwrap().clone()
    }
}
