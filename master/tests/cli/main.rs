//! The two programs, as users call them.

mod common;

mod bench;
mod by_hand;
mod check;
mod control;
mod coupling;
mod devs;
mod editor;
mod exchange;
mod faults;
mod habits;
#[cfg(unix)]
mod hosts;
mod library;
mod readme;
mod real_time;
mod results;
mod ring;
mod run;
mod system_files;
mod usage;
mod versions;
#[cfg(unix)]
mod watch;
#[cfg(unix)]
mod windows;
