//! From names to variables. The names of models and of variables may both hold dots.

use std::collections::HashMap;

use fmi_sys::ModelDescription;

use crate::arrays::Array;
use crate::diagnostic::{Diagnostic, Diagnostics, Suggester, Text};
use crate::port::Port;

pub(crate) const LIST_VARIABLES: &str = "`fmi-master info FILE.fmu` lists an FMU's variables";

/// Refuses a name that could not stand in a message or a column's title; `owner` is what it names.
pub(crate) fn check_name(name: &Text, owner: &str) -> Result<(), Diagnostic> {
    if name.text.trim().is_empty() || name.text.contains(char::is_control) {
        let message = format!("a {owner}'s name must be one line of text, and not empty");
        return Err(name.at.error(message));
    }
    Ok(())
}

/// Warnings for parameters that match nothing. SSP ignores them, since one set may serve many systems.
pub(crate) fn ignored_parameters(names: &[Text]) -> Vec<String> {
    const LISTED: usize = 10;
    let warning = |name: &Text| {
        name.at.prefix(format!(
            "the parameter `{name}` matches no variable, and is ignored"
        ))
    };
    let mut warnings = Vec::from_iter(names.iter().take(LISTED).map(warning));
    if let more @ 1.. = names.len().saturating_sub(LISTED) {
        warnings.push(format!("{more} more parameters match no variable"));
    }
    warnings
}

/// An index of models. A model whose FMU did not open has no description, and looking into it
/// fails without a mistake of its own, since the cause has been reported.
pub(crate) struct Names<'a> {
    models: Vec<(&'a str, Option<&'a ModelDescription>)>,
    index: HashMap<&'a str, usize>,
    longest_model_name: usize,
    single: bool,
    suggester: Suggester,
}

impl<'a> Names<'a> {
    pub fn new(models: Vec<(&'a str, Option<&'a ModelDescription>)>, single: bool) -> Self {
        Self {
            index: models
                .iter()
                .enumerate()
                .rev()
                .map(|(i, m)| (m.0, i))
                .collect(),
            longest_model_name: models.iter().map(|m| m.0.len()).max().unwrap_or(0),
            single: single && models.len() == 1,
            models,
            suggester: Suggester::default(),
        }
    }

    pub fn model(&self, name: &str) -> Option<usize> {
        self.index.get(name).copied()
    }

    pub fn description(&self, model: usize) -> Option<&'a ModelDescription> {
        self.models.get(model)?.1
    }

    /// Every variable that has this full name.
    pub fn matches(&self, name: &str) -> impl Iterator<Item = Port> {
        self.splits(name)
            .filter_map(|(model, rest)| self.port(model, rest))
    }

    pub fn find(&self, name: &Text) -> Result<Port, Diagnostics> {
        let mut matches = self.matches(&name.text);
        match (matches.next(), matches.next()) {
            (Some(first), Some(second)) if first.model != second.model => {
                let (a, b) = (self.models[first.model].0, self.models[second.model].0);
                let message = format!("`{name}` names a variable of both `{a}` and `{b}`");
                Err(name
                    .at
                    .error(message)
                    .help("rename one of the models")
                    .into())
            }
            (Some(port), _) => Ok(port),
            (None, _) => Err(self.not_found(name)),
        }
    }

    pub fn find_all(&self, name: &Text) -> Result<Vec<Port>, Diagnostics> {
        if self.matches(&name.text).next().is_none() {
            let ports: Vec<Port> = self.bare(&name.text).collect();
            if !ports.is_empty() {
                return Ok(ports);
            }
        }
        Ok(vec![self.find(name)?])
    }

    pub fn find_in(&self, model: usize, name: &Text) -> Result<Port, Diagnostics> {
        self.port(model, &name.text)
            .ok_or_else(|| self.not_in_model(model, name, ""))
    }

    /// Each way to read `name` as a model and the rest.
    pub fn splits<'n>(&self, name: &'n str) -> impl Iterator<Item = (usize, &'n str)> {
        let dots = name.match_indices('.').map(|(at, _)| at);
        let prefixed = dots
            .take_while(|&at| at <= self.longest_model_name)
            .filter_map(move |at| Some((self.model(&name[..at])?, &name[at + 1..])));
        self.single.then_some((0, name)).into_iter().chain(prefixed)
    }

    pub fn port(&self, model: usize, name: &str) -> Option<Port> {
        let variable = self.description(model)?.find(name)?;
        Some(Port { model, variable })
    }

    pub fn array_in(&self, model: usize, name: &str) -> Option<Array> {
        Array::find(name, |name| self.port(model, name).is_some())
    }

    pub fn bare(&self, name: &str) -> impl Iterator<Item = Port> {
        (0..self.models.len()).filter_map(move |model| self.port(model, name))
    }

    fn not_found(&self, name: &Text) -> Diagnostics {
        if let Some((model, rest)) = self.splits(&name.text).last() {
            let prefix = &name.text[..name.text.len() - rest.len()];
            return self.not_in_model(model, &Text::new(rest, name.at.clone()), prefix);
        }
        let model_names = || self.models.iter().map(|model| model.0);
        let with_other_model = name.text.match_indices('.').find_map(|(at, _)| {
            let head = name
                .text
                .get(..at)
                .filter(|_| at <= 2 * self.longest_model_name)?;
            let model = self.suggester.closest(head, model_names())?;
            Some(format!("{model}{}", &name.text[at..]))
        });
        let suggestion = with_other_model.or_else(|| {
            let all = self.models.iter().flat_map(|(model, description)| {
                let variables = description.iter().flat_map(|d| &d.variables);
                variables.map(move |variable| Qualified(model, &variable.name))
            });
            let Qualified(model, variable) = self.suggester.closest(&name.text, all)?;
            Some(format!("{model}.{variable}"))
        });
        let shown: Vec<&str> = model_names().take(8).collect();
        let more = if self.models.len() > shown.len() {
            ", ..."
        } else {
            ""
        };
        let help = format!(
            "write MODEL.VARIABLE; the models are {}{more}",
            shown.join(", ")
        );
        let message = format!("`{name}` does not name a variable of any model");
        name.at.error(message).help(help).suggest(suggestion).into()
    }

    fn not_in_model(&self, model: usize, name: &Text, prefix: &str) -> Diagnostics {
        let Some(&(model_name, description)) = self.models.get(model) else {
            return name
                .at
                .error(format!("there is no model number {model}"))
                .into();
        };
        let Some(description) = description else {
            return Diagnostics::default();
        };
        let variables = description.variables.iter().map(|variable| &variable.name);
        let suggestion = self.suggester.closest(&name.text, variables);
        name.at
            .error(format!("`{model_name}` has no variable `{name}`"))
            .help(LIST_VARIABLES)
            .suggest(suggestion.map(|variable| format!("{prefix}{variable}")))
            .into()
    }
}

/// A model's and a variable's name, compared by the latter.
struct Qualified<'a>(&'a str, &'a str);

impl AsRef<str> for Qualified<'_> {
    fn as_ref(&self) -> &str {
        self.1
    }
}
