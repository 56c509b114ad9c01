//! A Python object as a model. Its variables are its attributes.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fmi_sim::model::{Stepped, assign};
use fmi_sim::schedule::ModelPlan;
use fmi_sim::{Fault, Key, Model, Values};
use fmi_sys::{Causality, Fmu, Initial, Kind, ModelDescription, Value, Variability, Variable};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyMapping, PyString};

use crate::interpreter::{Interpreter, error};
use crate::values::{from_python, to_python};

/// A variable's name, the list that it is in, its start value and its unit.
type Declared<'py> = (String, String, Bound<'py, PyAny>, Option<String>);

/// What every instance is a copy of.
pub struct Template {
    name: String,
    object: Py<PyAny>,
    pub fmu: Arc<Fmu>,
    attributes: Vec<Py<PyString>>,
    initializes: bool,
    interpreter: Arc<Interpreter>,
    shown: Arc<Shown>,
}

/// The instances that the user can look at.
pub struct Shown {
    /// By their models' names.
    pub objects: Py<PyDict>,
    /// Whether a later instance takes the place of the first. That of an error estimate does not.
    pub replaces: AtomicBool,
}

impl Template {
    pub fn new(
        supplied: &Bound<PyAny>,
        interpreter: Arc<Interpreter>,
        shown: Arc<Shown>,
    ) -> PyResult<(String, Template)> {
        let (name, object, declared): (String, Bound<PyAny>, Vec<Declared>) = supplied.extract()?;
        let initializes = object.hasattr("initialize")?;
        let attributes = declared
            .iter()
            .map(|it| PyString::intern(object.py(), &it.0));
        let attributes = attributes.map(Bound::unbind).collect();
        let variables = (0..).zip(declared).map(|it| variable(it, initializes));
        let class = object.get_type().name()?.to_string();
        let mut description =
            ModelDescription::from_variables(&class, variables.collect::<PyResult<_>>()?);
        (description.co_simulation.iter_mut()).for_each(|it| it.can_save_state = true);
        let template = Template {
            name: name.clone(),
            object: object.unbind(),
            fmu: Arc::new(Fmu::stand_in(description)),
            attributes,
            initializes,
            interpreter,
            shown,
        };
        Ok((name, template))
    }

    pub fn instantiate(self: &Arc<Self>, plan: &ModelPlan) -> Result<Box<dyn Model>, Fault> {
        let (object, is_shown) = self.attach(|py| {
            let object = copy(self.object.bind(py))?;
            let shown = self.shown.objects.bind(py);
            let is_shown = self.shown.replaces.load(Relaxed) || !shown.contains(&self.name)?;
            if is_shown {
                shown.set_item(&self.name, &object)?;
            }
            Ok((object, is_shown))
        })?;
        let mut instance = Instance {
            template: self.clone(),
            object,
            is_shown,
            inputs: plan.input_keys(),
            outputs: plan.output_keys(),
            start_time: Some(plan.start_time),
            is_initialized: false,
            saved: HashMap::new(),
        };
        assign(&mut instance, &plan.start_values)?;
        assign(&mut instance, &plan.start_inputs)?;
        Ok(Box::new(instance))
    }

    fn attach<T>(&self, work: impl FnOnce(Python) -> PyResult<T>) -> Result<T, Fault> {
        Python::attach(|py| {
            work(py).map_err(|exception| {
                let fault = Fault::new(&exception);
                self.interpreter.note(py, exception);
                fault
            })
        })
    }
}

fn variable(
    (reference, (name, list, start, unit)): (u32, Declared),
    initializes: bool,
) -> PyResult<Variable> {
    let kind = match &start {
        it if it.is_instance_of::<PyFloat>() => Kind::Real,
        it if it.is_instance_of::<PyBool>() => Kind::Boolean,
        it if it.is_instance_of::<PyString>() => Kind::String,
        _ => Kind::Integer,
    };
    let (causality, initial) = match list.as_str() {
        "inputs" => (Causality::Input, None),
        "outputs" if initializes => (Causality::Output, Some(Initial::Calculated)),
        "outputs" => (Causality::Output, Some(Initial::Exact)),
        _ => (Causality::Parameter, Some(Initial::Exact)),
    };
    // Only `initialize` can carry an input to an output without a step.
    let dependencies = (initial != Some(Initial::Calculated)).then(Vec::new);
    let mut variable = Variable {
        name,
        reference,
        variability: match (causality, &kind) {
            (Causality::Parameter, _) => Variability::Tunable,
            (_, Kind::Real) => Variability::Continuous,
            _ => Variability::Discrete,
        },
        kind,
        causality,
        initial,
        unit,
        initial_dependencies: dependencies.clone(),
        dependencies,
        ..Variable::default()
    };
    let start = from_python(&variable, &start);
    let refusal = |why| fmi_master::Failure::input(format!("`{}`: {why}", variable.name));
    variable.start = Some(start.map_err(refusal).map_err(error)?);
    Ok(variable)
}

