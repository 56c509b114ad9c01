//! The URIs by which SSP and OSP files name other files.

use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::diagnostic::{Diagnostic, Text};

/// The path that `uri` names, seen from `folder`; any fragment is left out. A file within an
/// archive, which was unpacked to `package`, may name only others within it.
pub(super) fn to_path(
    uri: &Text,
    folder: &Path,
    package: Option<&Path>,
) -> Result<PathBuf, Diagnostic> {
    let reference = uri.text.split('#').next().unwrap_or_default().trim();
    // `proxyfmu://localhost?file=F` only asks libcosim for a separate process, so it is the file `F`.
    let reference = reference
        .strip_prefix("proxyfmu://localhost?file=")
        .unwrap_or(reference);
    let local = ["file://localhost", "file://", "file:"]
        .iter()
        .find_map(|scheme| reference.strip_prefix(scheme))
        .unwrap_or(reference);
    let decoded = percent_decode_str(local)
        .decode_utf8_lossy()
        .replace('\\', "/");
    let first_part = decoded
        .trim_start_matches('/')
        .split('/')
        .next()
        .unwrap_or_default();
    if let Some((scheme, _)) = first_part.split_once(':') {
        if cfg!(windows) && scheme.len() == 1 && package.is_none() {
            return Ok(decoded.trim_start_matches('/').into());
        }
        let feature = match scheme.len() {
            1 => format!("a path on a Windows drive, `{uri}`"),
            _ => format!("the URI scheme `{scheme}`"),
        };
        return Err(uri
            .at
            .unsupported(feature)
            .help("give a path relative to this file"));
    }
    let Some(package) = package else {
        return Ok(in_any_case(folder.join(decoded)));
    };
    let mut path = folder.to_owned();
    for component in Path::new(&decoded).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = path.pop(),
            _ => path.push(component),
        }
    }
    if !path.starts_with(package) {
        let problem = uri.at.error(format!("`{uri}` lies outside the archive"));
        return Err(problem.help("pack the file into the archive, and give its relative path"));
    }
    Ok(in_any_case(path))
}

/// Windows does not tell letter cases apart, so a file that was written there may mix them up.
pub(super) fn in_any_case(path: PathBuf) -> PathBuf {
    if path.exists() {
        return path;
    }
    let mut found = PathBuf::new();
    for part in &path {
        if found.join(part).exists() {
            found.push(part);
            continue;
        }
        let entries = Path::new(".").join(&found).read_dir().into_iter().flatten();
        let names = entries.flatten().map(|entry| entry.file_name());
        match &Vec::from_iter(names.filter(|name| name.eq_ignore_ascii_case(part)))[..] {
            [only] => found.push(only),
            _ => return path,
        }
    }
    found
}

/// What follows the `#`.
pub(super) fn fragment(uri: &Text) -> Option<String> {
    let (_, fragment) = uri.text.split_once('#')?;
    Some(
        percent_decode_str(fragment)
            .decode_utf8_lossy()
            .into_owned(),
    )
}

/// The folder that a file's relative paths start from.
pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}
