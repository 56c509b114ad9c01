//! An atomic model as a Rust module: its state, and the functions of the formalism.

use super::code::{Code, identifier, list};
use super::crossings::Crossings;
use super::expression::{Translator, pack, unpack};
use super::structure;
use crate::language::{Expr, Kind, Role, Type, Variable, Written};
use crate::model::{Atomic, Design, Phase, Transition, Trigger};

pub fn module(code: &mut Code, design: &Design, index: usize) {
    let model = &design.atomics[index];
    let rust = Translator::new(&design.library, &model.interface.variables);
    let writer = Writer {
        model,
        rust,
        crossings: Crossings::new(design, index, rust),
    };
    code.mark(&model.interface.id);
    code.block(
        format!("mod {}", structure::module_name(&model.interface)),
        |code| {
            code.line("use super::*;");
            code.line("");
            writer.structure(code);
            writer.state(code);
            code.block("impl rt::Atomic for State", |code| {
                writer.access(code);
                writer.snapshot(code);
                writer.phase_functions(code);
                writer.external(code);
                writer.internal(code);
                writer.continuous(code);
            });
        },
    );
}

struct Writer<'a> {
    model: &'a Atomic,
    rust: Translator<'a>,
    crossings: Crossings,
}

impl<'a> Writer<'a> {
    fn variables(&self) -> impl Iterator<Item = (usize, &'a Variable)> {
        self.model.interface.variables.iter().enumerate()
    }

    fn phase(&self, index: usize) -> String {
        format!("Phase::{}", identifier(&self.model.phases[index].name))
    }

    /// A function that is one `match` on the phase.
    fn by_phase(
        &self,
        code: &mut Code,
        signature: &str,
        last: &str,
        arm: impl Fn(&mut Code, usize, &Phase),
    ) {
        code.line("");
        code.block(signature, |code| {
            code.block("match self.phase", |code| {
                for (index, phase) in self.model.phases.iter().enumerate() {
                    code.block(format!("{} =>", self.phase(index)), |code| {
                        arm(code, index, phase)
                    });
                }
            });
            if !last.is_empty() {
                code.line(last);
            }
        });
    }

    fn structure(&self, code: &mut Code) {
        let states = self.model.continuous();
        let variables = self.rust.variables;
        let is_clock = |node: &Expr| matches!(node.kind, Kind::Now | Kind::Elapsed);
        let flows = !states.is_empty()
            || (0..self.model.phases.len()).any(|p| self.model.state_events(p).next().is_some())
            || variables
                .iter()
                .any(|v| v.value.tree.any(variables, is_clock));
        let Crossings { room, switches, .. } = self.crossings;
        structure::model(
            code,
            &self.model.interface,
            self.rust.library,
            self.model.phases.len() > 1,
            |code| {
                code.line(match flows {
                true => format!(
                    "flow: Some(rt::Flow {{ states: &{states:?}, crossings: {room}, switches: {switches} }}),"
                ),
                false => "flow: None,".into(),
            });
                for field in ["parts", "couplings", "select"] {
                    code.line(format!("{field}: &[],"));
                }
            },
        );
        code.line("");
    }

    fn state(&self, code: &mut Code) {
        let stored = || {
            self.variables()
                .map(|(_, v)| v)
                .filter(|v| v.role != Role::Formula)
        };
        code.line("#[derive(Clone, Copy)]");
        code.block("pub enum Phase", |code| {
            for phase in &self.model.phases {
                code.mark(&phase.id);
                code.line(format!("{},", identifier(&phase.name)));
            }
        });
        code.line("");
        code.block("pub struct State", |code| {
            code.line("pub phase: Phase,");
            for variable in stored() {
                code.line(format!(
                    "pub {}: {},",
                    identifier(&variable.name),
                    self.rust.ty(variable.ty())
                ));
            }
        });
        code.line("");
        code.block("impl Default for State", |code| {
            code.block("fn default() -> Self", |code| {
                code.block("Self", |code| {
                    code.line(format!("phase: {},", self.phase(self.model.initial)));
                    for variable in stored() {
                        let start = match variable.is_computed() {
                            true => &Expr::default_of(variable.ty(), self.rust.library),
                            false => &variable.value.tree,
                        };
                        code.line(format!(
                            "{}: {},",
                            identifier(&variable.name),
                            self.rust.expression(start)
                        ));
                    }
                });
            });
        });
        code.line("");
        for (_, formula) in self.variables().filter(|(_, v)| v.role == Role::Formula) {
            let (name, ty) = (&formula.name, self.rust.ty(formula.ty()));
            code.block("impl State", |code| {
                code.mark(&formula.id);
                code.block(
                    format!("fn formula_{name}(&self, cx: &Context) -> Result<{ty}>"),
                    |code| {
                        code.line(format!("Ok({})", self.rust.expression(&formula.value.tree)));
                    },
                );
            });
            code.line("");
        }
    }

