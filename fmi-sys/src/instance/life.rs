//! Makes an instance, initializes it, and ends it.

use super::calling::{Called, Component, Experiment, Instance, cast};
use crate::load::{FloatModes, Loader};
use crate::logger::{self, Callbacks, Environment, Log, Text};
use crate::{Call, Error, Failure, Interface, State, Status, Unpacked, Version};
use std::ffi::{c_int, c_void};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{mem, ptr};

/// Held while an FMU is loaded, instantiated or freed: some cannot do that in parallel.
static LOADER: Mutex<Loader> = Mutex::new(Loader::new());

fn loader() -> MutexGuard<'static, Loader> {
    LOADER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How an instance reports.
pub struct Options {
    pub log: Log,
    /// Prints every call, with its arguments and status, to standard error.
    pub trace_calls: bool,
    /// Passes on the FMU's debug messages too, in every category.
    pub debug_logging: bool,
}

impl Default for Options {
    /// Drops every message.
    fn default() -> Options {
        Options {
            log: Box::new(|_, _, _| {}),
            trace_calls: false,
            debug_logging: false,
        }
    }
}

impl Instance {
    /// Instantiates the FMU as `name`. No two instances share its library's static variables.
    pub fn new(fmu: &Unpacked, name: &str, options: Options) -> Result<Instance, Error> {
        let mut loader = loader();
        let library = loader.load(fmu)?;
        let (log, is_debugging) = (options.log, options.debug_logging);
        let environment = Environment::new(fmu, &library.root, name, log, is_debugging);
        let mut instance = Instance {
            component: ptr::null_mut(),
            state: State::Instantiated,
            version: fmu.version,
            interface: fmu.interface,
            trace_calls: options.trace_calls,
            float_modes: library.float_modes,
            functions: [None; Call::ALL.len()],
            experiment: Experiment::default(),
            has_event_mode: fmu.interface == Interface::ModelExchange
                || fmu.capabilities.has_event_mode,
            environment,
            library,
            states: Vec::new(),
            may_go_back: false,
            has_states: false,
        };
        let mut made = instance.instantiate(fmu.capabilities.can_vary_step);
        // Some FMUs declare Event Mode and then refuse it. Only clocks cannot do without.
        if made.is_ok()
            && instance.component.is_null()
            && fmu.capabilities.has_event_mode
            && fmu.clocks.is_empty()
        {
            instance
                .environment
                .warn_once(|| "trying again without Event Mode".into());
            instance.has_event_mode = false;
            made = instance.instantiate(false);
        }
        drop(loader);
        if let Err(missing) = made {
            let cause = format!("its library has no function {}", missing.function);
            return Err(Error::unusable(&fmu.archive, cause, "export it again"));
        }
        let (guid, resources) = (&instance.environment.guid, &instance.environment.resources);
        let arguments = || format!("guid={guid:?}, resources={resources:?}");
        let component = format!("{:p}", instance.component);
        instance.trace(Call::Instantiate, arguments, component);
        if instance.component.is_null() {
            let cause = format!("{} failed for {name}", instance.function(Call::Instantiate));
            let remedy = "see the FMU's messages; it may need a licence, or its tool installed";
            return Err(Error::unusable(&fmu.archive, cause, remedy));
        }
        instance.narrow_logging();
        Ok(instance)
    }

    /// Logging starts on, since some FMUs give the reason for a failure only then.
    fn instantiate(&mut self, may_return_early: bool) -> Called {
        type Slave = unsafe extern "C" fn(
            Text,
            Text,
            Text,
            Text,
            f64,
            bool,
            bool,
            logger::SlaveCallbacks,
            bool,
        ) -> Component;
        type Model = unsafe extern "C" fn(Text, Text, logger::Services, bool) -> Component;
        type Two = unsafe extern "C" fn(
            Text,
            c_int,
            Text,
            Text,
            *const Callbacks,
            c_int,
            c_int,
        ) -> Component;
        type Exchange = unsafe extern "C" fn(
            Text,
            Text,
            Text,
            bool,
            bool,
            usize,
            logger::LogMessage,
        ) -> Component;
        type CoSimulation = unsafe extern "C" fn(
            Text,
            Text,
            Text,
            bool,
            bool,
            bool,
            bool,
            *const u32,
            usize,
            usize,
            logger::LogMessage,
            *const c_void,
        ) -> Component;

        let address = self.address(Call::Instantiate)?;
        if self.interface == Interface::CoSimulation {
            self.address(Call::DoStep)?;
        }
        let own = &*self.environment;
        let [name, guid, resources] = [&own.name, &own.guid, &own.resources].map(|it| it.as_ptr());
        let (callbacks, log) = (&own.callbacks, logger::log_message);
        let (events, key) = (self.has_event_mode, callbacks.environment);
        let mime_type = c"application/x-fmu-sharedlibrary".as_ptr();
        let (version, interface) = (self.version, self.interface);
        // SAFETY: the strings and the callbacks stay where they are until the instance is freed.
        let foreign = || unsafe {
            match (version, interface) {
                (Version::One, Interface::CoSimulation) => cast::<Slave>(address)(
                    name,
                    guid,
                    resources,
                    mime_type,
                    0.0,
                    false,
                    false,
                    callbacks.slave,
                    true,
                ),
                (Version::One, _) => {
                    cast::<Model>(address)(name, guid, callbacks.slave.services, true)
                }
                (Version::Two, _) => {
                    let kind = c_int::from(interface == Interface::CoSimulation);
                    cast::<Two>(address)(name, kind, guid, resources, callbacks, 0, 1)
                }
                (Version::Three, Interface::CoSimulation) => {
                    let early = events && may_return_early;
                    cast::<CoSimulation>(address)(
                        name,
                        guid,
                        resources,
                        false,
                        true,
                        events,
                        early,
                        ptr::null(),
                        0,
                        key,
                        log,
                        ptr::null(),
                    )
                }
                (Version::Three, _) => {
                    cast::<Exchange>(address)(name, guid, resources, false, true, key, log)
                }
            }
        };
        self.component = self
            .float_modes
            .as_mut()
            .unwrap_or(&mut FloatModes::current())
            .during(foreign);
        Ok(())
    }

