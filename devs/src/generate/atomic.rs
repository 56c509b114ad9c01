//! An atomic model as a Rust module: its state, and the functions of the formalism.

use super::code::{Code, identifier, list};
use super::crossings::Crossings;
use super::expression::{Translator, pack, unpack};
use super::structure;
use crate::language::{Expr, Kind, Role, Type, Variable, Written};
use crate::model::{Advance, Atomic, Design, Phase, Transition, Trigger};

pub fn module(code: &mut Code, design: &Design, index: usize) {
    let model = &design.atomics[index];
    let rust = Translator::new(&design.library, &model.interface.variables);
    let writer = Writer {
        model,
        rust,
        crossings: Crossings::new(design, index, rust),
    };
    structure::module(code, &model.interface, |code| {
        writer.structure(code);
        writer.state(code);
        code.item("impl rt::Atomic for State", |code| {
            writer.access(code);
            writer.snapshot(code);
            writer.phase_functions(code);
            writer.external(code);
            writer.internal(code);
            writer.continuous(code);
        });
    });
}

fn is_stored(variable: &Variable) -> bool {
    variable.role != Role::Formula
}

struct Writer<'a> {
    model: &'a Atomic,
    rust: Translator<'a>,
    crossings: Crossings,
}

impl<'a> Writer<'a> {
    /// The variables that pass a test, with their positions.
    fn variables(&self, test: fn(&Variable) -> bool) -> Vec<(usize, &'a Variable)> {
        let all = self.model.interface.variables.iter().enumerate();
        all.filter(|(_, variable)| test(variable)).collect()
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
        code.item(signature, |code| {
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
        let reads_clock = |variable: &Variable| variable.value.tree.any(variables, is_clock);
        let flows = !states.is_empty()
            || (0..self.model.phases.len()).any(|p| self.model.state_events(p).next().is_some())
            || variables.iter().any(reads_clock);
        let Crossings { room, switches, .. } = self.crossings;
        let has_phases = self.model.phases.len() > 1;
        structure::begin_model(code, &self.model.interface, self.rust.library, has_phases);
        code.line(match flows {
            true => format!(
                "flow: Some(rt::Flow {{ states: &{states:?}, crossings: {room}, switches: {switches} }}),"
            ),
            false => "flow: None,".into(),
        });
        for field in ["parts", "couplings", "select"] {
            code.line(format!("{field}: &[],"));
        }
        code.line("};");
    }

    fn state(&self, code: &mut Code) {
        let (rust, stored) = (self.rust, self.variables(is_stored));
        code.line("");
        code.line("#[derive(Clone, Copy)]");
        code.block("pub enum Phase", |code| {
            for phase in &self.model.phases {
                code.mark(&phase.id);
                code.line(format!("{},", identifier(&phase.name)));
            }
        });
        code.item("pub struct State", |code| {
            code.line("pub phase: Phase,");
            for (_, variable) in &stored {
                let (name, ty) = (identifier(&variable.name), rust.ty(variable.ty()));
                code.line(format!("pub {name}: {ty},"));
            }
        });
        code.item("impl Default for State", |code| {
            code.block("fn default() -> Self", |code| {
                code.block("Self", |code| {
                    code.line(format!("phase: {},", self.phase(self.model.initial)));
                    for (_, variable) in &stored {
                        let start = match variable.is_computed() {
                            true => rust.expression(&Expr::default_of(variable.ty(), rust.library)),
                            false => rust.expression(&variable.value.tree),
                        };
                        code.line(format!("{}: {start},", identifier(&variable.name)));
                    }
                });
            });
        });
        for (_, formula) in self.variables(|v| v.role == Role::Formula) {
            let (name, ty) = (&formula.name, rust.ty(formula.ty()));
            let signature = format!("fn formula_{name}(&self, cx: &Context) -> Result<{ty}>");
            code.item("impl State", |code| {
                code.mark(&formula.id);
                code.block(signature, |code| {
                    code.line(format!("Ok({})", rust.expression(&formula.value.tree)));
                });
            });
        }
    }

    fn access(&self, code: &mut Code) {
        let rust = self.rust;
        code.block("fn start(&mut self, cx: &Context) -> Result<()>", |code| {
            for (index, variable) in self.variables(|v| v.role == Role::State && v.is_computed()) {
                let value = rust.expression(&variable.value.tree);
                code.at(&variable.id);
                code.line(format!("{} = {value};", rust.variable(index)));
            }
            code.line("Ok(())");
        });
        let signature = "fn get(&self, cx: &Context, variable: usize) -> Result<Value>";
        code.item(signature, |code| {
            code.block("match variable", |code| {
                for (index, variable) in self.variables(|v| v.ty().is_scalar()) {
                    let read = Expr::new(Kind::Variable(index), variable.ty().clone());
                    let (id, value) = (&variable.id, pack(&read.ty, &rust.expression(&read)));
                    code.line(format!("{index} => {{ cx.at({id:?}); Ok({value}) }}"));
                }
                for (index, _) in self.variables(Variable::is_changing_queue) {
                    let queue = rust.variable(index);
                    code.line(format!("{index} => Ok(Value::Int({queue}.length())),"));
                }
                code.line("_ => Ok(Value::Int(self.phase as i64 + 1)),");
            });
        });
        code.item("fn set(&mut self, variable: usize, value: Value)", |code| {
            code.block("match variable", |code| {
                for (index, variable) in self.variables(|v| is_stored(v) && v.ty().is_scalar()) {
                    let value = unpack(variable.ty(), "value");
                    code.line(format!("{index} => {} = {value},", rust.variable(index)));
                }
                code.line("_ => unreachable!(),");
            });
        });
    }

    fn snapshot(&self, code: &mut Code) {
        let signature = "fn visit_state(&mut self, snapshot: &mut Snapshot)";
        code.item(signature, |code| {
            let phases = (0..self.model.phases.len()).map(|index| self.phase(index));
            code.line(format!("let phases = [{}];", list(phases)));
            code.line("self.phase = phases[snapshot.choice(self.phase as usize, phases.len())];");
            for (index, _) in self.variables(is_stored) {
                let variable = self.rust.variable(index);
                code.line(format!("snapshot.visit(&mut {variable});"));
            }
        });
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
                    let guard = self.guard(guard);
                    code.line(format!("({id:?}, {{ cx.at({id:?}); {guard} }}),"));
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
        let signature = "fn invariant(&self, cx: &Context) -> Result<()>";
        self.by_phase(code, signature, "Ok(())", |code, _, phase| {
            if let Some(Written { tree, text, .. }) = &phase.invariant {
                code.at(&phase.id);
                code.block(format!("if !{}", self.rust.lenient(tree)), |code| {
                    code.line(format!("return Err(cx.broken({text:?}));"));
                });
            }
        });
        let signature = "fn advance(&self, cx: &Context) -> Result<f64>";
        self.by_phase(code, signature, "Ok(f64::INFINITY)", |code, _, phase| {
            let guards = Vec::from_iter(phase.advances.iter().map(|a| (a.id.as_str(), &a.guard)));
            self.alternatives(code, "CIR2", &guards, |code, at| {
                let Advance { id, time, .. } = &phase.advances[at];
                code.mark(id);
                code.at(id);
                code.line(format!("return Ok({});", self.rust.expression(&time.tree)));
            });
        });
    }

    /// The transitions of a phase on one event.
    fn event(&self, code: &mut Code, phase: usize, event: &Trigger) {
        let taking = self.model.taking(phase, event);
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
            if firsts.iter().all(|t| t.trigger != transition.trigger) {
                firsts.push(transition);
            }
        }
        firsts
    }

    fn external(&self, code: &mut Code) {
        let signature = "#[inline(always)] fn external(&mut self, cx: &Context, port: usize, message: &[Value]) -> Result<Reaction>";
        let ignored = "Ok(Reaction::Ignored)";
        self.by_phase(code, signature, ignored, |code, index, phase| {
            for first in self.events(index) {
                let Trigger::Input(port) = first.trigger else {
                    continue;
                };
                code.block(format!("if port == {port}"), |code| {
                    match &self.model.interface.inputs[port].ty {
                        Type::Event => {}
                        ty @ Type::Message(_) => {
                            code.line(format!("let msg = {}::unpack(message);", self.rust.ty(ty)))
                        }
                        ty => code.line(format!("let msg = {};", unpack(ty, "message[0]"))),
                    }
                    self.event(code, index, &first.trigger);
                });
            }
            code.at(&phase.id);
        });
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
                    code.at(&first.id);
                    code.block(format!("if {}", self.rust.expression(&when.tree)), |code| {
                        self.event(code, index, &first.trigger);
                    });
                }
            }
            code.at(&phase.id);
        });
    }

    fn continuous(&self, code: &mut Code) {
        let signature = "fn has_state_event(&self, cx: &Context) -> Result<bool>";
        self.by_phase(code, signature, "Ok(false)", |code, phase, _| {
            for (transition, when) in self.model.state_events(phase) {
                code.at(&transition.id);
                let (when, guard) = (self.rust.operand(when), self.guard(&transition.guard));
                code.line(format!("if {when} && {guard} {{ return Ok(true); }}"));
            }
        });
        let states = self.model.continuous();
        let signature = "fn rates(&self, cx: &Context, rates: &mut [f64]) -> Result<()>";
        self.by_phase(code, signature, "Ok(())", |code, _, phase| {
            for (variable, rate) in &phase.rates {
                let name = &self.rust.variables[*variable].name;
                code.mark_as(&phase.id, format!("{name}' = {}", rate.text));
                code.at(&phase.id);
                let at = states.partition_point(|state| state < variable);
                let rate = self.rust.expression(&rate.tree);
                code.line(format!("rates[{at}] = {rate};"));
            }
        });
        let signature = "fn crossings(&self, cx: &Context, crossings: &mut [f64])";
        self.by_phase(code, signature, "", |code, phase, _| {
            for (at, function) in &self.crossings.of_phase[phase] {
                code.line(format!(
                    "crossings[{at}] = rt::crossing(|| Ok({function}));"
                ));
            }
        });
    }
}
