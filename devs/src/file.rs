//! A model file on its way through the clean room: read, checked, tabulated, generated, built.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fmi_sys::{Fmu, ModelDescription, cache};
use fmi_system::{Diagnostic, Diagnostics, Field, Location, Severity, Source, parse_toml};
use fmus::kit::Description;
use sha2::{Digest, Sha256};

use crate::model::Design;
use crate::rule::Rule;
use crate::sketch::Sketch;
use crate::{check, diagram, generate, read, table};

const MAX_BYTES: u64 = 16 << 20;
/// In the guid of a DEVS model's FMU, it is followed by a digest of the model. That is the same in
/// every release, so a state that one has saved can be restored by the next.
pub const GUID_PREFIX: &str = "fmi-master-devs/";

/// A model whose names and types are sound.
///
/// Each of its diagnostics has the rule as its code, and trace IDs as its subject. An error
/// without a code means that the file is not a model at all.
pub struct ModelFile {
    design: Design,
    sketch: Sketch,
    description: Description,
    /// The warnings that reading gave.
    warnings: Vec<Diagnostic>,
}

/// Sorts the findings, and refuses the file if one is an error.
fn judge(mut findings: Vec<Diagnostic>) -> Result<Diagnostics, Diagnostics> {
    findings.sort_by_key(|finding| (finding.severity, finding.at.span().map(|span| span.start)));
    match findings.iter().any(is_error) {
        true => Err(findings.into_iter().collect()),
        false => Ok(findings.into_iter().collect()),
    }
}

fn is_error(finding: &Diagnostic) -> bool {
    finding.severity == Severity::Error
}

impl ModelFile {
    pub fn open(path: &Path) -> Result<Self, Diagnostics> {
        Self::parse(&Source::read(path, path.display().to_string(), MAX_BYTES)?)
    }

    pub fn parse(source: &Arc<Source>) -> Result<Self, Diagnostics> {
        let mut findings = Vec::new();
        let document = parse_toml(source)?;
        let root = Field::root(source, &document);
        let read = read::read(root, &mut findings)
            .and_then(|design| Ok((generate::describe(&design)?, design)));
        match &read {
            Err(finding) => findings.push(finding.clone()),
            // The models that could be read in full are still checked, so one run shows it all.
            Ok((_, design)) if findings.iter().any(is_error) => {
                let owner =
                    |f: &Diagnostic| Some(f.subject.as_ref()?.split_once('.')?.0.to_owned());
                let damaged = BTreeSet::from_iter(findings.iter().filter_map(owner));
                let whole = (0..design.atomics.len())
                    .filter(|m| !damaged.contains(&design.atomics[*m].interface.id));
                findings.extend(whole.flat_map(|index| check::atomic(design, index)));
            }
            Ok(_) => {}
        }
        judge(findings.clone())?;
        let (mut description, design) = read?;
        let digest = add_values(Sha256::new(), root).finalize();
        description.guid = format!("{GUID_PREFIX}{digest:x}");
        Ok(Self {
            design,
            sketch: Sketch::of(source),
            description,
            warnings: findings,
        })
    }

    /// Applies every rule. If none is broken, returns the warnings and what is undecided.
    pub fn check(&self) -> Result<Diagnostics, Diagnostics> {
        let found =
            (0..self.design.atomics.len()).flat_map(|index| check::atomic(&self.design, index));
        judge(self.warnings.iter().cloned().chain(found).collect())
    }

    /// The variables that its FMU will have. Nothing is compiled.
    pub fn stand_in(&self) -> Result<Fmu, Diagnostics> {
        let xml = fmus::description_xml(&self.description);
        let description = ModelDescription::parse(xml.as_bytes());
        Ok(Fmu::stand_in(
            description.map_err(|error| error.to_string())?,
        ))
    }

    /// As [`cached_fmu`].
    pub fn cached_fmu(&self) -> Result<(PathBuf, Diagnostics), Diagnostics> {
        let generated = self.generate()?;
        let folder = cache::folder("devs").map_err(|error| error.to_string())?;
        Ok((generated.cached_in(&folder)?, generated.findings))
    }

    /// The name of the top model.
    pub fn name(&self) -> &str {
        &self.description.name
    }