fn copy(object: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
    let module = object.py().import("copy")?;
    Ok(module.call_method1("deepcopy", (object,))?.unbind())
}

struct Instance {
    template: Arc<Template>,
    object: Py<PyAny>,
    is_shown: bool,
    inputs: Vec<Key>,
    outputs: Vec<Key>,
    /// Until it leaves initialization.
    start_time: Option<f64>,
    /// Whether `initialize` has seen all that has been set.
    is_initialized: bool,
    saved: HashMap<usize, Py<PyAny>>,
}

impl Instance {
    fn write(&self, py: Python, keys: &[Key], values: &Values) -> PyResult<()> {
        for (key, value) in keys.iter().zip(values.typed(keys)) {
            let attribute = &self.template.attributes[key.reference as usize];
            (self.object.bind(py)).setattr(attribute, to_python(py, &value)?)?;
        }
        Ok(())
    }

    fn read(&self, py: Python, keys: &[Key]) -> PyResult<Values> {
        let read = |key: &Key| {
            let (template, at) = (&self.template, key.reference as usize);
            let variable = &template.fmu.description.variables[at];
            let value = self.object.bind(py).getattr(&template.attributes[at])?;
            let refusal = |why| PyValueError::new_err(format!("`{}`: {why}", variable.name));
            from_python(variable, &value).map_err(refusal)
        };
        let values: Vec<Value> = keys.iter().map(read).collect::<PyResult<_>>()?;
        Ok(values.iter().collect())
    }

    /// Takes the outputs that `step` or `initialize` has returned, if it did not set them.
    fn take(&self, returned: Bound<PyAny>) -> PyResult<()> {
        if returned.is_none() {
            return Ok(());
        }
        let refusal = || {
            let remedy = "set the outputs as attributes, or return a dict of them";
            PyTypeError::new_err(format!("it returned {returned:?}\n  {remedy}"))
        };
        let outputs = returned.cast::<PyMapping>().map_err(|_| refusal())?;
        for item in outputs.items()? {
            let (name, value): (String, Bound<PyAny>) = item.extract()?;
            let description = &self.template.fmu.description;
            let is_output = |&at: &usize| description.variables[at].causality == Causality::Output;
            let output = description.find(&name).filter(is_output);
            output.ok_or_else(refusal)?;
            self.object.bind(returned.py()).setattr(name, value)?;
        }
        Ok(())
    }

    fn initialize(&mut self) -> Result<(), Fault> {
        let is_due =
            self.template.initializes && !std::mem::replace(&mut self.is_initialized, true);
        let Some(time) = self.start_time.filter(|_| is_due) else {
            return Ok(());
        };
        (self.template)
            .attach(|py| self.take(self.object.bind(py).call_method1("initialize", (time,))?))
    }
}

impl Model for Instance {
    fn set(&mut self, keys: &[Key], values: &Values) -> Result<(), Fault> {
        self.is_initialized = false;
        self.template.attach(|py| self.write(py, keys, values))
    }

    fn get(&mut self, keys: &[Key], values: &mut Values) -> Result<(), Fault> {
        self.initialize()?;
        *values = self.template.attach(|py| self.read(py, keys))?;
        Ok(())
    }

    fn exit_initialization(&mut self) -> Result<(), Fault> {
        self.initialize()?;
        self.start_time = None;
        Ok(())
    }

    fn step(
        &mut self,
        time: f64,
        size: f64,
        inputs: &Values,
        outputs: &mut Values,
    ) -> Result<Stepped, Fault> {
        *outputs = self.template.attach(|py| {
            self.write(py, &self.inputs, inputs)?;
            let object = self.object.bind(py);
            self.take(object.call_method1(intern!(py, "step"), (time, size))?)?;
            self.read(py, &self.outputs)
        })?;
        Ok(Stepped::Done)
    }

    fn save(&mut self, slot: usize) -> Result<(), Fault> {
        self.template.attach(|py| {
            self.saved.insert(slot, copy(self.object.bind(py))?);
            Ok(())
        })
    }

    fn restore(&mut self, slot: usize) -> Result<(), Fault> {
        let (template, saved) = (&self.template, self.saved.get(&slot));
        let saved = saved.ok_or_else(|| Fault::new("it has no such state"))?;
        template.attach(|py| {
            self.object = copy(saved.bind(py))?;
            match self.is_shown {
                true => (template.shown.objects.bind(py)).set_item(&template.name, &self.object),
                false => Ok(()),
            }
        })
    }
}
