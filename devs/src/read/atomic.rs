//! Reads an atomic model.

use fmi_system::{Diagnostic, Field};

use super::document::{Read, declarations, elements, fields, key, prose};
use super::interface::{self, Ids};
use super::values;
use crate::language::{Expr, Kind, Library, Operator, Role, Scope, Type, Usage, Written};
use crate::model::{Advance, Atomic, Interface, Output, Phase, Transition, Trigger};
use crate::rule::Rule;

/// A faulty transition goes to `findings` and is left out, so that one run shows them all.
pub fn read(
    node: Field,
    mut ids: Ids,
    library: &Library,
    findings: &mut Vec<Diagnostic>,
) -> Read<Atomic> {
    #[rustfmt::skip]
    let [description, inputs, outputs, parameters, signals, state, formulas, initial, phases, external, internal] = fields(node, [
        "description", "inputs", "outputs", "parameters", "signals", "state", "formulas",
        "initial", "phases", "external", "internal",
    ])?;
    let variables = [
        (Role::Parameter, parameters),
        (Role::Signal, signals),
        (Role::State, state),
        (Role::Formula, formulas),
    ];
    let common = [description, inputs, outputs];
    let interface = interface::read(node, common, &variables, &mut ids, library)?;
    let phases = declarations(Some(node.require(phases, "phases")?))?;
    let reader = Reader {
        library,
        interface: &interface,
        phase_names: phases.iter().map(|phase| phase.key()).collect(),
    };
    let initial = reader.phase_named(node.require(initial, "initial")?)?;
    let phases = (phases.into_iter())
        .map(|phase| {
            let id = ids.next("SP");
            reader.phase(phase, &id, &mut ids).map_err(|f| f.of(&id))
        })
        .collect::<Read<_>>()?;
    let mut transitions = Vec::new();
    for (list, kind) in [(external, "TX"), (internal, "TY")] {
        for node in elements(list)? {
            let id = ids.next(kind);
            let transition = match kind {
                "TX" => reader.external(node),
                _ => reader.internal(node),
            };
            match transition {
                Ok(transition) => transitions.push(Transition { id, ..transition }),
                Err(finding) => findings.push(finding.of(&id)),
            }
        }
    }
    Ok(Atomic {
        interface,
        phases,
        initial,
        transitions,
    })
}

struct Reader<'a> {
    library: &'a Library,
    interface: &'a Interface,
    phase_names: Vec<&'a str>,
}

