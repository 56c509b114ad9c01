//! Reads a coupled model, and applies the rules about its couplings and priorities.

use std::collections::HashMap;
use std::ops::Range;

use super::document::{Node, Read, declarations, elements, one_line, position};
use super::values::{self, Ids};
use crate::finding::{Finding, Rule, Span};
use crate::language::{Kind, Type, fits};
use crate::model::{
    Coupled, Coupling, Design, End, Interface, Library, ModelRef, Part, Pin, Role, Settings,
};

/// A coupled model's contents, which are read once every model's interface is known.
pub struct Contents<'a> {
    ids: Ids,
    models: Node<'a>,
    couplings: Option<Node<'a>>,
    select: Option<Node<'a>>,
}

pub fn outline<'a>(
    node: Node<'a>,
    mut ids: Ids,
    library: &Library,
) -> Read<(Coupled, Contents<'a>)> {
    #[rustfmt::skip]
    let [signals, models, couplings, select, common @ ..] = node.fields([
        "signals", "models", "couplings", "select", "description", "inputs", "outputs",
    ])?;
    let coupled = Coupled {
        interface: values::interface(node, common, &[(Role::Signal, signals)], &mut ids, library)?,
        parts: Vec::new(),
        couplings: Vec::new(),
        select: Vec::new(),
        select_id: ids.next("PL"),
    };
    let models = node.require(models, "models")?;
    Ok((
        coupled,
        Contents {
            ids,
            models,
            couplings,
            select,
        },
    ))
}

/// A faulty coupling goes to `findings` and is left out, so that one run shows them all.
pub fn fill(
    design: &mut Design,
    index: usize,
    mut contents: Contents,
    findings: &mut Vec<Finding>,
) -> Read<()> {
    let mut parts = Vec::new();
    for node in declarations(Some(contents.models))? {
        let id = contents.ids.next("MO");
        parts.push(part(node, &id, design).map_err(|f| f.of(&id))?);
    }
    let mut reader = Reader {
        design,
        own: &design.coupleds[index].interface,
        parts: &parts,
        couplings: Vec::new(),
        arriving: HashMap::new(),
    };
    for node in elements(contents.couplings)? {
        let id = contents.ids.next("CR");
        findings.extend(reader.add(node, &id).err().map(|f| f.of(&id)));
    }
    let couplings = reader.couplings;
    let coupled = &mut design.coupleds[index];
    let (select, incomplete) = select(&contents, &parts).map_err(|f| f.of(&coupled.select_id))?;
    findings.extend(incomplete.map(|f| f.of(&coupled.select_id)));
    (coupled.parts, coupled.couplings, coupled.select) = (parts, couplings, select);
    Ok(())
}

pub fn model_named(node: Node, design: &Design) -> Read<ModelRef> {
    let atomics = design.atomics.iter().map(|m| m.interface.name.as_str());
    let coupleds = design.coupleds.iter().map(|m| m.interface.name.as_str());
    let index = node.choice(Rule::Declared, "model", atomics.chain(coupleds))?;
    Ok(match index.checked_sub(design.atomics.len()) {
        Some(index) => ModelRef::Coupled(index),
        None => ModelRef::Atomic(index),
    })
}

fn part(node: Node, id: &str, design: &Design) -> Read<Part> {
    let [model, count, set] = match node.value().is_table() {
        true => node.fields(["model", "count", "set"])?,
        false => [Some(node), None, None],
    };
    let model = model_named(node.require(model, "model")?, design)?;
    let length = |node: Node| {
        let length = usize::try_from(node.integer()?).ok().filter(|n| *n > 0);
        length.ok_or_else(|| node.expected("at least 1"))
    };
    let count = count.map(length).transpose()?;
    let tables = match set {
        None => Vec::new(),
        Some(set) if matches!(model, ModelRef::Coupled(_)) => {
            return Err(set.error(Rule::Format, "`set` gives values to an atomic model only"));
        }
        Some(list) if list.value().is_array() => match elements(set)? {
            items if Some(items.len()) == count => items,
            _ => return Err(list.expected("one table, or a list of `count` tables")),
        },
        Some(table) => vec![table],
    };
    let mut settings = (tables.into_iter())
        .map(|table| settings(table, design.interface(model), &design.library))
        .collect::<Read<Vec<_>>>()?;
    settings.resize(settings.len().max(1), Vec::new());
    Ok(Part {
        id: id.into(),
        name: node.key.into(),
        span: node.span(),
        model,
        count,
        settings,
    })
}