    fn access(&self, code: &mut Code) {
        let scalars = || self.variables().filter(|(_, v)| v.ty().is_scalar());
        code.block("fn start(&mut self, cx: &Context) -> Result<()>", |code| {
            for (index, variable) in self
                .variables()
                .filter(|(_, v)| v.role == Role::State && v.is_computed())
            {
                code.line(format!("cx.at({:?});", variable.id));
                code.line(format!(
                    "{} = {};",
                    self.rust.variable(index),
                    self.rust.expression(&variable.value.tree)
                ));
            }
            code.line("Ok(())");
        });
        code.line("");
        code.block(
            "fn get(&self, cx: &Context, variable: usize) -> Result<Value>",
            |code| {
                code.block("match variable", |code| {
                    for (index, variable) in scalars() {
                        let value = self
                            .rust
                            .expression(&Expr::new(Kind::Variable(index), variable.ty().clone()));
                        code.line(format!(
                            "{index} => {{ cx.at({:?}); Ok({}) }}",
                            variable.id,
                            pack(variable.ty(), &value)
                        ));
                    }
                    for (index, _) in self.variables().filter(|(_, v)| v.is_changing_queue()) {
                        let queue = self.rust.variable(index);
                        code.line(format!("{index} => Ok(Value::Int({queue}.length())),"));
                    }
                    code.line("_ => Ok(Value::Int(self.phase as i64 + 1)),");
                });
            },
        );
        code.line("");
        code.block("fn set(&mut self, variable: usize, value: Value)", |code| {
            code.block("match variable", |code| {
                for (index, variable) in scalars().filter(|(_, v)| v.role != Role::Formula) {
                    code.line(format!(
                        "{index} => {} = {},",
                        self.rust.variable(index),
                        unpack(variable.ty(), "value")
                    ));
                }
                code.line("_ => unreachable!(),");
            });
        });
    }

    fn snapshot(&self, code: &mut Code) {
        code.line("");
        code.block(
            "fn visit_state(&mut self, snapshot: &mut Snapshot)",
            |code| {
                let phases = (0..self.model.phases.len()).map(|index| self.phase(index));
                code.line(format!("let phases = [{}];", list(phases)));
                code.line(
                    "self.phase = phases[snapshot.choice(self.phase as usize, phases.len())];",
                );
                for (index, _) in self.variables().filter(|(_, v)| v.role != Role::Formula) {
                    code.line(format!(
                        "snapshot.visit(&mut {});",
                        self.rust.variable(index)
                    ));
                }
            },
        );
    }

    /// Runs the body of the one alternative whose guard holds, if any does.
    fn alternatives(
        &self,
        code: &mut Code,
        rule: &str,
        guards: &[(&str, &Option<Written<Expr>>)],
        body: impl Fn(&mut Code, usize),
    ) {
        match guards {
            [] => {}
            [(_, None)] => body(code, 0),
            _ => {
                code.line("let guards = [");
                for (id, guard) in guards {
                    code.line(format!(
                        "({id:?}, {{ cx.at({id:?}); {} }}),",
                        self.guard(guard)
                    ));
                }
                code.line("];");
                code.block(format!("match cx.only({rule:?}, &guards)?"), |code| {
                    for at in 0..guards.len() {
                        code.block(format!("Some({at}) =>"), |code| body(code, at));
                    }
                    code.line("_ => {}");
                });
            }
        }
    }

    fn guard(&self, guard: &Option<Written<Expr>>) -> String {
        guard
            .as_ref()
            .map_or("true".into(), |guard| self.rust.operand(&guard.tree))
    }

    fn phase_functions(&self, code: &mut Code) {
        self.by_phase(
            code,
            "fn invariant(&self, cx: &Context) -> Result<()>",
            "Ok(())",
            |code, _, phase| {
                if let Some(invariant) = &phase.invariant {
                    code.line(format!("cx.at({:?});", phase.id));
                    code.block(
                        format!("if !{}", self.rust.lenient(&invariant.tree)),
                        |code| {
                            code.line(format!("return Err(cx.broken({:?}));", invariant.text));
                        },
                    );
                }
            },
        );
        self.by_phase(
            code,
            "fn advance(&self, cx: &Context) -> Result<f64>",
            "Ok(f64::INFINITY)",
            |code, _, phase| {
                let guards: Vec<_> = phase
                    .advances
                    .iter()
                    .map(|a| (a.id.as_str(), &a.guard))
                    .collect();
                self.alternatives(code, "CIR2", &guards, |code, at| {
                    let advance = &phase.advances[at];
                    code.mark(&advance.id);
                    code.line(format!("cx.at({:?});", advance.id));
                    code.line(format!(
                        "return Ok({});",
                        self.rust.expression(&advance.time.tree)
                    ));
                });
            },
        );
    }

    /// The transitions of a phase on one event.
    fn event(&self, code: &mut Code, phase: usize, event: &Trigger) {
        let taking: Vec<_> = self
            .model
            .leaving(phase)
            .filter(|t| t.trigger.is_same_event(event))
            .collect();
        let guards: Vec<_> = taking.iter().map(|t| (t.id.as_str(), &t.guard)).collect();
        self.alternatives(code, "CIR1", &guards, |code, at| {
            self.transition(code, taking[at])
        });
    }