    /// The tabular form, in Markdown.
    pub fn table(&self) -> String {
        table::markdown(&self.sketch)
    }

    /// Every model, or the one with this name, as SVG.
    pub fn diagram(&self, model: Option<&str>) -> Result<String, Diagnostics> {
        Ok(diagram::svg(&self.sketch, model)?)
    }

    /// Checks the model, and generates code that has exactly the trace IDs of its table.
    pub fn generate(&self) -> Result<Generated, Diagnostics> {
        let findings = self.check()?;
        let source = generate::source(&self.design, &self.sketch);
        verify_trace(&self.table(), &source)?;
        Ok(Generated {
            findings,
            source,
            description: self.description.clone(),
        })
    }
}

/// Checks and builds a model file. Returns the path of its FMU, and the findings that are no errors.
pub fn cached_fmu(path: &Path) -> Result<(PathBuf, Diagnostics), Diagnostics> {
    ModelFile::open(path)?.cached_fmu()
}

/// Adds the keys and values in their order, without the file's comments and layout.
fn add_values(digest: Sha256, field: Field) -> Sha256 {
    let digest = digest.chain_update(field.key()).chain_update([0]);
    let digest = if field.is_table() {
        let values = field.entries().into_iter().flatten().map(|(_, it)| it);
        values.fold(digest.chain_update("{"), add_values)
    } else if field.is_array() {
        let items = field.items("a list").into_iter().flatten();
        items.fold(digest.chain_update("["), add_values)
    } else {
        digest.chain_update(field.value.get_ref().as_str().unwrap_or(field.raw()))
    };
    digest.chain_update([1])
}

fn verify_trace(table: &str, source: &str) -> Result<(), Diagnostic> {
    let tabulated: BTreeSet<&str> = table::ids(table).collect();
    let marked: BTreeSet<&str> = generate::marked_ids(source).collect();
    let stray = Vec::from_iter(tabulated.symmetric_difference(&marked).copied()).join(", ");
    let why =
        format!("the table and the code disagree about {stray}; this is a fault in fmi-master");
    match stray.is_empty() {
        true => Ok(()),
        false => Err(Rule::BUILT.error(&Location::default(), why)),
    }
}

/// A checked model as Rust.
pub struct Generated {
    /// Warnings, and what is undecided.
    pub findings: Diagnostics,
    pub source: String,
    description: Description,
}

impl Generated {
    /// The FMU's path in `folder`. It is compiled unless it is there under a digest of all that goes
    /// into it.
    pub fn cached_in(&self, folder: &Path) -> Result<PathBuf, Diagnostic> {
        let failed = |why| Diagnostic::new(format!("cannot cache in {}: {why}", folder.display()));
        let digest = Sha256::new()
            .chain_update(format!("{:?}", self.description))
            .chain_update(&self.source)
            .chain_update(generate::runtime())
            .chain_update(fmus::exporter_source());
        let name = format!("{:x}.fmu", digest.finalize());
        cache::entry(folder, &name, || self.compile(), failed)
    }

    /// The FMU's archive.
    pub fn compile(&self) -> Result<Vec<u8>, Diagnostic> {
        self.compile_for(&[fmus::Platform::host()])
    }

    /// The archive of an FMU with a library for each of the platforms.
    pub fn compile_for(&self, platforms: &[fmus::Platform]) -> Result<Vec<u8>, Diagnostic> {
        let source = self.source.clone() + &generate::runtime();
        fmus::build_without_std(&self.description, &source, platforms).map_err(|error| {
            let why = format!("cannot compile {}: {error}", self.description.name);
            Rule::BUILT.error(&Location::default(), why)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::verify_trace;

    #[test]
    fn an_id_on_one_side_only_is_named() {
        let table = "| ID | Name |\n|---|---|\n| AM1 | a |\n| AM1.TX1 | b |\n";
        assert!(verify_trace(table, "// AM1: a\n    // AM1.TX1: b\n").is_ok());
        for (code, stray) in [
            ("// AM1: a", "AM1.TX1"),
            ("// AM1: a\n// AM1.TX1: b\n// AM1.TY1: c", "AM1.TY1"),
        ] {
            let message = verify_trace(table, code).unwrap_err().to_string();
            assert!(message.contains(&format!("about {stray};")), "{message}");
        }
    }
}
