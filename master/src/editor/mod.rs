//! The visual editor: a server on loopback for the page in `assets/`.
//!
//! The text of a file is the only model. The page asks for edits by key path, and gets back the
//! whole state: the text, its values, what to draw, and the findings of the ordinary checks.

mod assets;
mod call;
mod document;
mod file;
mod finding;
mod folder;
mod gate;
mod http;
mod kind;
mod routes;
mod run;
mod system;

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use fmi_os::socket::Socket;
use fmi_sim::Failure;

use crate::locking::lock;
use crate::supervise::Hosting;
use folder::Folder;
use gate::Gate;
use routes::Routes;

/// How soon an interrupt is noticed.
const PATIENCE: Duration = Duration::from_millis(100);

pub struct Editor {
    server: tiny_http::Server,
    routes: Arc<Routes>,
}

impl Editor {
    /// Opens `file`, which need not exist, and listens on `port`, or on any free one for 0.
    pub fn open(file: &Path, port: u16, hosting: Hosting) -> Result<Editor, Failure> {
        let folder = Folder::of(file, &hosting).map_err(Failure::input)?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .map_err(|error| Failure::input(format!("cannot listen on port {port}: {error}")))?;
        let gate = Gate::new(listener.local_addr()?.port())?;
        // Connections inherit this. Without it, the end of each answer would wait 40 ms.
        let socket = Socket::from(listener);
        socket.set_tcp_nodelay(true)?;
        let server = tiny_http::Server::from_listener(TcpListener::from(socket), None);
        Ok(Editor {
            server: server.map_err(Failure::run)?,
            routes: Arc::new(Routes {
                gate,
                folder,
                hosting,
                runs: Default::default(),
            }),
        })
    }

    /// Whoever has this can use the editor.
    pub fn address(&self) -> String {
        self.routes.gate.address()
    }

    /// Leads to the address, but only once.
    pub fn address_for_one_visit(&self) -> String {
        self.routes.gate.address_for_one_visit()
    }

    /// Serves until the hosting is interrupted. Edits that are not saved then go to copies.
    pub fn serve(self) -> Result<(), Failure> {
        let hosting = &self.routes.hosting;
        while !hosting.is_interrupted() {
            if let Some(mut request) = self.server.recv_timeout(PATIENCE)? {
                let routes = self.routes.clone();
                std::thread::spawn(move || {
                    let answer = routes.answer(&mut request);
                    http::respond(request, answer);
                });
            }
        }
        self.routes.runs.end();
        let mut result = Ok(());
        for file in self.routes.folder.open_files() {
            let mut file = lock(&file);
            let unsaved = file.document().ok().filter(|it| !it.is_saved());
            match unsaved.map(|it| it.save_copy("unsaved")) {
                Some(Ok(copy)) => hosting.listener.note(format_args!(
                    "the edits that you had not saved are in {}",
                    copy.display()
                )),
                Some(Err(message)) => result = Err(Failure::run(message)),
                None => {}
            }
        }
        result
    }
}
