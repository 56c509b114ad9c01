//! Reads couplings, and applies the rules about their ends (CIR4, CIR5).

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use fmi_system::{Diagnostic, Field, Location, Text};

use super::document::{Read, one_line};
use super::interface::Ids;
use crate::language::{Expr, Kind, Role, Type, fits};
use crate::model::{Coupling, Design, End, Interface, Part, Pin};
use crate::rule::Rule;

/// A faulty coupling goes to `findings` and is left out, so that one run shows them all.
pub fn read(
    list: Vec<Field>,
    own: &Interface,
    parts: &[Part],
    design: &Design,
    ids: &mut Ids,
    findings: &mut Vec<Diagnostic>,
) -> Vec<Coupling> {
    let mut reader = Reader {
        design,
        own,
        parts,
        couplings: Vec::new(),
        arriving: HashMap::new(),
    };
    let count = list.len();
    for node in list {
        let id = ids.next("CR");
        findings.extend(reader.add(node, &id).err().map(|f| f.of(&id)));
    }
    if reader.couplings.len() == count {
        findings.extend(reader.unconnected_ports());
    }
    reader.couplings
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

    /// One coupling serves a whole array, since the ends of a chain are open on purpose.
    fn unconnected_ports(&self) -> Vec<Diagnostic> {
        let ends = self.couplings.iter().flat_map(|c| [&c.from, &c.to]);
        let connected: HashSet<_> = ends.map(|end| (end.part, end.pin)).collect();
        let mut warnings = Vec::new();
        for part in [None].into_iter().chain((0..self.parts.len()).map(Some)) {
            let interface = self.interface(part);
            let inputs = (0..interface.inputs.len()).map(Pin::Input);
            let pins = inputs.chain((0..interface.outputs.len()).map(Pin::Output));
            for pin in pins.filter(|pin| !connected.contains(&(part, *pin))) {
                let port = pin.name_and_type(interface).0;
                let (id, at, name) = match part.map(|part| &self.parts[part]) {
                    Some(part) => (&part.id, &part.at, format!("{}.{port}", part.name)),
                    None => (&interface.id, &interface.at, port.to_owned()),
                };
                let message = match matches!(pin, Pin::Input(_)) == part.is_some() {
                    true => format!("no coupling leads to `{name}`, so it never has an event"),
                    false => format!("no coupling leads from `{name}`, so its events are dropped"),
                };
                warnings.push(Rule::UNCONNECTED.warning(at, message).of(id));
            }
        }
        warnings
    }

    fn add(&mut self, node: Field, id: &str) -> Read<()> {
        let text = node.string()?;
        let Some((from, to)) = text.text.split_once("->") else {
            return Err(node.at().error("write a coupling as \"a.out -> b.in\""));
        };
        let source = |as_signal| self.end(from.trim(), true, as_signal, &text.at);
        let target = |as_signal| self.end(to.trim(), false, as_signal, &text.at);
        // A port and a variable may share a name: then the other end says which is meant.
        let is_signal = |end: End| matches!(end.pin, Pin::Variable(_));
        let as_signal = is_signal(source(false)?) || is_signal(target(false)?);
        let coupling = Coupling {
            id: id.into(),
            from: source(as_signal)?,
            to: target(as_signal)?,
        };
        self.inspect(&coupling)
            .map_err(|(rule, why)| rule.error(&node.at(), why))?;
        let arriving = self.arriving.entry((coupling.to.part, coupling.to.pin));
        arriving.or_default().push(self.couplings.len());
        self.couplings.push(coupling);
        Ok(())
    }

    /// Reads `port`, `model.port` or `model[range].port`. A variable goes first `as_signal`.
    fn end(&self, text: &str, is_source: bool, as_signal: bool, at: &Location) -> Read<End> {
        let written = |name: &str| Text::new(name, at.clone());
        let (part, instances, name) = match split_end(text) {
            (None, name) => (None, 0..1, name),
            (Some((owner, range)), name) => {
                let names = self.parts.iter().map(|part| part.name.as_str());
                let part = Rule::DECLARED.find("model", &written(owner), names)?;
                let count = self.parts[part].instances();
                let instances = instance_range(range, count).ok_or_else(|| {
                    let why = format!("`{text}` needs an index or a range within 0..{count}");
                    Rule::DECLARED.error(at, why)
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
        let pins: Vec<(&str, Pin)> = match as_signal {
            true => variables.chain(ports).collect(),
            false => ports.chain(variables).collect(),
        };
        let is_part = self.parts.iter().any(|part| part.name == text);
        if is_part && pins.iter().all(|pin| pin.0 != name) {
            let why = format!("`{text}` is a model; name its port too, as in {text}.PORT");
            return Err(Rule::DECLARED.error(at, why));
        }
        let what = format!("{side} port of {}", interface.name);
        let found = Rule::DECLARED.find(&what, &written(name), pins.iter().map(|pin| pin.0))?;
        Ok(End {
            text: one_line(text),
            part,
            instances,
            pin: pins[found].1,
        })
    }

    fn inspect(&self, Coupling { from, to, .. }: &Coupling) -> Result<(), (Rule, String)> {
        let (source, target) = (&from.text, &to.text);
        let incompatible = |why: String| Err((Rule::COMPATIBLE, why));
        if from.part.is_none() && to.part.is_none() {
            let why = "an input cannot pass straight to an output; put a model between them";
            return Err((Rule::DECLARED, why.into()));
        }
        let is_signal = matches!(to.pin, Pin::Variable(_));
        if is_signal != matches!(from.pin, Pin::Variable(_)) {
            return incompatible(format!(
                "of `{source}` and `{target}`, one carries events and the other a signal"
            ));
        }
        let [sent, taken] = [from, to].map(|end| end.pin.name_and_type(self.interface(end.part)).1);
        if !can_couple(sent, taken) {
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
                let (id, source) = (&other.id, &other.from.text);
                let why = format!("{id} already couples `{source}` to `{target}`");
                return Err((Rule::DECLARED, why));
            }
        }
        Ok(())
    }

    /// Such a formula could close an algebraic loop.
    fn reads_signal(&self, end: &End) -> bool {
        let variables = &self.interface(end.part).variables;
        let is_signal = |node: &Expr| matches!(node.kind, Kind::Variable(i) if variables[i].role == Role::Signal);
        matches!(end.pin, Pin::Variable(i) if variables[i].value.tree.any(variables, is_signal))
    }
}

/// A port of type `event` takes any message, and drops its value.
pub fn can_couple(sent: &Type, taken: &Type) -> bool {
    fits(sent, taken) || *taken == Type::Event
}

/// The part of a coupling's end, with what follows its `[`, and the port.
pub fn split_end(text: &str) -> (Option<(&str, &str)>, &str) {
    match text.rsplit_once('.') {
        None => (None, text),
        Some((owner, port)) => (Some(owner.split_once('[').unwrap_or((owner, "*]"))), port),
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
        None => {
            let only: usize = text.parse().ok()?;
            only..only.saturating_add(1)
        }
    };
    (!range.is_empty() && range.end <= count).then_some(range)
}
