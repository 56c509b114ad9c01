//! The base class of `Simulation`, whose calls a control loop makes millions of times.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::ThreadId;

use fmi_master::record::Columns;
use fmi_master::{Failure, Hosting, Port, Simulation, Snapshot, Value};
use pyo3::buffer::PyBuffer;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyMapping, PyString};

use crate::host::{Flags, Host};
use crate::interpreter::{Interpreter, error};
use crate::owned::{Owned, closed};
use crate::tables::{Column, numpy_type, to_columns};
use crate::values::{from_python, to_python};

/// A simulation as `save` found it.
#[pyclass(frozen, module = "fmi_master")]
pub struct State(Snapshot);

#[pyclass(frozen, subclass, module = "fmi_master._native")]
pub struct Stepped(Owned<Open>);

/// What a name stands for.
#[pyclass(frozen)]
struct Named {
    ports: Vec<Port>,
    /// If it is an array's.
    shape: Option<Vec<usize>>,
}

struct Open {
    simulation: Simulation,
    hosting: Hosting,
    interpreter: Arc<Interpreter>,
    /// Each name that has been used, since Python keeps the hashes of its strings.
    names: Py<PyDict>,
    models: Py<PyDict>,
    rows: Option<Columns>,
    /// The only one that may call it, if its FMUs are in this process and could tell.
    thread: Option<ThreadId>,
    /// How many of its values that are not finite have been warned of.
    warned: usize,
    has_warned_of_coupling: bool,
}

fn refuse(message: String) -> PyErr {
    error(Failure::input(message))
}

/// The exact test is the quicker one under the stable ABI.
#[inline]
fn is_name(object: &Bound<PyAny>) -> bool {
    object.is_exact_instance_of::<PyString>() || object.is_instance_of::<PyString>()
}

fn numpy(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static NUMPY: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let module = NUMPY.get_or_try_init(py, || py.import("numpy").map(Bound::unbind))?;
    Ok(module.bind(py))
}

