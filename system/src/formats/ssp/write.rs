//! Writes a system as an SSP archive, in the plainest terms, so that most tools read it.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Cursor};
use std::path::Path;

use fmi_sys::{BaseType, Causality, Value, Version};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, Event};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::experiment::InterfaceType;
use crate::port::Port;
use crate::system::{Connection, Model, System};

/// A block in a diagram: its left, top, right and bottom, with y running down.
pub type Outline = [f64; 4];

/// SSP has no step size, and these annotations are the ones that most tools read for it.
const LIBCOSIM: &str = "com.opensimulationplatform";

struct Tag {
    name: String,
    attributes: Vec<(String, String)>,
    children: Vec<Tag>,
}

fn tag(name: impl Into<String>) -> Tag {
    Tag {
        name: name.into(),
        attributes: Vec::new(),
        children: Vec::new(),
    }
}

impl Tag {
    fn with(self, name: &str, value: impl ToString) -> Tag {
        self.with_any(name, Some(value))
    }

    fn with_any(mut self, name: &str, value: Option<impl ToString>) -> Tag {
        self.attributes
            .extend(value.map(|it| (name.to_owned(), it.to_string())));
        self
    }

    fn holding(mut self, children: impl IntoIterator<Item = Tag>) -> Tag {
        self.children.extend(children);
        self
    }

    /// The schema allows no empty list.
    fn unless_empty(self) -> Option<Tag> {
        (!self.children.is_empty()).then_some(self)
    }

    fn write(&self, to: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let attributes = self.attributes.iter().map(|(name, it)| (&**name, &**it));
        let element = to.create_element(&self.name).with_attributes(attributes);
        let children = |to: &mut _| self.children.iter().try_for_each(|it| it.write(to));
        match self.children.is_empty() {
            true => element.write_empty().map(drop),
            false => element.write_inner_content(children).map(drop),
        }
    }
}

/// The archive, with each FMU once. Units are folded into the connections' factors.
pub fn write_ssp(
    system: &System,
    name: &str,
    outlines: &[(String, Outline)],
) -> io::Result<Vec<u8>> {
    let mut sources: Vec<(&Path, String)> = Vec::new();
    let mut components = Vec::new();
    for (index, model) in system.models.iter().enumerate() {
        let known = sources.iter().position(|it| it.0 == model.fmu.path);
        let source = known.unwrap_or(sources.len());
        if known.is_none() {
            let name = &model.fmu.description.model_name;
            let name = name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
            sources.push((
                &model.fmu.path,
                format!("resources/{}_{name}.fmu", source + 1),
            ));
        }
        let outline = outlines.iter().find(|it| it.0 == model.name).map(|it| it.1);
        components.push(component(system, index, &sources[source].1, outline));
    }
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    description(system, name, components).write(&mut xml)?;

    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(super::DEFAULT_FILE, options)?;
    io::copy(&mut &xml.into_inner()[..], &mut zip)?;
    for (path, name) in sources {
        zip.start_file(name, options)?;
        io::copy(&mut File::open(path)?, &mut zip)?;
    }
    Ok(zip.finish()?.into_inner())
}

/// Only SSP 2.0 knows the types and arrays of FMI 3.0.
fn version(system: &System) -> &'static str {
    let mut models = system.models.iter();
    match models.any(|it| it.fmu.description.version == Version::Three) {
        true => "2.0",
        false => "1.0",
    }
}

fn annotations(content: Option<Tag>) -> Option<Tag> {
    let annotation = tag("ssc:Annotation")
        .with("type", LIBCOSIM)
        .holding([content?]);
    Some(tag("ssd:Annotations").holding([annotation]))
}

fn description(system: &System, name: &str, components: Vec<Tag>) -> Tag {
    let connections = system
        .connections
        .iter()
        .flat_map(|it| connection(system, it));
    let structure = tag("ssd:System")
        .with("name", name)
        .holding(tag("ssd:Elements").holding(components).unless_empty())
        .holding(tag("ssd:Connections").holding(connections).unless_empty());
    let own = &system.experiment;
    let algorithm = own.step_size.map(|step| {
        tag("osp:Algorithm").holding([tag("osp:FixedStepAlgorithm").with("baseStepSize", step)])
    });
    let experiment = tag("ssd:DefaultExperiment")
        .with_any("startTime", own.start_time)
        .with_any("stopTime", own.stop_time)
        .holding(annotations(algorithm));
    let standard = |name| format!("http://ssp-standard.org/SSP1/SystemStructure{name}");
    tag("ssd:SystemStructureDescription")
        .with("xmlns:ssd", standard("Description"))
        .with("xmlns:ssc", standard("Common"))
        .with("xmlns:ssv", standard("ParameterValues"))
        .with(
            "xmlns:osp",
            "http://opensimulationplatform.com/SSP/OSPAnnotations",
        )
        .with("version", version(system))
        .with("name", name)
        .with("generationTool", "fmi-master")
        .holding([structure, experiment])
}

/// What a variable is part of in SSP: itself, or the array that its FMU declares.
struct Whole<'a> {
    name: &'a str,
    shape: &'a [usize],
    variables: std::ops::Range<usize>,
}

