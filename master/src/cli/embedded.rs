//! The commands for a program that gives their flags as keywords, as Python does. They touch no
//! terminal and no signal, so several can go on at once.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Mutex;

use clap::{Arg, Args, FromArgMatches};
use fmi_sim::settings::Settings;
use fmi_sim::{Failure, Simulation};
use fmi_system::{Algorithm, Suggester, System};

use super::check::Loaded;
use super::experiment::ExperimentFlags;
use super::flags::{ModelFlags, node_count};
pub use super::session::Taken;
pub use super::sweep::OpenSweep;
pub use super::tips::open_fmu;
use super::{check, compare, run, sweep};
use crate::compare::Comparison;
use crate::hosting::Hosting;

/// Each flag's name, with underscores, and its values. A switch has none, and one that is left out
/// has `None`.
pub type Keywords = [(String, Option<Vec<OsString>>)];

/// The flags that are about the terminal.
const LEFT_OUT: [&str; 2] = ["watch", "json"];

#[derive(Clone, Copy)]
pub enum Command {
    Run,
    Sweep,
    Compare,
    /// Makes a [`Simulation`].
    Step,
}

#[derive(Args)]
struct StepFlags {
    /// jacobi, gauss-seidel, implicit or ecco [default: the system file's, or jacobi]
    #[arg(long)]
    algorithm: Option<Algorithm>,
    /// How many processes share the models [default: one]
    #[arg(long, value_parser = node_count)]
    nodes: Option<usize>,
    #[command(flatten)]
    experiment: ExperimentFlags,
    #[command(flatten)]
    models: ModelFlags,
}

impl Command {
    fn flags(self) -> clap::Command {
        let bare = clap::Command::new("").no_binary_name(true);
        let add = match self {
            Command::Run => run::Arguments::augment_args,
            Command::Sweep => sweep::Arguments::augment_args,
            Command::Compare => compare::Arguments::augment_args,
            Command::Step => StepFlags::augment_args,
        };
        add(bare.disable_help_flag(true))
    }

    /// Each keyword, and what it means.
    pub fn keywords(self) -> impl Iterator<Item = (String, String)> {
        let flags = self.flags();
        let describe =
            |flag: &Arg| Some((keyword(flag)?, as_keywords(&flag.get_help()?.to_string())));
        Vec::from_iter(flags.get_arguments().filter_map(describe)).into_iter()
    }

    fn parse<T: FromArgMatches>(self, keywords: &Keywords, files: &[&Path]) -> Result<T, Failure> {
        let (flags, mut words) = (self.flags(), Vec::new());
        let known = Vec::from_iter(flags.get_arguments().filter_map(keyword));
        for (name, values) in keywords {
            if !known.contains(name) {
                let meant = Suggester::default().closest(name, &known);
                let meant = meant.map_or(String::new(), |it| format!("\n  did you mean `{it}`?"));
                return Err(Failure::input(format!(
                    "there is no keyword `{name}` here{meant}"
                )));
            }
            let flag = OsString::from(format!("--{}", name.replace('_', "-")));
            words.extend(
                values
                    .as_ref()
                    .filter(|it| it.is_empty())
                    .map(|_| flag.clone()),
            );
            let assignment = |value: &OsString| {
                OsString::from_iter([&flag, &"=".into(), value].map(OsString::as_os_str))
            };
            words.extend(values.iter().flatten().map(assignment));
        }
        words.push("--".into());
        words.extend(files.iter().map(OsString::from));
        let matches = flags.try_get_matches_from(words);
        let parsed = matches.and_then(|matches| T::from_arg_matches(&matches));
        parsed.map_err(|error| {
            let text = error.to_string();
            let cause = text.trim_start_matches("error: ").split("\n\n").next();
            Failure::input(as_keywords(cause.unwrap_or_default().trim_end()))
        })
    }
}

fn keyword(flag: &Arg) -> Option<String> {
    let name = flag.get_long().filter(|name| !LEFT_OUT.contains(name))?;
    Some(name.replace('-', "_"))
}