impl Reader<'_> {
    fn scope(&self, usage: Usage) -> Scope<'_> {
        Scope {
            library: self.library,
            variables: &self.interface.variables,
            message: None,
            usage,
        }
    }

    fn phase_named(&self, node: Field) -> Read<usize> {
        Rule::DECLARED.find("phase", &node.string()?, self.phase_names.iter().copied())
    }

    fn input_named(&self, node: Field) -> Read<usize> {
        let names = self.interface.inputs.iter().map(|port| port.name.as_str());
        Rule::DECLARED.find("input port", &node.string()?, names)
    }

    fn phase(&self, node: Field, id: &str, ids: &mut Ids) -> Read<Phase> {
        let keys = ["invariant", "advance", "rates", "ignore", "description"];
        let [invariant, advance, rates, ignore, description] = fields(node, keys)?;
        let entries = match advance {
            Some(list) if list.is_array() => elements(advance)?,
            one => one.into_iter().collect(),
        };
        let mut advances = Vec::new();
        for entry in entries {
            let id = ids.next("TA");
            advances.push(self.advance(entry, &id).map_err(|f| f.of(&id))?);
        }
        if advances.is_empty() {
            let time = Written {
                tree: Expr::real(f64::INFINITY),
                text: "inf".into(),
                at: node.key_at(),
            };
            advances.push(Advance {
                id: ids.next("TA"),
                guard: None,
                time,
            });
        }
        let ignored = elements(ignore)?.into_iter().map(|it| self.input_named(it));
        let rates = declarations(rates)?.into_iter().map(|rate| self.rate(rate));
        prose(description)?;
        Ok(Phase {
            id: id.into(),
            name: node.key().into(),
            at: node.key_at(),
            invariant: condition(invariant, self.scope(Usage::Invariant))?,
            advances,
            rates: rates.collect::<Read<_>>()?,
            ignored: ignored.collect::<Read<_>>()?,
        })
    }

    fn advance(&self, node: Field, id: &str) -> Read<Advance> {
        let [guard, time] = match node.is_table() {
            true => fields(node, ["guard", "time"])?,
            false => [None, Some(node)],
        };
        let time = node.require(time, "time")?;
        let time = values::value(time, Some(&Type::Real), self.scope(Usage::Once))?;
        if matches!(time.tree.kind, Kind::Real(value) if value < 0.0) {
            return Err(Rule::TYPED.error(&time.at, "a time advance cannot be negative"));
        }
        let guard = condition(guard, self.scope(Usage::Pure))?;
        Ok(Advance {
            id: id.into(),
            guard,
            time,
        })
    }

    fn rate(&self, node: Field) -> Read<(usize, Written<Expr>)> {
        let variables = &self.interface.variables;
        let names = variables.iter().map(|variable| variable.name.as_str());
        let index = Rule::TYPED.find("state variable", &key(node), names)?;
        if variables[index].role != Role::State || *variables[index].ty() != Type::Real {
            let why = "wrong type: only a real state variable has a rate; start it at 0.0, not 0";
            return Err(Rule::TYPED.error(&node.key_at(), why));
        }
        let rate = values::value(node, Some(&Type::Real), self.scope(Usage::Pure))?;
        Ok((index, rate))
    }

    fn external(&self, node: Field) -> Read<Transition> {
        let [on, common @ ..] = fields(node, ["on", "from", "guard", "do", "to", "description"])?;
        let port = self.input_named(node.require(on, "on")?)?;
        self.transition(node, Trigger::Input(port), common)
    }

    fn internal(&self, node: Field) -> Read<Transition> {
        let keys = ["when", "send", "from", "guard", "do", "to", "description"];
        let [when, send, common @ ..] = fields(node, keys)?;
        let trigger = match condition(when, self.scope(Usage::Pure))? {
            Some(when) => Trigger::When(self.locatable(when)?),
            None => Trigger::Timeout,
        };
        let mut transition = self.transition(node, trigger, common)?;
        if transition.to.is_none() {
            return Err(node.at().error("an internal transition needs `to`"));
        }
        for output in declarations(send)? {
            transition.sends.push(self.output(output)?);
        }
        Ok(transition)
    }

    /// Refuses `when = "level == 10"`: a flowing value passes 10 without ever being it.
    fn locatable(&self, when: Written<Expr>) -> Read<Written<Expr>> {
        let is_equality = |node: &Expr| matches!(&node.kind, Kind::Binary(Operator::Equal, both) if both[0].ty == Type::Real);
        if when.tree.any(&self.interface.variables, is_equality) {
            let why = "a state event cannot wait for two reals to be equal; use >= or <=";
            return Err(Rule::TYPED.error(&when.at, why));
        }
        Ok(when)
    }

    fn output(&self, node: Field) -> Read<Output> {
        let ports = &self.interface.outputs;
        let names = ports.iter().map(|port| port.name.as_str());
        let port = Rule::DECLARED.find("output port", &key(node), names)?;
        let message = match &ports[port].ty {
            Type::Event if node.value.get_ref().as_str().is_some_and(str::is_empty) => None,
            Type::Event => {
                let name = node.key();
                let why = format!("a port of type event carries nothing; write {name} = \"\"");
                return Err(Rule::DECLARED.error(&node.at(), why));
            }
            ty => Some(
                values::value(node, Some(ty), self.scope(Usage::Once)).map_err(|f| {
                    // Only a mismatch with the port concerns the value as a whole.
                    let is_whole = f.at.span() == node.at().span();
                    match is_whole && f.code == Some(Rule::TYPED.0) {
                        true => f.code(Rule::DECLARED.0),
                        false => f,
                    }
                })?,
            ),
        };
        Ok(Output { port, message })
    }

    fn transition(
        &self,
        node: Field,
        trigger: Trigger,
        [from, guard, action, to, description]: [Option<Field>; 5],
    ) -> Read<Transition> {
        let message = match trigger {
            Trigger::Input(port) => Some(&self.interface.inputs[port].ty),
            _ => None,
        };
        let scope = |usage| Scope {
            message,
            ..self.scope(usage)
        };
        prose(description)?;
        Ok(Transition {
            id: String::new(),
            at: node.at(),
            from: self.phase_named(node.require(from, "from")?)?,
            trigger,
            guard: condition(guard, scope(Usage::Pure))?,
            sends: Vec::new(),
            action: (action.map(|node| values::action(node, scope(Usage::Action)))).transpose()?,
            to: to.map(|node| self.phase_named(node)).transpose()?,
        })
    }
}

fn condition(node: Option<Field>, scope: Scope) -> Read<Option<Written<Expr>>> {
    (node.map(|node| values::value(node, Some(&Type::Bool), scope))).transpose()
}