impl Whole<'_> {
    fn of(model: &Model, variable: usize) -> Whole<'_> {
        let mut arrays = model.fmu.description.arrays.iter();
        let array = arrays.find(|it| it.variables.contains(&variable));
        Whole {
            name: array.map_or(&model.variables()[variable].name, |it| &it.name),
            shape: array.map_or(&[], |it| &it.shape),
            variables: array.map_or(variable..variable + 1, |it| it.variables.clone()),
        }
    }

    /// Its type, and its dimensions.
    fn tags(&self, model: &Model, prefix: &str, value: Option<String>) -> Vec<Tag> {
        let variable = &model.variables()[self.variables.start];
        let name = match variable.base_type() {
            BaseType::Integer | BaseType::Enumeration if variable.exact_type.is_none() => {
                "Integer".into()
            }
            BaseType::Enumeration => "Int64".into(),
            _ => variable.type_name(),
        };
        let dimensions = self
            .shape
            .iter()
            .map(|it| tag("ssc:Dimension").with("size", it));
        let own = tag(format!("{prefix}:{name}")).with_any("value", value);
        [own].into_iter().chain(dimensions).collect()
    }
}

fn component(system: &System, index: usize, source: &str, outline: Option<Outline>) -> Tag {
    let model = &system.models[index];
    let ends = system.connections.iter();
    let ends = ends.flat_map(|it| it.sources().chain([it.to]));
    let connected = ends.filter(|it| it.model == index).map(|it| it.variable);
    let is_port = |&it: &usize| {
        matches!(
            model.variables()[it].causality,
            Causality::Input | Causality::Output
        )
    };
    let wholes = |variables: &mut dyn Iterator<Item = usize>| {
        let wholes = variables.map(|it| Whole::of(model, it));
        BTreeMap::from_iter(wholes.map(|it| (it.variables.start, it))).into_values()
    };
    let connector = |whole: Whole| {
        let kind = match model.variables()[whole.variables.start].causality {
            Causality::Local | Causality::Independent => Causality::Output,
            causality => causality,
        };
        let own = tag("ssd:Connector")
            .with("name", whole.name)
            .with("kind", kind);
        own.holding(whole.tags(model, "ssc", None))
    };
    let ports = &mut (0..model.variables().len())
        .filter(is_port)
        .chain(connected);
    let connectors = tag("ssd:Connectors").holding(wholes(ports).map(connector));

    let given = HashMap::<_, _>::from_iter(model.start_values.iter().map(|it| (it.0, &it.1)));
    let parameter = |whole: Whole| {
        let value = |it: usize| {
            given
                .get(&it)
                .copied()
                .or(model.variables()[it].start.as_ref())
        };
        let values = whole.variables.clone().filter_map(value).map(xml_value);
        let value = Some(Vec::from_iter(values).join(" "));
        let own = tag("ssv:Parameter").with("name", whole.name);
        own.holding(whole.tags(model, "ssv", value))
    };
    let parameters = wholes(&mut given.keys().copied()).map(parameter);
    let bindings = tag("ssv:Parameters")
        .holding(parameters)
        .unless_empty()
        .map(|all| {
            let set = tag("ssv:ParameterSet").with("version", version(system));
            let values =
                tag("ssd:ParameterValues").holding([set.with("name", &model.name).holding([all])]);
            tag("ssd:ParameterBindings").holding([tag("ssd:ParameterBinding").holding([values])])
        });
    // In SSP, y runs up.
    let geometry = outline.map(|[left, top, right, bottom]| {
        let own = tag("ssd:ElementGeometry")
            .with("x1", left)
            .with("y1", 0.0 - bottom);
        own.with("x2", right).with("y2", 0.0 - top)
    });
    let implementation = match model.interface_type {
        InterfaceType::CoSimulation => "CoSimulation",
        InterfaceType::ModelExchange => "ModelExchange",
    };
    let hint = model
        .step_size
        .map(|it| tag("osp:StepSizeHint").with("value", it));
    tag("ssd:Component")
        .with("name", &model.name)
        .with("source", source)
        .with("type", "application/x-fmu-sharedlibrary")
        .with("implementation", implementation)
        .holding(connectors.unless_empty())
        .holding(geometry)
        .holding(bindings)
        .holding(annotations(hint))
}

fn xml_value(value: &Value) -> String {
    match value {
        Value::Boolean(flag) => flag.to_string(),
        Value::Real(_) | Value::Float32(_) => value.to_string().replace("inf", "INF"),
        _ => value.to_string(),
    }
}

fn connection(system: &System, connection: &Connection) -> Vec<Tag> {
    let end = |own: Tag, port: Port, side: &str| {
        let (model, variable) = (&system.models[port.model], system.variable(port));
        let whole = Whole::of(model, port.variable);
        let index = variable.name[whole.name.len()..].trim_matches(['[', ']']);
        let indices = (!index.is_empty()).then(|| index.replace(',', " "));
        own.with(&format!("{side}Element"), &model.name)
            .with(&format!("{side}Connector"), whole.name)
            .with_any(&format!("{side}Indices"), indices)
    };
    let term = |term: &crate::system::Term| {
        let is_scaled = term.factor != 1.0 || connection.offset != 0.0;
        let [from, to] = [term.from, connection.to].map(|it| system.variable(it));
        let is_alike = (&from.unit, from.relative_quantity) == (&to.unit, to.relative_quantity);
        let own = end(tag("ssd:Connection"), term.from, "start");
        let own = end(own, connection.to, "end");
        let scale = tag("ssc:LinearTransformation").with("factor", term.factor);
        own.with_any(
            "suppressUnitConversion",
            (is_scaled || !is_alike).then_some(true),
        )
        .holding(is_scaled.then(|| scale.with("offset", connection.offset)))
    };
    connection.terms.iter().map(term).collect()
}
