//! `fmi-master edit`.

use std::path::PathBuf;

use fmi_sim::Failure;
use fmi_system::FILES_IN_FOLDER;

use super::console::{self, answer, say};
use crate::editor::Editor;
use crate::messages::Listener;
use crate::supervise::Hosting;

#[derive(clap::Args)]
pub struct Arguments {
    /// A system or a DEVS model, which need not exist yet, or an SSP or OSP system [default: the
    /// system in this folder, or a new system.toml]
    file: Option<PathBuf>,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_browser: bool,
    /// The port on 127.0.0.1 to serve on [default: a free one]
    #[arg(long, value_name = "PORT")]
    port: Option<u16>,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let mut file = arguments.file.unwrap_or(".".into());
    if file.is_dir() {
        let present = FILES_IN_FOLDER.iter().find(|it| file.join(it).is_file());
        file.push(present.unwrap_or(&FILES_IN_FOLDER[0]));
    }
    let mut hosting = Hosting::new(fmi_os::process::own_program()?)?;
    hosting.listener = Listener::new(console::tell);
    console::catch_interrupts(&hosting.interrupt)?;
    let editor = Editor::open(&file, arguments.port.unwrap_or(0), hosting)?;
    answer(&editor.address())?;
    say!("editing {}; Ctrl-C ends the editor", file.display());
    if !arguments.no_browser
        && fmi_os::process::open_in_browser(&editor.address_for_one_visit()).is_err()
    {
        say!("no browser could be started, so open the address above in one");
    }
    editor.serve()
}
