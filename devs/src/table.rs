//! The tabular DEVS model, in Markdown: one row for each element, under its trace ID.

use crate::language::{Library, Role, Type, Variable};
use crate::model::{Atomic, Coupled, Design, Interface, Part, text_of};
use crate::notation;

pub fn markdown(design: &Design) -> String {
    let mut page = Page {
        library: &design.library,
        text: String::new(),
    };
    page.text = format!("# {}\n", prose(&design.interface(design.top).name));
    for model in &design.coupleds {
        page.coupled(model, design);
    }
    for model in &design.atomics {
        page.atomic(model);
    }
    page.shared();
    page.text
}

/// The trace IDs that head the rows of a page.
pub fn ids(markdown: &str) -> impl Iterator<Item = &str> {
    let first_cells = markdown
        .lines()
        .filter_map(|line| line.strip_prefix("| ")?.split(' ').next());
    first_cells.filter(|cell| cell.ends_with(|c: char| c.is_ascii_digit()))
}

/// Names and expressions, which never hold a backtick.
fn code(text: impl AsRef<str>) -> String {
    match text.as_ref() {
        "" => String::new(),
        text => format!("`{}`", text.replace('|', "\\|")),
    }
}

/// Free text, which must not turn into markup.
fn prose(text: &str) -> String {
    let escape = |c: char| {
        "\\`*_[]<>|&~!$#"
            .contains(c)
            .then_some('\\')
            .into_iter()
            .chain([c])
    };
    text.chars().flat_map(escape).collect()
}

struct Page<'a> {
    library: &'a Library,
    text: String,
}