/// `--stop-time <S>` becomes `stop_time`.
fn as_keywords(text: &str) -> String {
    let mut parts = text.split("--");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        // What stands in backticks is another program's command.
        if text.matches('`').count() % 2 == 1 {
            return text + "--" + part;
        }
        let end = part.find(|it: char| !it.is_ascii_lowercase() && it != '-');
        let (name, rest) = part.split_at(end.unwrap_or(part.len()));
        let after = |open, close| Some(rest.strip_prefix(open)?.split_once(close)?.1);
        let rest = after(" <", ">").or(after("[=<", ">]")).unwrap_or(rest);
        text + &name.replace('-', "_") + rest
    })
}

/// A command on a system.
pub struct Call<'a> {
    /// The system's file, or what messages are to call it.
    pub file: &'a Path,
    pub load: &'a dyn Fn(&Hosting) -> Loaded,
    pub keywords: &'a Keywords,
    pub hosting: Hosting,
}

fn flawless((system, problems): Loaded) -> Result<System, Failure> {
    (problems.or_value(system)?).ok_or_else(|| Failure::input("a model of this system is missing"))
}

impl Call<'_> {
    fn run_arguments(&self) -> Result<(run::Arguments, Hosting), Failure> {
        let arguments: run::Arguments = Command::Run.parse(self.keywords, &[self.file])?;
        arguments.flags.check_outputs([self.file])?;
        let hosting = arguments.flags.configure(self.hosting.clone())?;
        Ok((arguments, hosting))
    }

    pub fn run(self, taken: &Mutex<Taken>) -> Result<(), Failure> {
        self.hosting.warm_up()?;
        let (arguments, hosting) = self.run_arguments()?;
        let system = flawless((self.load)(&hosting))?;
        run::execute(&arguments, system, &hosting, Some(taken))
    }

    pub fn check(self) -> Result<String, Failure> {
        let (arguments, hosting) = self.run_arguments()?;
        check::explain(&arguments, (self.load)(&hosting), &hosting)
    }

    pub fn sweep(self) -> Result<OpenSweep, Failure> {
        let arguments: sweep::Arguments = Command::Sweep.parse(self.keywords, &[self.file])?;
        let hosting = arguments.models.configure(self.hosting);
        sweep::open(&arguments, flawless((self.load)(&hosting))?, &hosting)
    }

    /// The system with its arrays sized, and its hosting.
    pub fn load(self) -> Result<(System, Hosting), Failure> {
        let (_, system, hosting) = self.step_flags()?;
        Ok((system, hosting))
    }

    fn step_flags(self) -> Result<(StepFlags, System, Hosting), Failure> {
        let flags: StepFlags = Command::Step.parse(self.keywords, &[])?;
        let hosting = flags.models.configure(self.hosting);
        let system = flags.models.resize(flawless((self.load)(&hosting))?)?;
        Ok((flags, system, hosting))
    }

    pub fn simulation(self, is_isolated: bool) -> Result<(Simulation, Hosting), Failure> {
        let (flags, system, hosting) = self.step_flags()?;
        let settings = Settings {
            experiment: flags.experiment.settings(),
            algorithm: flags.algorithm,
            nodes: flags.nodes,
            ..flags.models.settings(&system, &hosting.listener)?
        };
        let simulation = match is_isolated {
            true => crate::isolated(system, &settings, &hosting),
            false if hosting.step_timeout.is_some() => Err(Failure::input(
                "a call of an FMU in this process cannot be cut short\n  leave out step_timeout, or make the simulation isolated",
            )),
            false => crate::in_process(system, &settings, &hosting),
        };
        Ok((simulation?, hosting))
    }
}

pub fn compare(
    result: &Path,
    reference: &Path,
    keywords: &Keywords,
) -> Result<Comparison, Failure> {
    let arguments = Command::Compare.parse(keywords, &[result, reference])?;
    compare::judge(&arguments, |file, page, traces| {
        file.fill(|out| fmi_report::write_report(out, &page, traces))
    })
}
