//! Reads the terminals of an FMU.

use super::attributes::{Attributes, Parsed};
use super::xml::{Visitor, walk};
use crate::{DescriptionError, Terminal};

pub(crate) const TERMINALS: &str = "terminalsAndIcons/terminalsAndIcons.xml";

/// A member counts for each terminal round it, under that terminal's name, so their depth and their
/// names have limits of their own.
const MAX_DEPTH: usize = 16;
const MAX_NAME_BYTES: usize = 1000;

pub(crate) fn terminals(xml: &[u8]) -> Result<Vec<Terminal>, DescriptionError> {
    let mut reader = Reader::default();
    walk(xml, &mut reader).map(|()| reader.terminals)
}

#[derive(Default)]
struct Reader {
    terminals: Vec<Terminal>,
    /// The positions of the terminals that are being read, the outermost first.
    open: Vec<usize>,
}

impl Visitor for Reader {
    const FILE: &str = TERMINALS;
    const ROOT: &str = "fmiTerminalsAndIcons";

    fn open(&mut self, _path: &[String], tag: &Attributes) -> Parsed {
        let parent = self.open.last().map(|&last| &self.terminals[last]);
        let within = parent.map_or(String::new(), |parent| format!("{}.", parent.name));
        match tag.element {
            "Terminal" if self.open.len() == MAX_DEPTH => {
                return Err(format!("terminals are nested over {MAX_DEPTH} deep"));
            }
            "Terminal" if within.len() + tag.required("name")?.len() > MAX_NAME_BYTES => {
                return Err(format!(
                    "a terminal's name is over {MAX_NAME_BYTES} bytes long"
                ));
            }
            "Terminal" => {
                self.open.push(self.terminals.len());
                self.terminals.push(Terminal {
                    name: within + tag.required("name")?,
                    matching_rule: tag.text("matchingRule").unwrap_or_default(),
                    kind: tag.text("terminalKind"),
                    members: Vec::new(),
                });
            }
            "TerminalMemberVariable" => {
                let variable = tag.required("variableName")?;
                let member = within + tag.word("memberName").unwrap_or(variable);
                for &position in &self.open {
                    let Terminal { name, members, .. } = &mut self.terminals[position];
                    members.push((member[name.len() + 1..].into(), variable.into()));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, _path: &[String], element: &str) -> Parsed {
        self.open.pop_if(|_| element == "Terminal");
        Ok(())
    }
}