fn settings(table: Node, model: &Interface, library: &Library) -> Read<Settings> {
    let setting = |node: Node| {
        let names = model.variables.iter().map(|v| v.name.as_str());
        let index = node.key_choice(Rule::Typed, "variable", names)?;
        let variable = &model.variables[index];
        if variable.is_computed() {
            let why = format!("`{}` is computed; set what it is computed from", node.key);
            return Err(Finding::error(Rule::Typed, node.key_span(), why));
        }
        let value = values::value(node, Some(variable.ty()), values::constant_scope(library))?;
        values::require_constant(&value).map(|()| (index, value))
    };
    table.entries()?.into_iter().map(setting).collect()
}

/// Every part by priority, and a warning if the list left some out.
fn select(contents: &Contents, parts: &[Part]) -> Read<(Vec<usize>, Option<Finding>)> {
    let mut order = Vec::new();
    for node in elements(contents.select)? {
        let part = node.choice(Rule::Select, "model", parts.iter().map(|p| p.name.as_str()))?;
        if order.contains(&part) {
            return Err(node.error(
                Rule::Select,
                format!("`{}` is listed twice", parts[part].name),
            ));
        }
        order.push(part);
    }
    let missing: Vec<usize> = (0..parts.len()).filter(|p| !order.contains(p)).collect();
    let warning = (!missing.is_empty() && parts.len() > 1).then(|| {
        let names: Vec<&str> = missing.iter().map(|p| parts[*p].name.as_str()).collect();
        let message = format!(
            "`select` is incomplete: it leaves out {}, so ties follow the order of `models`",
            names.join(", ")
        );
        Finding::warning(
            Rule::Select,
            contents.select.unwrap_or(contents.models).key_span(),
            message,
        )
    });
    order.extend(missing);
    Ok((order, warning))
}

struct Reader<'a> {
    design: &'a Design,
    own: &'a Interface,
    parts: &'a [Part],
    couplings: Vec<Coupling>,
    /// The couplings so far, by the part and pin that they end at.
    arriving: HashMap<(Option<usize>, Pin), Vec<usize>>,
}

