//! Finds libpython for FMUs, such as PythonFMU's, that expect their host to be a Python program.

use std::process::{Command, Stdio};
use std::{env, path::PathBuf};

const OVERRIDE: &str = "FMI_MASTER_LIBPYTHON";

const ASK_PYTHON: &str = "\
import os, sys, sysconfig
name = 'libpython%s.so.1.0' % sysconfig.get_config_var('LDVERSION')
for folder in (sysconfig.get_config_var('LIBDIR'), os.path.join(sys.base_prefix, 'lib')):
    print(os.path.join(folder or '', name))
";

pub(crate) const REMEDY: &str = "this FMU needs Python's shared library: install it (on Debian and \
    Ubuntu, `apt install libpython3-dev`) and put that python3 on PATH, or set FMI_MASTER_LIBPYTHON \
    to the path of libpython3.X.so";

/// The library that the user names, or else that of the `python3` on `PATH`, whose packages an
/// embedded interpreter also uses.
pub(crate) fn find_library() -> Option<PathBuf> {
    if let Some(path) = env::var_os(OVERRIDE) {
        return Some(PathBuf::from(path)).filter(|path| path.is_file());
    }
    let mut python = Command::new("python3");
    let answer = python
        .args(["-I", "-c", ASK_PYTHON])
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let answer = String::from_utf8_lossy(&answer.stdout);
    answer
        .lines()
        .map(PathBuf::from)
        .find(|path| path.is_file())
}
