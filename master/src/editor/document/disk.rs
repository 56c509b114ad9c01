//! Reads a file, and writes one so that it is whole at every moment.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use tempfile::NamedTempFile;

const MAX_BYTES: u64 = 16 << 20;

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The file's bytes, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>, String> {
    let failed = |why: &dyn std::fmt::Display| format!("cannot read {}: {why}", path.display());
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Ok(found) if !found.is_file() => Err(failed(&"it is not a file")),
        Ok(found) if found.len() > MAX_BYTES => {
            Err(failed(&"it is larger than the editor's limit of 16 MiB"))
        }
        _ => fs::read(path).map(Some).map_err(|error| failed(&error)),
    }
}

/// The text, and whether it is all that the bytes hold.
pub fn decode(bytes: &[u8]) -> (String, bool) {
    let (text, _, is_malformed) = UTF_8.decode(bytes);
    (text.into_owned(), !is_malformed)
}

/// The text with the encoding and the byte-order mark of the bytes `like`.
pub fn encode(text: &str, like: &[u8]) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(like).unwrap_or((UTF_8, 0));
    let order = match encoding == UTF_16LE {
        true => u16::to_le_bytes,
        false => u16::to_be_bytes,
    };
    let mut bytes = like[..mark].to_vec();
    match encoding == UTF_8 {
        true => bytes.extend(text.bytes()),
        false => bytes.extend(text.encode_utf16().flat_map(order)),
    }
    bytes
}

/// A complete file that has yet to take its place. It has the permissions of any new file.
pub fn draft(folder: &Path, mut content: impl Read) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    let create = |path: &Path| File::create_new(path);
    let mut file = builder.prefix(".fmi-master-").make_in(folder, create)?;
    io::copy(&mut content, &mut file)?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// Replaces the file, or what it links to, unless its bytes are no longer those `expected`.
pub fn replace(path: &Path, expected: Option<&[u8]>, bytes: &[u8]) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or(path.into());
    let file = draft(folder_of(&path), bytes)?;
    let Some(expected) = expected else {
        return Ok(file.persist_noclobber(&path).map(drop)?);
    };
    let permissions = fs::metadata(&path)?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    file.as_file().set_permissions(permissions)?;
    if fs::read(&path)? != expected {
        return Err(io::Error::other("another program has just changed it"));
    }
    Ok(file.persist(&path).map(drop)?)
}

/// Gives a draft the first free name of `car.fmu`, `car-2.fmu` and so on. If one of these has the
/// same bytes already, that one is the answer.
pub fn keep_as_new(mut file: NamedTempFile, folder: &Path, name: &str) -> io::Result<PathBuf> {
    let (stem, suffix) = split_name(name);
    let size = file.as_file().metadata()?.len();
    for count in 1.. {
        let path = folder.join(match count {
            1 => name.to_owned(),
            _ => format!("{stem}-{count}{suffix}"),
        });
        let has_size = fs::metadata(&path).is_ok_and(|it| it.len() == size);
        if has_size && fs::read(&path)? == fs::read(file.path())? {
            return Ok(path);
        }
        match file.persist_noclobber(&path) {
            Ok(_) => return Ok(path),
            Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => file = taken.file,
            Err(failed) => return Err(failed.error),
        }
    }
    Err(ErrorKind::AlreadyExists.into())
}

/// `bank` and `.devs.toml`.
pub fn split_name(name: &str) -> (&str, &str) {
    let devs = name.to_ascii_lowercase().rfind(".devs.toml");
    name.split_at(devs.or(name.rfind('.')).unwrap_or(name.len()))
}