impl Reader<'_> {
    fn interface(&self, part: Option<usize>) -> &Interface {
        part.map_or(self.own, |part| {
            self.design.interface(self.parts[part].model)
        })
    }

    fn add(&mut self, node: Node, id: &str) -> Read<()> {
        let Some((from, to)) = node.string()?.split_once("->") else {
            return Err(node.error(Rule::Format, "write a coupling as \"a.out -> b.in\""));
        };
        let coupling = Coupling {
            id: id.into(),
            from: self.end(from.trim(), true, None, node.span())?,
            to: self.end(to.trim(), false, None, node.span())?,
        };
        // A port and a variable may share a name: then the other end says which is meant.
        let is_signal = |end: &End| matches!(end.pin, Pin::Variable(_));
        let coupling = match (is_signal(&coupling.from), is_signal(&coupling.to)) {
            (false, true) => Coupling {
                from: self.end(from.trim(), true, Some(&coupling.to), node.span())?,
                ..coupling
            },
            (true, false) => Coupling {
                to: self.end(to.trim(), false, Some(&coupling.from), node.span())?,
                ..coupling
            },
            _ => coupling,
        };
        self.inspect(&coupling)
            .map_err(|(rule, why)| node.error(rule, why))?;
        let arriving = self.arriving.entry((coupling.to.part, coupling.to.pin));
        arriving.or_default().push(self.couplings.len());
        self.couplings.push(coupling);
        Ok(())
    }

    /// Reads `port`, `model.port` or `model[range].port`. Opposite a `signal`, it is a variable.
    fn end(&self, text: &str, is_source: bool, signal: Option<&End>, span: Span) -> Read<End> {
        let (part, instances, name) = match text.rsplit_once('.') {
            None => (None, 0..1, text),
            Some((owner, name)) => {
                let (owner, range) = owner.split_once('[').unwrap_or((owner, "*]"));
                let names = self.parts.iter().map(|part| part.name.as_str());
                let part = position(owner, span.clone(), Rule::Declared, "model", names)?;
                let count = self.parts[part].instances();
                let instances = instance_range(range, count).ok_or_else(|| {
                    let why = format!("`{text}` needs an index or a range within 0..{count}");
                    Finding::error(Rule::Declared, span.clone(), why)
                })?;
                (Some(part), instances, name)
            }
        };
        let interface = self.interface(part);
        let (ports, pin, side): (_, fn(usize) -> Pin, _) = match is_source == part.is_some() {
            true => (&interface.outputs, Pin::Output, "output"),
            false => (&interface.inputs, Pin::Input, "input"),
        };
        let ports = (ports.iter().enumerate()).map(|(i, port)| (port.name.as_str(), pin(i)));
        let variables = (interface.variables.iter().enumerate())
            .filter(|(_, variable)| match variable.role {
                Role::Signal => side == "input",
                Role::State | Role::Formula => side == "output",
                Role::Parameter => false,
            })
            .map(|(i, variable)| (variable.name.as_str(), Pin::Variable(i)));
        let pins: Vec<(&str, Pin)> = match signal {
            Some(_) => variables.chain(ports).collect(),
            None => ports.chain(variables).collect(),
        };
        let what = format!("{side} port of {}", interface.name);
        let at = position(
            name,
            span,
            Rule::Declared,
            &what,
            pins.iter().map(|pin| pin.0),
        )?;
        Ok(End {
            text: one_line(text),
            part,
            instances,
            pin: pins[at].1,
        })
    }

    fn inspect(&self, Coupling { from, to, .. }: &Coupling) -> Result<(), (Rule, String)> {
        let (source, target) = (&from.text, &to.text);
        let incompatible = |why: String| Err((Rule::Compatible, why));
        if from.part.is_none() && to.part.is_none() {
            let why = "an input cannot pass straight to an output; put a model between them";
            return Err((Rule::Declared, why.into()));
        }
        let is_signal = matches!(to.pin, Pin::Variable(_));
        if is_signal != matches!(from.pin, Pin::Variable(_)) {
            return incompatible(format!(
                "of `{source}` and `{target}`, one carries events and the other a signal"
            ));
        }
        let [sent, taken] = [from, to].map(|end| end.pin.name_and_type(self.interface(end.part)).1);
        if !fits(sent, taken) && *taken != Type::Event {
            let [sent, taken] = [sent, taken].map(|ty| self.design.library.type_name(ty));
            return incompatible(format!(
                "`{source}` carries {sent}, but `{target}` takes {taken}"
            ));
        }
        let (sources, targets) = (from.instances.len(), to.instances.len());
        if sources > 1 && sources != targets && (targets > 1 || is_signal) {
            return incompatible(format!(
                "{sources} sources cannot be paired with {targets} targets"
            ));
        }
        if is_signal && self.reads_signal(from) {
            return incompatible(format!(
                "the formula `{source}` reads a signal, so it cannot feed one; couple a state variable"
            ));
        }
        let earlier = self.arriving.get(&(to.part, to.pin)).into_iter().flatten();
        for other in earlier.map(|index| &self.couplings[*index]) {
            let theirs = &other.to.instances;
            let overlaps = theirs.start < to.instances.end && to.instances.start < theirs.end;
            let key = |end: &End| (end.part, end.pin, end.instances.clone());
            if (is_signal && overlaps) || (key(&other.from), theirs) == (key(from), &to.instances) {
                let why = format!(
                    "{} already couples `{}` to `{target}`",
                    other.id, other.from.text
                );
                return Err((Rule::Declared, why));
            }
        }
        Ok(())
    }

    /// Such a formula could close an algebraic loop.
    fn reads_signal(&self, end: &End) -> bool {
        let variables = &self.interface(end.part).variables;
        let mut reads = false;
        if let Pin::Variable(index) = end.pin {
            variables[index].value.tree.walk(variables, &mut |node| {
                reads |=
                    matches!(node.kind, Kind::Variable(i) if variables[i].role == Role::Signal);
            });
        }
        reads
    }
}

/// What follows the `[` of `a[*]`, `a[2]`, `a[1..]` or `a[0..4]`.
fn instance_range(text: &str, count: usize) -> Option<Range<usize>> {
    let bound = |text: &str, open: usize| match text.trim() {
        "" => Some(open),
        digits => digits.parse().ok(),
    };
    let text = text.trim().strip_suffix(']')?.trim();
    let range = match text.split_once("..") {
        Some((start, end)) => bound(start, 0)?..bound(end, count)?,
        None if text == "*" => 0..count,
        None => text
            .parse()
            .ok()
            .map(|one: usize| one..one.saturating_add(1))?,
    };
    (!range.is_empty() && range.end <= count).then_some(range)
}