    fn transition(&self, code: &mut Code, transition: &Transition) {
        code.mark(&transition.id);
        code.line(format!("cx.fire({:?});", transition.id));
        for output in &transition.sends {
            let message = match &output.message {
                None => "[]".into(),
                Some(Written { tree, .. }) if tree.ty.is_scalar() => {
                    format!("[{}]", pack(&tree.ty, &self.rust.expression(tree)))
                }
                Some(Written { tree, .. }) => format!("{}.pack()", self.rust.operand(tree)),
            };
            code.line(format!("outbox.send({}, &{message});", output.port));
        }
        if let Some(action) = &transition.action {
            self.rust.statements(code, &action.tree);
        }
        if let Some(phase) = transition.to {
            code.line(format!("self.phase = {};", self.phase(phase)));
        }
        code.line(match (transition.is_external(), transition.to) {
            (true, Some(_)) => "return Ok(Reaction::Entered);",
            (true, None) => "return Ok(Reaction::Stayed);",
            (false, _) => "return Ok(());",
        });
    }

    /// The first of a phase's transitions on each distinct event.
    fn events(&self, phase: usize) -> Vec<&'a Transition> {
        let mut firsts: Vec<&Transition> = Vec::new();
        for transition in self.model.leaving(phase) {
            if !firsts
                .iter()
                .any(|first| first.trigger.is_same_event(&transition.trigger))
            {
                firsts.push(transition);
            }
        }
        firsts
    }

    fn external(&self, code: &mut Code) {
        let signature = "#[inline(always)] fn external(&mut self, cx: &Context, port: usize, message: &[Value]) -> Result<Reaction>";
        self.by_phase(
            code,
            signature,
            "Ok(Reaction::Ignored)",
            |code, phase, Phase { id, .. }| {
                for first in self.events(phase) {
                    let Trigger::Input(port) = first.trigger else {
                        continue;
                    };
                    code.block(format!("if port == {port}"), |code| {
                        match &self.model.interface.inputs[port].ty {
                            Type::Event => {}
                            ty if ty.is_scalar() => {
                                code.line(format!("let msg = {};", unpack(ty, "message[0]")))
                            }
                            ty => code
                                .line(format!("let msg = {}::unpack(message);", self.rust.ty(ty))),
                        }
                        self.event(code, phase, &first.trigger);
                    });
                }
                code.line(format!("cx.at({id:?});"));
            },
        );
    }

    fn internal(&self, code: &mut Code) {
        let signature = "#[inline(always)] fn internal(&mut self, cx: &Context, timed_out: bool, outbox: &mut Outbox) -> Result<()>";
        let stuck =
            "Err(\"the phase timed out with no internal transition enabled (CK1.3)\".into())";
        self.by_phase(code, signature, stuck, |code, index, phase| {
            code.block("if timed_out", |code| {
                self.event(code, index, &Trigger::Timeout)
            });
            for first in self.events(index) {
                if let Trigger::When(when) = &first.trigger {
                    code.line(format!("cx.at({:?});", first.id));
                    code.block(format!("if {}", self.rust.expression(&when.tree)), |code| {
                        self.event(code, index, &first.trigger);
                    });
                }
            }
            code.line(format!("cx.at({:?});", phase.id));
        });
    }

    fn continuous(&self, code: &mut Code) {
        let signature = "fn has_state_event(&self, cx: &Context) -> Result<bool>";
        self.by_phase(code, signature, "Ok(false)", |code, phase, _| {
            for (transition, when) in self.model.state_events(phase) {
                code.line(format!("cx.at({:?});", transition.id));
                let (when, guard) = (self.rust.operand(when), self.guard(&transition.guard));
                code.line(format!("if {when} && {guard} {{ return Ok(true); }}"));
            }
        });
        let states = self.model.continuous();
        let signature = "fn rates(&self, cx: &Context, rates: &mut [f64]) -> Result<()>";
        self.by_phase(code, signature, "Ok(())", |code, _, phase| {
            for (variable, rate) in &phase.rates {
                code.mark_as(
                    &phase.id,
                    format!("{}' = {}", self.rust.variables[*variable].name, rate.text),
                );
                code.line(format!("cx.at({:?});", phase.id));
                let at = states.partition_point(|state| state < variable);
                code.line(format!(
                    "rates[{at}] = {};",
                    self.rust.expression(&rate.tree)
                ));
            }
        });
        self.by_phase(
            code,
            "fn crossings(&self, cx: &Context, crossings: &mut [f64])",
            "",
            |code, phase, _| {
                for (at, function) in &self.crossings.of_phase[phase] {
                    code.line(format!(
                        "crossings[{at}] = rt::crossing(|| Ok({function}));"
                    ));
                }
            },
        );
    }
}
