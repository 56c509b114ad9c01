//! A model file on its way through the clean room: read, checked, tabulated, generated, built.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use fmus::kit::Description;
use sha2::{Digest, Sha256};

use crate::finding::{Finding, Rule, Severity};
use crate::model::Design;
use crate::{Error, check, diagram, generate, read, table};

const MAX_BYTES: u64 = 16 << 20;
const MAX_SHOWN: usize = 50;

/// A model whose names and types are sound.
pub struct ModelFile {
    text: Text,
    design: Design,
    description: Description,
    /// The warnings that reading gave.
    warnings: Vec<Finding>,
}

struct Text {
    path: PathBuf,
    source: String,
}

impl Text {
    fn render(&self, findings: &[Finding]) -> String {
        let path = self.path.display().to_string();
        let shown = findings
            .iter()
            .take(MAX_SHOWN)
            .map(|f| f.render(&path, &self.source));
        let hidden = findings.len().saturating_sub(MAX_SHOWN);
        let rest = (hidden > 0).then(|| format!("{hidden} more findings are not shown"));
        Vec::from_iter(shown.chain(rest)).join("\n\n")
    }

    /// Sorts the findings, and refuses the file if one is an error.
    fn judge(&self, mut findings: Vec<Finding>) -> Result<Vec<Finding>, Error> {
        findings.sort_by_key(|finding| (finding.severity, finding.span.start));
        if !findings.iter().any(is_error) {
            return Ok(findings);
        }
        let is_malformed = findings.iter().any(|finding| finding.rule == Rule::Format);
        let (path, findings) = (self.path.clone(), self.render(&findings));
        Err(match is_malformed {
            true => Error::Format { path, findings },
            false => Error::Rules { path, findings },
        })
    }
}

fn is_error(finding: &Finding) -> bool {
    finding.severity == Severity::Error
}

impl ModelFile {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(Error::file("read", path))?;
        let refuse = |why| Err(Error::file("read", path)(io::Error::other(why)));
        match encoding_rs::UTF_8.decode(&bytes) {
            _ if bytes.len() as u64 > MAX_BYTES => refuse("it is larger than 16 MiB"),
            (_, _, true) => refuse("it is not UTF-8 text; save it as UTF-8"),
            (source, ..) => Self::parse(path, &source),
        }
    }

    /// `path` is only for messages.
    pub fn parse(path: &Path, source: &str) -> Result<Self, Error> {
        let text = Text {
            path: path.into(),
            source: source.into(),
        };
        let mut findings = Vec::new();
        let read = read::read(source, &mut findings)
            .and_then(|design| Ok((generate::describe(&design)?, design)));
        match &read {
            Err(finding) => findings.push(finding.clone()),
            // The models that could be read in full are still checked, so one run shows it all.
            Ok((_, design)) if findings.iter().any(is_error) => {
                let owners = findings
                    .iter()
                    .filter_map(|f| Some(f.id.split_once('.')?.0.to_owned()));
                let damaged = BTreeSet::from_iter(owners);
                let whole = (0..design.atomics.len())
                    .filter(|m| !damaged.contains(&design.atomics[*m].interface.id));
                findings.extend(whole.flat_map(|index| check::atomic(design, index)));
            }
            Ok(_) => {}
        }
        let warnings = text.judge(findings)?;
        let (description, design) = read.expect("a finding that ends reading is an error");
        Ok(Self {
            text,
            design,
            description,
            warnings,
        })
    }

    /// Applies every rule. If none is broken, returns the warnings and what is undecided.
    pub fn check(&self) -> Result<Vec<Finding>, Error> {
        let found =
            (0..self.design.atomics.len()).flat_map(|index| check::atomic(&self.design, index));
        self.text
            .judge(self.warnings.iter().cloned().chain(found).collect())
    }

    /// Findings with their source lines.
    pub fn render(&self, findings: &[Finding]) -> String {
        self.text.render(findings)
    }

    /// The name of the top model.
    pub fn name(&self) -> &str {
        &self.description.name
    }

    pub fn table(&self) -> String {
        table::markdown(&self.design)
    }

    /// Every model, or the one with this name, as SVG.
    pub fn diagram(&self, model: Option<&str>) -> Result<String, Error> {
        diagram::svg(&self.design, model).map_err(Error::Usage)
    }

    /// Checks the model, and generates code that has exactly the trace IDs of its table.
    pub fn generate(&self) -> Result<Generated, Error> {
        let findings = self.check()?;
        let source = generate::source(&self.design);
        verify_trace(&self.table(), &source)?;
        let mut description = self.description.clone();
        let digest = Sha256::new()
            .chain_update(format!("{description:?}"))
            .chain_update(&source)
            .chain_update(generate::runtime());
        description.guid = format!("{:x}", digest.finalize());
        Ok(Generated {
            findings,
            source,
            description,
            path: self.text.path.clone(),
        })
    }
}

fn verify_trace(table: &str, source: &str) -> Result<(), Error> {
    let tabulated: BTreeSet<&str> = table::ids(table).collect();
    let marked: BTreeSet<&str> = generate::marked_ids(source).collect();
    let stray: Vec<&str> = tabulated.symmetric_difference(&marked).copied().collect();
    match stray.is_empty() {
        true => Ok(()),
        false => Err(Error::Untraceable(stray.join(", "))),
    }
}

/// A checked model as Rust.
pub struct Generated {
    /// Warnings, and what is undecided.
    pub findings: Vec<Finding>,
    pub source: String,
    description: Description,
    path: PathBuf,
}

impl Generated {
    /// A digest of the code, the simulator and the variables.
    pub(crate) fn guid(&self) -> &str {
        &self.description.guid
    }

    /// The FMU's archive.
    pub fn compile(&self) -> Result<Vec<u8>, Error> {
        fmus::build_without_std(
            &self.description,
            &(self.source.clone() + &generate::runtime()),
        )
        .map_err(|source| Error::Compile {
            path: self.path.clone(),
            source,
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