impl Page<'_> {
    fn section<const N: usize>(
        &mut self,
        title: &str,
        head: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        let rows: String = rows
            .into_iter()
            .map(|row| format!("| {} |\n", row.join(" | ")))
            .collect();
        if !rows.is_empty() {
            self.text += &format!(
                "\n{title}\n\n| {} |\n{}|\n{rows}",
                head.join(" | "),
                "|---".repeat(N)
            );
        }
    }

    fn interface(&mut self, model: &Interface, kind: &str) {
        let library = self.library;
        let title = [
            model.id.clone(),
            code(&model.name),
            kind.into(),
            prose(&model.description),
        ];
        self.section(
            &format!("## {}", prose(&model.name)),
            ["ID", "Model", "Type", "Responsibility"],
            [title],
        );
        let variable = |v: &Variable| {
            let kind = match v.role {
                Role::Parameter => "parameter",
                Role::State => "state",
                Role::Signal | Role::Formula => "continuous",
            };
            [
                v.id.clone(),
                code(notation::variable(v, library)),
                kind.into(),
                prose(&v.description),
            ]
        };
        let head = ["ID", "Name:Type", "Kind", "Description"];
        for (title, ports, role) in [
            ("### Input ports", &model.inputs, Role::Signal),
            ("### Output ports", &model.outputs, Role::Formula),
        ] {
            let ports = ports.iter().map(|port| {
                [
                    port.id.clone(),
                    code(notation::typed(&port.name, &port.ty, library)),
                    "events".into(),
                    String::new(),
                ]
            });
            self.section(
                title,
                head,
                ports.chain(
                    model
                        .variables
                        .iter()
                        .filter(|v| v.role == role)
                        .map(variable),
                ),
            );
        }
        let stored = model
            .variables
            .iter()
            .filter(|v| matches!(v.role, Role::Parameter | Role::State));
        let (queues, others): (Vec<_>, Vec<_>) =
            stored.partition(|v| matches!(v.ty(), Type::Queue(_)));
        self.section(
            "### System variables",
            head,
            others.into_iter().map(variable),
        );
        self.section(
            "### Collaborating objects",
            head,
            queues.into_iter().map(variable),
        );
    }

    fn atomic(&mut self, model: &Atomic) {
        self.interface(&model.interface, "Atomic");
        let name = |phase: usize| code(&model.phases[phase].name);
        let phases = model.phases.iter().enumerate().map(|(index, phase)| {
            [
                phase.id.clone(),
                name(index)
                    + if index == model.initial {
                        " (initial)"
                    } else {
                        ""
                    },
                code(text_of(&phase.invariant)),
                code(notation::rates(model, phase).join("; ")),
                prose(&phase.description),
            ]
        });
        self.section(
            "### Phases",
            ["ID", "Name", "Invariant", "Rates", "Description"],
            phases,
        );
        for (title, is_external) in [
            ("### External transitions", true),
            ("### Internal transitions", false),
        ] {
            let rows = model
                .transitions
                .iter()
                .filter(|t| t.is_external() == is_external)
                .map(|t| {
                    let event = code(notation::event(model, t));
                    [
                        t.id.clone(),
                        name(t.from),
                        if event.is_empty() {
                            "timeout".into()
                        } else {
                            event
                        },
                        code(text_of(&t.guard)),
                        t.to.map_or("stays".into(), name),
                        code(text_of(&t.action)),
                        prose(&t.description),
                    ]
                });
            self.section(
                title,
                [
                    "ID",
                    "From",
                    "Event",
                    "Guard",
                    "To",
                    "Actions",
                    "Description",
                ],
                rows,
            );
        }
        let outputs = (model.transitions.iter().filter(|t| !t.sends.is_empty())).map(|t| {
            [
                t.id.clone(),
                name(t.from),
                code(text_of(&t.guard)),
                code(notation::outputs(model, t)),
            ]
        });
        self.section(
            "### Output function",
            ["ID", "Phase", "Guard", "Output event"],
            outputs,
        );
        let advances = model.phases.iter().flat_map(|phase| {
            let advances = phase.advances.iter();
            advances.map(|a| {
                [
                    a.id.clone(),
                    code(&phase.name),
                    code(text_of(&a.guard)),
                    code(&a.time.text),
                ]
            })
        });
        self.section(
            "### Time advance",
            ["ID", "Phase", "Guard", "Time"],
            advances,
        );
    }

    fn coupled(&mut self, model: &Coupled, design: &Design) {
        self.interface(&model.interface, "Coupled");
        let parts = model.parts.iter().map(|part| {
            [
                part.id.clone(),
                code(notation::part(design, part)),
                code(settings(design, part)),
            ]
        });
        self.section("### Models", ["ID", "Name:Model", "Values"], parts);
        let couplings = model.couplings.iter().map(|coupling| {
            let kind = match (coupling.from.part, coupling.to.part) {
                (None, _) => "EIC",
                (_, None) => "EOC",
                _ => "IC",
            };
            [
                coupling.id.clone(),
                code(&coupling.from.text),
                code(&coupling.to.text),
                kind.into(),
            ]
        });
        self.section("### Couplings", ["ID", "From", "To", "Kind"], couplings);
        let select = [model.select_id.clone(), code(notation::select(model))];
        self.section("### Select", ["ID", "Priority list"], [select]);
    }

    fn shared(&mut self) {
        let library = self.library;
        let tables = library.tables.iter().map(|table| {
            let axes = [&table.x, &table.y].into_iter().filter_map(|axis| {
                Some(format!(
                    "{} points from {} to {}",
                    axis.len(),
                    axis.first()?,
                    axis.last()?
                ))
            });
            [
                table.id.clone(),
                code(&table.name),
                Vec::from_iter(axes).join(", by "),
            ]
        });
        self.section("## Look-up tables", ["ID", "Name", "Axes"], tables);
        let messages = library.messages.iter().map(|message| {
            let fields = message
                .fields
                .iter()
                .map(|f| notation::typed(&f.name, &f.start.ty, library));
            [code(&message.name), code(Vec::from_iter(fields).join(", "))]
        });
        let enums = library
            .enums
            .iter()
            .map(|e| [code(&e.name), code(e.variants.join(" | "))]);
        self.section("## Types", ["Name", "Contents"], messages.chain(enums));
    }
}

fn settings(design: &Design, part: &Part) -> String {
    let variables = &design.interface(part.model).variables;
    let instances = part.settings.iter().map(|values| {
        let values = values
            .iter()
            .map(|(index, value)| format!("{} = {}", variables[*index].name, value.text));
        Vec::from_iter(values).join(", ")
    });
    Vec::from_iter(instances).join("; ")
}
