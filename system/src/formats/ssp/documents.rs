//! The files of an SSP system, each read or unpacked once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use fmi_sys::BaseUnit;

use crate::csv::Table;
use crate::diagnostic::{Diagnostic, Diagnostics, Location, Text};
use crate::formats::uri::{self, folder_of};
use crate::formats::xml::{self, Element};
use crate::opener::Opener;
use crate::units::{Linear, Unit};

/// An SSD, SSV or SSM file.
pub(super) struct Document {
    pub path: PathBuf,
    pub root: Element,
    pub definitions: Definitions,
    /// For each system that has an id, the indices of the children that lead to it.
    routes: HashMap<String, Vec<usize>>,
}

impl Document {
    pub fn system_with_id(&self, id: &str) -> Option<&Element> {
        let route = self.routes.get(id)?;
        Some(
            route
                .iter()
                .fold(&self.root, |element, &index| &element.children[index]),
        )
    }
}

fn collect_routes(
    element: &Element,
    route: &mut Vec<usize>,
    routes: &mut HashMap<String, Vec<usize>>,
) {
    if let Some(id) = element.attribute("id").filter(|_| element.name == "System") {
        routes.insert(id.text.clone(), route.clone());
    }
    for (index, child) in element.children.iter().enumerate() {
        route.push(index);
        collect_routes(child, route, routes);
        route.pop();
    }
}

pub(super) struct Documents<'a, 'c> {
    opener: &'a mut Opener<'c>,
    read: HashMap<(PathBuf, &'static str), Rc<Document>>,
    unpacked: HashMap<PathBuf, PathBuf>,
    tables: HashMap<PathBuf, Arc<Table>>,
}

impl<'a, 'c> Documents<'a, 'c> {
    pub fn new(opener: &'a mut Opener<'c>) -> Self {
        Self {
            opener,
            read: HashMap::new(),
            unpacked: HashMap::new(),
            tables: HashMap::new(),
        }
    }

    /// The file at `path`, whose root element must be `root`; `at` is where it was named.
    pub fn read(
        &mut self,
        path: &Path,
        root: &'static str,
        at: &Location,
    ) -> Result<Rc<Document>, Diagnostics> {
        self.opener.note_file(path);
        let name = self.opener.name(path);
        let key = path
            .canonicalize()
            .map_err(|error| at.error(format!("cannot read {name}: {error}")))?;
        let key = (key, root);
        if let Some(document) = self.read.get(&key) {
            return Ok(Rc::clone(document));
        }
        let root = xml::read(path, name.clone(), root)?;
        if let Some(version) = root.attribute("version")
            && !["1", "2"].contains(&version.text.split('.').next().unwrap_or_default())
        {
            let problem = version.at.unsupported(format!("SSP version {version}"));
            return Err(problem.help("export the system as SSP 1.0 or 2.0").into());
        }
        let mut routes = HashMap::new();
        collect_routes(&root, &mut Vec::new(), &mut routes);
        let document = Rc::new(Document {
            routes,
            path: path.to_owned(),
            definitions: Definitions::read(&root, &name)?,
            root,
        });
        self.read.insert(key, Rc::clone(&document));
        Ok(document)
    }

    /// The table that `uri` names in `document`.
    pub fn table(&mut self, uri: &Text, document: &Document) -> Result<Arc<Table>, Diagnostics> {
        let path = self.beside(uri, document)?;
        if !self.tables.contains_key(&path) {
            self.opener.note_file(&path);
            let name = self.opener.name(&path);
            if !path.is_file() {
                return Err(uri.at.error(format!("there is no file {name}")).into());
            }
            let table = Table::read_as(&path, name)?;
            self.tables.insert(path.clone(), Arc::new(table));
        }
        Ok(Arc::clone(&self.tables[&path]))
    }

    pub fn unpack(&mut self, archive: &Path, at: &Location) -> Result<PathBuf, Diagnostic> {
        if let Some(folder) = self.unpacked.get(archive) {
            return Ok(folder.clone());
        }
        let folder = self.opener.unpack(archive, at)?;
        self.unpacked.insert(archive.to_owned(), folder.clone());
        Ok(folder)
    }

    /// The path that `uri` names in `document`.
    pub fn beside(&self, uri: &Text, document: &Document) -> Result<PathBuf, Diagnostic> {
        uri::to_path(
            uri,
            folder_of(&document.path),
            self.opener.package_of(&document.path),
        )
    }

    /// The path that `uri` names within an archive, or beside any other file.
    pub fn within(&mut self, uri: &Text, file: &Path) -> Result<PathBuf, Diagnostic> {
        if file.extension().is_some_and(|extension| extension == "ssd") {
            return uri::to_path(uri, folder_of(file), self.opener.package_of(file));
        }
        let folder = self.unpack(file, &uri.at)?;
        uri::to_path(uri, &folder, Some(&folder))
    }
}

/// The units and enumerations that one file, or one inline parameter set, defines.
pub(super) struct Definitions {
    pub file: String,
    units: HashMap<String, BaseUnit>,
    /// By the names of the enumeration and the item.
    items: HashMap<(String, String), i64>,
}

impl Definitions {
    pub fn read(parent: &Element, file: &str) -> Result<Self, Diagnostic> {
        let mut items = HashMap::new();
        for enumeration in parent.list("Enumerations") {
            for item in enumeration.children_named("Item") {
                let names = (
                    enumeration.required("name")?.text.clone(),
                    item.required("name")?.text.clone(),
                );
                items.insert(names, item.required("value")?.finite()? as i64);
            }
        }
        let mut units = HashMap::new();
        for unit in parent.list("Units") {
            let Some(base) = unit.child("BaseUnit") else {
                continue;
            };
            let mut exponents = [0; 8];
            for (exponent, symbol) in exponents.iter_mut().zip(BaseUnit::SYMBOLS) {
                *exponent = base.number(symbol)?.unwrap_or(0.0) as i32;
            }
            let Linear { factor, offset } = base.linear()?;
            let base = BaseUnit {
                exponents,
                factor,
                offset,
            };
            units.insert(unit.required("name")?.text.clone(), base);
        }
        Ok(Self {
            file: file.to_owned(),
            units,
            items,
        })
    }

    /// The unit of a type element, such as `<Real unit="m"/>`.
    pub fn unit_of(&self, element: &Element) -> Option<Unit> {
        let name = &element.attribute("unit")?.text;
        Unit::new(name, self.units.get(name).copied(), &self.file)
    }

    /// The number of `item` in the enumeration that a type element names.
    pub fn item(&self, element: &Element, item: &Text) -> Option<i64> {
        let enumeration = element.attribute("name")?.text.clone();
        self.items.get(&(enumeration, item.text.clone())).copied()
    }

    /// The same for inline content, which may also use the units of the file around it.
    pub fn unit_within(&self, outer: &Self, element: &Element) -> Option<Unit> {
        match self.units.contains_key(element.attribute_or("unit", "")) {
            true => self.unit_of(element),
            false => outer.unit_of(element),
        }
    }
}

/// The sizes of an array connector, entry or parameter, if the file gives them all.
pub(super) fn shape(owner: &Element) -> Result<Option<Vec<usize>>, Diagnostic> {
    let mut shape = Vec::new();
    for dimension in owner.children_named("Dimension") {
        let Some(size) = dimension.attribute("size") else {
            return Ok(None);
        };
        let refusal = |_| size.at.error(format!("`{size}` is not a size"));
        shape.push(size.text.trim().parse().map_err(refusal)?);
    }
    Ok(Some(shape).filter(|shape| !shape.is_empty()))
}