impl Open {
    #[inline]
    fn named<'py>(&self, name: &Bound<'py, PyAny>) -> PyResult<Bound<'py, Named>> {
        let names = self.names.bind(name.py());
        if let Ok(Some(known)) = names.get_item(name) {
            return Ok(known.cast_into_exact()?);
        }
        let text = name.extract();
        let text: &str = text.map_err(|_| refuse(format!("{name:?} is no variable's name")))?;
        let (shape, elements) = self.simulation.plan().system.array_named(text).unzip();
        let elements = elements.unwrap_or_else(|| vec![text.into()]);
        let ports = elements.iter().map(|it| self.simulation.port(it));
        let ports = ports.collect::<Result<_, _>>().map_err(error)?;
        let named = Bound::new(name.py(), Named { ports, shape })?;
        names.set_item(name, &named)?;
        Ok(named)
    }

    fn ports(&self, names: &Bound<PyAny>) -> PyResult<Vec<Port>> {
        let refusal = |_| refuse(format!("{names:?} is neither a name nor a list of names"));
        let mut ports = Vec::new();
        for name in names.try_iter().map_err(refusal)? {
            ports.extend(&self.named(&name?)?.get().ports);
        }
        Ok(ports)
    }

    /// Makes calls that may reach the models.
    #[inline]
    fn call<T: Send>(
        &mut self,
        py: Python,
        work: impl FnOnce(&mut Simulation, &Hosting) -> Result<T, Failure> + Send,
    ) -> PyResult<T> {
        let is_another = |own| own != std::thread::current().id();
        if self.thread.is_some_and(is_another) {
            return Err(refuse("an FMU in this process must stay on the thread that made its simulation\n  make one on each thread, or make it isolated".into()));
        }
        self.interpreter.call(py, || {
            let result = work(&mut self.simulation, &self.hosting);
            let found = self.simulation.not_finite();
            for found in found.iter().skip(self.warned) {
                let which = self.simulation.plan().describe_not_finite(found);
                (self.hosting.listener).warn(format_args!("not every value is finite: {which}"));
            }
            self.warned = found.len();
            result
        })
    }

    fn get(&mut self, py: Python, ports: &[Port]) -> PyResult<Vec<Value>> {
        match ports.iter().map(|&it| self.simulation.known(it)).collect() {
            Some(values) => Ok(values),
            None => self.call(py, |simulation, _| simulation.get_all(ports)),
        }
    }

    #[inline]
    fn set(&mut self, port: Port, object: &Bound<PyAny>) -> PyResult<()> {
        let system = &self.simulation.plan().system;
        let refusal = |why| refuse(format!("cannot set `{}`: {why}", system.name(port)));
        let value = from_python(system.variable(port), object).map_err(refusal)?;
        if value.number().is_some_and(f64::is_nan) {
            return Err(refusal("the value is NaN".into()));
        }
        self.simulation.set(port, value).map_err(error)
    }

    #[inline]
    fn set_named(&mut self, name: &Bound<PyAny>, value: &Bound<PyAny>) -> PyResult<()> {
        let named = self.named(name)?;
        let Named { ports, shape } = named.get();
        let Some(shape) = shape else {
            return self.set(ports[0], value);
        };
        let array = numpy(name.py())?.call_method1("asarray", (value, "O"))?;
        let given: Vec<usize> = array.getattr("shape")?.extract()?;
        if given.is_empty() {
            return ports.iter().try_for_each(|&port| self.set(port, value));
        } else if given != *shape && given != [ports.len()] {
            return Err(refuse(format!(
                "cannot set `{name}`: it has the shape {shape:?}, but {given:?} is given"
            )));
        }
        self.set_all(ports, &array.getattr("flat")?)
    }

    fn set_all(&mut self, ports: &[Port], values: &Bound<PyAny>) -> PyResult<()> {
        let (count, objects) = (ports.len(), values.try_iter().and_then(PyResult::from_iter));
        let refusal = || {
            refuse(format!(
                "{count} values are needed, but {values:?} is given"
            ))
        };
        let objects = objects.ok().filter(|it: &Vec<_>| it.len() == count);
        let objects = objects.ok_or_else(refusal)?;
        let mut pairs = ports.iter().zip(&objects);
        pairs.try_for_each(|(&port, object)| self.set(port, object))
    }

    fn get_into<'py>(
        &mut self,
        names: &Bound<'py, PyAny>,
        out: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, ports) = (names.py(), self.ports(names)?);
        let values = self.get(py, &ports)?;
        let number = |(value, &port): (&Value, &Port)| {
            let name = || self.simulation.plan().system.name(port);
            let refusal = || refuse(format!("`{}` is no number\n  get it by itself", name()));
            value.number().ok_or_else(refusal)
        };
        let numbers = values.iter().zip(&ports).map(number);
        let numbers: Vec<f64> = numbers.collect::<PyResult<_>>()?;
        let new = || numpy(py)?.call_method1(intern!(py, "empty"), (numbers.len(),));
        let out = out.map_or_else(new, Ok)?;
        let copied = PyBuffer::get(&out).and_then(|it| it.copy_from_slice(py, &numbers));
        let count = numbers.len();
        copied.map_err(|_| refuse(format!("`out` must be a writable array of {count} float64")))?;
        Ok(out)
    }

    /// What a run says at its end. An optimizer's thousand runs say it once.
    fn warn_of_coupling(&mut self) {
        if !self.has_warned_of_coupling {
            let (plan, findings) = (self.simulation.plan(), self.simulation.findings());
            for warning in fmi_master::coupling::warnings(plan, &findings) {
                self.has_warned_of_coupling = true;
                self.hosting.listener.warn(warning);
            }
        }
    }
}

impl Stepped {
    #[inline]
    fn with<T>(&self, work: impl FnOnce(&mut Open) -> PyResult<T>) -> PyResult<T> {
        let mut open = self.0.lock().map_err(error)?;
        work(open.as_mut().ok_or_else(|| error(closed()))?)
    }
}

#[pymethods]
impl Stepped {
    #[new]
    #[pyo3(signature = (*_arguments, **_keywords))]
    fn new(_arguments: &Bound<PyAny>, _keywords: Option<&Bound<PyAny>>) -> Stepped {
        Stepped(Owned::new(None))
    }

    fn _open(
        &self,
        host: &Host,
        source: &Bound<PyAny>,
        flags: Flags,
        isolated: bool,
    ) -> PyResult<()> {
        host.shown.replaces.store(true, Relaxed);
        let (simulation, hosting) = host.call(source, flags, |call| call.simulation(isolated))?;
        let mut models = simulation.plan().system.models.iter();
        let is_bound = !isolated && models.any(|it| it.fmu.habits().is_thread_bound);
        *self.0.lock().map_err(error)? = Some(Open {
            simulation,
            hosting,
            interpreter: host.interpreter.clone(),
            names: PyDict::new(source.py()).unbind(),
            models: host.shown.objects.clone_ref(source.py()),
            rows: None,
            thread: is_bound.then(|| std::thread::current().id()),
            warned: 0,
            has_warned_of_coupling: false,
        });
        Ok(())
    }

    /// The simulation time that the steps have reached.
    #[getter]
    fn time(&self) -> PyResult<f64> {
        self.with(|open| Ok(open.simulation.time()))
    }

    /// Whether the stop time has been reached, or a model has asked to end the run.
    #[getter]
    fn finished(&self) -> PyResult<bool> {
        self.with(|open| Ok(open.simulation.is_finished()))
    }