    /// An FMU that refuses its own categories goes on as it was.
    fn narrow_logging(&mut self) {
        type Narrow<Flag> = unsafe extern "C" fn(Component, Flag, usize, *const Text) -> c_int;
        let (call, categories) = (Call::SetDebugLogging, self.environment.trouble_categories());
        let names = Vec::from_iter(categories.iter().map(|name| name.as_ptr()));
        // SAFETY: see the module's comment.
        let status = unsafe {
            match self.version {
                _ if names.is_empty() => return,
                Version::One => return,
                Version::Two => self.invoke(call, |f: Narrow<c_int>, c| {
                    f(c, 1, names.len(), names.as_ptr())
                }),
                Version::Three => self.invoke(call, |f: Narrow<bool>, c| {
                    f(c, true, names.len(), names.as_ptr())
                }),
            }
        };
        if let Ok(status) = status {
            self.trace(call, || format!("{categories:?}"), Status::from_c(status));
        }
    }

    /// In FMI 3.0, structural parameters are set between this and `exit_configuration`.
    pub fn enter_configuration(&mut self) -> Called {
        self.transition(Call::EnterConfigurationMode, State::Configuring)
    }

    pub fn exit_configuration(&mut self) -> Called {
        self.transition(Call::ExitConfigurationMode, State::Instantiated)
    }

    /// Many FMUs refuse a step that ends even one ulp past `stop`. Only FMI 2.0 has a call for
    /// this; the other versions are told when they initialize.
    pub fn setup_experiment(
        &mut self,
        tolerance: Option<f64>,
        start: f64,
        stop: Option<f64>,
    ) -> Called {
        self.check(Call::SetupExperiment)?;
        self.experiment = Experiment {
            tolerance,
            start,
            stop,
        };
        match self.version {
            Version::Two => self.pass_experiment::<c_int>(Call::SetupExperiment),
            _ => Ok(()),
        }
    }

    fn pass_experiment<Flag: From<bool>>(&mut self, call: Call) -> Called {
        type Setup<Flag> = unsafe extern "C" fn(Component, Flag, f64, f64, Flag, f64) -> c_int;
        let Experiment {
            tolerance,
            start,
            stop,
        } = self.experiment;
        let optional = |x: Option<f64>| (Flag::from(x.is_some()), x.unwrap_or(0.0));
        let ((has_tolerance, within), (has_stop, until)) = (optional(tolerance), optional(stop));
        // SAFETY: see the module's comment.
        let status = unsafe {
            self.invoke(call, |f: Setup<Flag>, c| {
                f(c, has_tolerance, within, start, has_stop, until)
            })
        }?;
        self.conclude(call, status, || {
            format!("tolerance={tolerance:?}, start={start:?}, stop={stop:?}")
        })
    }

    /// FMI 1.0 has no such mode: it initializes in one call, and has no values until then.
    pub fn enter_initialization(&mut self) -> Called {
        let call = Call::EnterInitializationMode;
        match self.version {
            Version::One => self.check(call)?,
            Version::Two => self.transition(call, State::Initializing)?,
            Version::Three => self.pass_experiment::<bool>(call)?,
        }
        self.state = State::Initializing;
        Ok(())
    }

    /// Leads to Event Mode where the instance has one, and otherwise to Step Mode.
    pub fn exit_initialization(&mut self) -> Called {
        type Initialize = unsafe extern "C" fn(Component, f64, bool, f64) -> c_int;
        let call = Call::ExitInitializationMode;
        if (self.version, self.interface) != (Version::One, Interface::CoSimulation) {
            let next = if self.has_event_mode {
                State::EventMode
            } else {
                State::Stepping
            };
            return self.transition(call, next);
        }
        let Experiment { start, stop, .. } = self.experiment;
        // SAFETY: see the module's comment.
        let status = unsafe {
            self.invoke(call, |f: Initialize, c| {
                f(c, start, stop.is_some(), stop.unwrap_or(0.0))
            })
        }?;
        self.conclude(call, status, || format!("start={start:?}, stop={stop:?}"))?;
        self.state = State::Stepping;
        Ok(())
    }

    /// Whether it has left initialization, and has neither failed nor been terminated.
    pub fn is_running(&self) -> bool {
        self.check(Call::Terminate).is_ok()
    }

    pub fn terminate(&mut self) -> Called {
        let result = self.transition(Call::Terminate, State::Terminated);
        if result.is_err_and(|error| error.failure == Failure::Missing) {
            self.state = State::Terminated;
            return Ok(());
        }
        if self.is_running() {
            // Terminating was discarded; dropping the instance must not try again.
            self.state = State::Failed;
        }
        result
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        type Free = unsafe extern "C" fn(Component);
        if self.component.is_null() {
            return;
        }
        // A failure has been logged by the FMU, and there is no caller left to tell.
        self.free_states();
        self.terminate().ok();
        let _one_at_a_time = loader();
        // SAFETY: see the module's comment; nothing uses the component after this.
        match unsafe { self.invoke(Call::FreeInstance, |f: Free, c| f(c)) } {
            Ok(()) => self.trace(Call::FreeInstance, String::new, "done"),
            // The FMU lives on, and may still use the pointers that it was given.
            Err(_) => mem::forget((self.environment.clone(), self.library.clone())),
        }
    }
}
