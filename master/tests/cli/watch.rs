//! `--watch`, in a real terminal: a tmux server of each test's own.

use crate::common::{Folder, MASTER, column, eventually};

struct Terminal {
    folder: Folder,
}

impl Terminal {
    /// Runs `fmi-master` between two looks at the terminal's settings.
    fn open(folder: Folder, arguments: &str) -> Terminal {
        let master = shlex::try_quote(MASTER).unwrap();
        folder.write(
            "script",
            format!("trap : INT; stty -g > before; sh -c 'echo $$ > pid; exec \"$@\"' - {master} {arguments}\nstatus=$?; stty -g > after; echo \"exit status $status\"; read line"),
        );
        let terminal = Terminal { folder };
        terminal.tmux("-u -f /dev/null new-session -d -x 100 -y 30 sh script");
        terminal
    }

    fn tmux(&self, arguments: &str) -> String {
        let output = self
            .folder
            .command("tmux", &format!("-S tmux.socket {arguments}"))
            .output();
        String::from_utf8_lossy(&output.unwrap().stdout).into_owned()
    }

    fn press(&self, keys: &str) {
        self.tmux(&format!("send-keys {keys}"));
    }

    /// The screen, once it shows the text.
    fn shows(&self, text: &str) -> String {
        eventually(text, || {
            let screen = self.tmux("capture-pane -p -J");
            assert!(
                screen.contains(text) || !screen.contains("exit status"),
                "no `{text}` in:\n{screen}"
            );
            screen.contains(text).then_some(screen)
        })
    }

    /// Waits until the result has so many rows more.
    fn runs_on(&self, rows: usize) {
        let count = || self.folder.read("live.csv").lines().count();
        let wanted = count() + rows;
        eventually("more rows", || (count() >= wanted).then_some(()));
    }

    /// The screen after the end, which must have left the terminal as it was.
    fn ends_with(&self, status: i32) -> String {
        let screen = self.shows(&format!("exit status {status}"));
        assert_eq!(self.folder.read("before"), self.folder.read("after"));
        assert_eq!(
            self.tmux("display -p '#{alternate_on} #{cursor_flag}'")
                .trim(),
            "0 1"
        );
        assert!(!screen.contains("Messages"), "{screen}");
        screen
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.tmux("kill-server");
    }
}

#[test]
#[ignore = "needs tmux"]
fn a_person_reverses_a_ball_and_the_log_replays_the_run() {
    let folder = Folder::with(&[]);
    folder.master("example table").ok();
    // The walls are out of reach, so only a key can turn a ball.
    let run = "run system.toml --stop-time 600 --start-value length=1e4 --start-value x=5000";
    let terminal = Terminal::open(folder, &format!("{run} --watch --output-file live.csv"));
    terminal.shows("RUNNING");
    terminal.runs_on(5);
    let screen = terminal.shows("●");
    for part in ["▶ ball1.reverse", "lag/s", "table", "Space  toggle"] {
        assert!(screen.contains(part), "no `{part}` in:\n{screen}");
    }
    terminal.press("Down Space");
    terminal.shows("set ball2.reverse=");
    terminal.runs_on(10);
    terminal.press("p");
    terminal.shows("pause at");
    terminal.press("Down Enter x Enter");
    terminal.shows("`x` is not a number");
    terminal.press("3 Enter Right p");
    terminal.shows("set ball1.speed=3.1");
    terminal.runs_on(10);
    terminal.press("q");
    assert!(terminal.ends_with(0).contains("--replay live.commands.csv"));

    let live = terminal.folder.read("live.csv");
    let mut directions = column(&live, "ball2.direction");
    directions.dedup();
    assert_eq!(directions, [-1.0, 1.0]);
    assert!(
        column(&live, "ball1.direction")
            .iter()
            .all(|&direction| direction == 1.0)
    );
    let x = column(&live, "ball1.x");
    assert!((x[x.len() - 1] - x[x.len() - 2] - 3.1 * 0.02).abs() < 1e-9);
    let again = terminal
        .folder
        .master(&format!("{run} --real-time=100 --replay live.commands.csv"));
    assert_eq!(again.ok(), live);
}

#[test]
#[ignore = "needs tmux"]
fn the_terminal_is_given_back_on_an_interruption() {
    for is_by_key in [true, false] {
        let arguments =
            "run bouncingBall.fmu --real-time --stop-time 600 --watch --output-file live.csv";
        let terminal = Terminal::open(Folder::with(&["bouncingBall"]), arguments);
        terminal.shows("●");
        if is_by_key {
            terminal.press("C-c");
        } else {
            let pid =
                rustix::process::Pid::from_raw(terminal.folder.read("pid").trim().parse().unwrap());
            rustix::process::kill_process(pid.unwrap(), rustix::process::Signal::TERM).unwrap();
        }
        assert!(terminal.ends_with(130).contains("interrupted"));
    }
}

#[test]
#[ignore = "needs tmux"]
fn after_a_crash_the_messages_and_then_the_result_are_on_the_terminal() {
    let arguments =
        "run faulty.fmu --start-value fault=segfault --step-size 0.1 --real-time --watch";
    let terminal = Terminal::open(Folder::with(&["faulty"]), arguments);
    let screen = terminal.ends_with(1);
    for part in [
        "injecting fault",
        "\ntime,y\n0,0\n0.1,",
        "SIGSEGV",
        "in standard output",
    ] {
        assert!(screen.contains(part), "no `{part}` in:\n{screen}");
    }
}

#[test]
fn without_a_terminal_it_says_so() {
    let ended = Folder::with(&[]).master("ring --watch");
    assert_eq!(ended.expect(2, &["--watch needs a terminal"]).stdout, "");
}