    /// The copies of the system's Python objects that are being stepped. Like `get`, this ends
    /// their initialization.
    #[getter]
    fn models<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.with(|open| {
            if open.simulation.is_initializing() {
                open.call(py, |simulation, _| simulation.start())?;
            }
            open.models.bind(py).copy()
        })
    }

    /// A variable's value. For a list of names, their values in a new array of floats, or in `out`.
    #[pyo3(signature = (names, out = None))]
    fn get<'py>(
        &self,
        names: &Bound<'py, PyAny>,
        out: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = names.py();
        self.with(|open| {
            if !is_name(names) {
                return open.get_into(names, out);
            } else if out.is_some() {
                return open.get_into(PyList::new(py, [names])?.as_any(), out);
            }
            let named = open.named(names)?;
            let Named { ports, shape } = named.get();
            let Some(shape) = shape else {
                return match open.simulation.known(ports[0]) {
                    Some(value) => to_python(py, &value),
                    None => to_python(py, &open.get(py, ports)?[0]),
                };
            };
            let values = open.get(py, ports)?;
            let objects = values.iter().map(|it| to_python(py, it));
            let objects: Vec<_> = objects.collect::<PyResult<_>>()?;
            let base = open.simulation.plan().system.variable(ports[0]).base_type();
            let array = numpy(py)?.call_method1("array", (objects, numpy_type(base)))?;
            array.call_method1("reshape", (shape,))
        })
    }

    /// Sets an unconnected input or a tunable parameter, from the next step on. It also takes a
    /// list of names with their values, or one dict.
    #[pyo3(signature = (names, values = None))]
    fn set(&self, names: &Bound<PyAny>, values: Option<&Bound<PyAny>>) -> PyResult<()> {
        self.with(|open| match values {
            Some(value) if is_name(names) => open.set_named(names, value),
            Some(values) => open.set_all(&open.ports(names)?, values),
            None => {
                let refusal = |_| refuse(format!("there is no value for {names:?}"));
                for item in names.cast::<PyMapping>().map_err(refusal)?.items()? {
                    open.set_named(&item.get_item(0)?, &item.get_item(1)?)?;
                }
                Ok(())
            }
        })
    }

    /// Takes one communication step, or `count` of them.
    #[pyo3(signature = (count = None))]
    fn step(&self, py: Python, count: Option<&Bound<PyAny>>) -> PyResult<()> {
        let whole = |count: &Bound<PyAny>| {
            let remedy = "the size of a step is the simulation's `step_size`";
            (count.extract())
                .map_err(|_| refuse(format!("{count:?} is no number of steps\n  {remedy}")))
        };
        let count: u64 = count.map_or(Ok(1), whole)?;
        self.with(|open| {
            open.call(py, |simulation, hosting| {
                let mut steps = (0..count).take_while(|&at| at == 0 || !hosting.is_interrupted());
                steps.try_for_each(|_| simulation.step())
            })?;
            if open.simulation.is_finished() {
                open.warn_of_coupling();
            }
            Ok(())
        })
    }

    /// The simulation as it is now. Every model must be able to save its state.
    fn save(&self, py: Python) -> PyResult<State> {
        self.with(|open| open.call(py, |simulation, _| simulation.save().map(State)))
    }

    /// Returns to a state that this simulation has saved, as often as needed.
    fn restore(&self, py: Python, state: &Bound<PyAny>) -> PyResult<()> {
        let remedy = "give what `save` has returned";
        let refusal = |_| refuse(format!("{state:?} is no state\n  {remedy}"));
        let state = state.cast::<State>().map_err(refusal)?.get();
        self.with(|open| open.call(py, |simulation, _| simulation.restore(&state.0)))
    }

    fn _reset(&self, py: Python) -> PyResult<()> {
        self.with(|open| {
            open.warn_of_coupling();
            open.call(py, |simulation, _| simulation.reset())
        })
    }

    fn _run(&self, py: Python) -> PyResult<()> {
        self.with(|open| {
            let mut rows = Columns::new(open.simulation.plan());
            let result = open.call(py, |simulation, hosting| {
                fmi_master::step_to_end(simulation, hosting, &mut rows)
            });
            open.rows = Some(rows);
            result.map(|()| open.warn_of_coupling())
        })
    }

    fn _take_rows<'py>(&self, py: Python<'py>) -> PyResult<Vec<Column<'py>>> {
        let rows = self.with(|open| Ok(open.rows.take()))?;
        to_columns(py, rows.map_or(Vec::new(), |rows| rows.series))
    }

    /// Ends the models and their processes, and removes their files.
    fn close(&self, py: Python) -> PyResult<()> {
        let _ = self.with(|open| {
            open.warn_of_coupling();
            Ok(())
        });
        self.0.close(py).map_err(error)
    }
}
