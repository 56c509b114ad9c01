//! The tabular DEVS model: one row for each element, under its trace ID.

use itertools::Itertools;
use serde::Serialize;

use crate::language::{Library, MessageField};
use crate::sketch::{Atomic, Body, Coupled, Element, Member, Model, Sketch, typed};

#[derive(Serialize)]
pub struct Section {
    title: &'static str,
    head: Vec<&'static str>,
    rows: Vec<Vec<Cell>>,
}

/// A name or an expression, and the words that follow it.
#[derive(Serialize)]
struct Cell {
    code: String,
    prose: String,
}

fn cell(code: &str, prose: &str) -> Cell {
    Cell {
        code: code.into(),
        prose: prose.into(),
    }
}

fn code(text: &str) -> Cell {
    cell(text, "")
}

fn prose(text: &str) -> Cell {
    cell("", text)
}

fn code_or(text: &str, otherwise: &str) -> Cell {
    cell(text, if text.is_empty() { otherwise } else { "" })
}

fn id(element: &Element) -> Cell {
    prose(&element.id)
}

fn section<const N: usize>(
    title: &'static str,
    head: [&'static str; N],
    rows: impl IntoIterator<Item = [Cell; N]>,
) -> Section {
    Section {
        title,
        head: head.into(),
        rows: rows.into_iter().map(Vec::from).collect(),
    }
}

/// A model's sections, the empty ones too.
pub fn sections(model: &Model) -> Vec<Section> {
    let members = |title, members: Vec<&Member>| {
        let rows = members.into_iter().map(|Member { element, kind, .. }| {
            let about = prose(&element.description);
            [
                id(element),
                code(&element.notation),
                prose(kind.into()),
                about,
            ]
        });
        section(title, ["ID", "Name:Type", "Kind", "Description"], rows)
    };
    let is_queue = |variable: &&Member| variable.ty.starts_with("queue<");
    let (queues, others) = model.variables.iter().partition(is_queue);
    let mut sections = vec![
        members("Input ports", model.inputs.iter().collect()),
        members("Output ports", model.outputs.iter().collect()),
        members("System variables", others),
        members("Collaborating objects", queues),
    ];
    match &model.body {
        Body::Atomic(body) => sections.extend(atomic(body)),
        Body::Coupled(body) => sections.extend(coupled(body)),
    }
    sections
}

fn atomic(model: &Atomic) -> [Section; 5] {
    let phases = model.phases.iter().map(|phase| {
        let name = &phase.element.name;
        let is_initial = *name == model.initial;
        [
            id(&phase.element),
            cell(name, if is_initial { " (initial)" } else { "" }),
            code(&phase.invariant),
            code(&phase.rates.join("; ")),
            code(&phase.ignored.join(", ")),
            prose(&phase.element.description),
        ]
    });
    let transitions = |title, external: bool| {
        let chosen = model.transitions.iter().filter(|t| t.external == external);
        let rows = chosen.map(|t| {
            [
                id(&t.element),
                code(&t.from),
                code_or(&t.event, "timeout"),
                code(&t.guard),
                code_or(&t.to, "stays"),
                code(&t.action),
                prose(&t.element.description),
            ]
        });
        #[rustfmt::skip]
        let head = ["ID", "From", "Event", "Guard", "To", "Actions", "Description"];
        section(title, head, rows)
    };
    let sending = model.transitions.iter().filter(|t| !t.outputs.is_empty());
    let outputs = sending.map(|t| {
        let (phase, guard) = (code(&t.from), code(&t.guard));
        [id(&t.element), phase, guard, code(&t.outputs)]
    });
    let advances = model.phases.iter().flat_map(|phase| {
        phase.advances.iter().map(|a| {
            let name = code(&phase.element.name);
            [id(&a.element), name, code(&a.guard), code(&a.time)]
        })
    });
    let phase_head = ["ID", "Name", "Invariant", "Rates", "Ignores", "Description"];
    let output_head = ["ID", "Phase", "Guard", "Output event"];
    [
        section("Phases", phase_head, phases),
        transitions("External transitions", true),
        transitions("Internal transitions", false),
        section("Output function", output_head, outputs),
        section("Time advance", ["ID", "Phase", "Guard", "Time"], advances),
    ]
}

fn coupled(model: &Coupled) -> [Section; 3] {
    let parts = model.parts.iter().map(|part| {
        let name = code(&part.element.notation);
        [id(&part.element), name, code(&part.settings)]
    });
    let couplings = model.couplings.iter().map(|coupling| {
        let kind = match (&coupling.from.part, &coupling.to.part) {
            (None, _) => "EIC",
            (_, None) => "EOC",
            _ => "IC",
        };
        let (from, to) = (code(&coupling.from.text), code(&coupling.to.text));
        [id(&coupling.element), from, to, prose(kind)]
    });
    let select = [id(&model.select), code(&model.select.notation)];
    [
        section("Models", ["ID", "Name:Model", "Values"], parts),
        section("Couplings", ["ID", "From", "To", "Kind"], couplings),
        section("Select", ["ID", "Priority list"], [select]),
    ]
}

/// What the models of a file share.
fn shared(library: &Library) -> [Section; 2] {
    let tables = library.tables.iter().map(|table| {
        let mut axes = [&table.x, &table.y].into_iter().filter_map(|axis| {
            let (count, first, last) = (axis.len(), axis.first()?, axis.last()?);
            Some(format!("{count} points from {first} to {last}"))
        });
        [
            prose(&table.id),
            code(&table.name),
            prose(&axes.join(", by ")),
        ]
    });
    let messages = library.messages.iter().map(|message| {
        let field = |it: &MessageField| typed(&it.name, &library.type_name(&it.start.ty));
        let fields = message.fields.iter().map(field).join(", ");
        [code(&message.name), code(&fields)]
    });
    let enums = (library.enums.iter()).map(|it| [code(&it.name), code(&it.variants.join(" | "))]);
    [
        section("Look-up tables", ["ID", "Name", "Axes"], tables),
        section("Types", ["Name", "Contents"], messages.chain(enums)),
    ]
}

/// The table of a file whose names and expressions have been parsed, and so hold no backtick.
pub fn markdown(sketch: &Sketch) -> String {
    let mut page = format!("# {}\n", escaped(&sketch.models[sketch.top].element.name));
    for model @ Model { element, body, .. } in &sketch.models {
        let kind = match body {
            Body::Atomic(_) => "Atomic",
            Body::Coupled(_) => "Coupled",
        };
        let about = prose(&element.description);
        let title = [id(element), code(&element.name), prose(kind), about];
        let title = section("", ["ID", "Model", "Type", "Responsibility"], [title]);
        page += &title.markdown(&format!("## {}", escaped(&element.name)));
        page.extend(sections(model).iter().map(|it| it.markdown("### ")));
    }
    page.extend(shared(&sketch.library).map(|it| it.markdown("## ")));
    page
}

/// The trace IDs that head the rows of a page.
pub fn ids(markdown: &str) -> impl Iterator<Item = &str> {
    let first_cells = markdown
        .lines()
        .filter_map(|line| line.strip_prefix("| ")?.split(' ').next());
    first_cells.filter(|cell| cell.ends_with(|c: char| c.is_ascii_digit()))
}

/// Free text, which must not turn into markup.
fn escaped(text: &str) -> String {
    let backslash = |c: char| "\\`*_[]<>|&~!$#".contains(c).then_some('\\');
    let escape = |c: char| backslash(c).into_iter().chain([c]);
    text.chars().flat_map(escape).collect()
}

impl Section {
    fn markdown(&self, heading: &str) -> String {
        if self.rows.is_empty() {
            return String::new();
        }
        let cell = |Cell { code, prose }: &Cell| match code.as_str() {
            "" => escaped(prose),
            code => format!("`{}`{}", code.replace('|', "\\|"), escaped(prose)),
        };
        let row = |row: &Vec<Cell>| row.iter().map(cell).join(" | ");
        let rows = String::from_iter(self.rows.iter().map(|it| format!("| {} |\n", row(it))));
        let (head, rule) = (self.head.join(" | "), "|---".repeat(self.head.len()));
        format!("\n{heading}{}\n\n| {head} |\n{rule}|\n{rows}", self.title)
    }
}
