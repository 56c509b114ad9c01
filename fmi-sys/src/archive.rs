//! Reads ZIP archives (`.fmu`, `.ssp`) within stated limits, never writing outside one folder.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use zip::ZipArchive;

type Zip = ZipArchive<BufReader<File>>;

/// The most entries that an archive may have.
pub const MAX_ENTRIES: usize = 200_000;
/// The most bytes that an archive may unpack to.
const MAX_UNPACKED_BYTES: u64 = 16 << 30;
/// The most bytes of one entry that [`Archive::read`] brings into memory.
const MAX_READ_BYTES: u64 = 1 << 30;
/// The most folders that an entry may lie within.
pub const MAX_DEPTH: usize = 64;
/// Linux's `PATH_MAX`.
const MAX_LINK_BYTES: u64 = 4096;

const COPY_AGAIN: &str = "copy or export the file again";
const REPACK: &str = "pack the archive again without it";

/// Why an archive cannot be read or unpacked.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}\n  {remedy}", path.display())]
pub struct ArchiveError {
    pub path: PathBuf,
    pub cause: String,
    pub remedy: &'static str,
}

struct Entry {
    index: usize,
    /// Relative, with `/` between its parts, none of which is empty, `.` or `..`.
    name: String,
    size: u64,
    form: Form,
}

#[derive(PartialEq)]
enum Form {
    File,
    Folder,
    Link,
}

/// An open archive whose entry names and sizes have been checked.
pub(crate) struct Archive {
    path: PathBuf,
    zip: Zip,
    entries: Vec<Entry>,
}

/// Unpacks the archive at `zip` into `dir`, which is created if need be and should be empty.
pub fn extract(zip: &Path, dir: &Path) -> Result<(), ArchiveError> {
    Archive::open(zip)?.extract(dir, |_| true)
}

impl Archive {
    pub fn open(path: &Path) -> Result<Archive, ArchiveError> {
        let refuse = |cause, remedy| refusal(path, cause, remedy);
        if path.is_dir() {
            let cause = "this is a folder, not a ZIP archive".into();
            let remedy = "give the archive, or zip the folder's contents";
            return Err(refuse(cause, remedy));
        }
        let file = File::open(path)
            .map_err(|e| refuse(format!("cannot open the file: {e}"), "check the path"))?;
        let zip = ZipArchive::new(BufReader::new(file))
            .map_err(|e| refuse(format!("not a ZIP archive, or cut short ({e})"), COPY_AGAIN))?;
        if zip.len() > MAX_ENTRIES {
            let cause = format!("{} entries are over the limit of {MAX_ENTRIES}", zip.len());
            return Err(refuse(cause, "pack fewer files"));
        }
        let mut entries = Vec::with_capacity(zip.len());
        let mut total = 0u64;
        for index in 0..zip.len() {
            let damaged = |e| refuse(format!("entry {index} is damaged: {e}"), COPY_AGAIN);
            let entry = zip.by_index_data(index).map_err(damaged)?;
            let written = entry.name().map_err(damaged)?.replace('\\', "/");
            let name = relative_name(&written)
                .map_err(|why| refuse(format!("entry {written:?} {why}"), REPACK))?;
            let form = match written.ends_with('/') || name.is_empty() {
                true => Form::Folder,
                false if entry.is_symlink() => Form::Link,
                false => Form::File,
            };
            let size = entry.size();
            total = total.saturating_add(size);
            entries.push(Entry {
                index,
                name,
                size,
                form,
            });
        }
        if total > MAX_UNPACKED_BYTES {
            let limit = MAX_UNPACKED_BYTES >> 30;
            let cause = format!("it unpacks to {total} bytes, over the limit of {limit} GiB");
            return Err(refuse(cause, "keep large data outside the archive"));
        }
        let path = path.into();
        Ok(Archive { path, zip, entries })
    }

    /// The names of the files and links, with `/` between folders.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let files = self.entries.iter().filter(|e| e.form != Form::Folder);
        files.map(|entry| entry.name.as_str())
    }

    /// The contents of the entry `name`, if there is one.
    pub fn read(&mut self, name: &str) -> Result<Option<Vec<u8>>, ArchiveError> {
        let Some(entry) = self.entries.iter().rfind(|entry| entry.name == name) else {
            return Ok(None);
        };
        if entry.size > MAX_READ_BYTES {
            let cause = format!("{name} is over the limit of {} GiB", MAX_READ_BYTES >> 30);
            return Err(refusal(&self.path, cause, "export a smaller model"));
        }
        let mut bytes = Vec::new();
        copy(&mut self.zip, entry, &mut bytes).map_err(|e| failure(&self.path, entry, &e))?;
        Ok(Some(bytes))
    }

    /// Unpacks the wanted entries into `dir`. Files come out executable, since archives lose that bit.
    pub fn extract(
        &mut self,
        dir: &Path,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<(), ArchiveError> {
        // Links are made after every file and folder, so that nothing is written through one.
        let mut links = Vec::new();
        for entry in self.entries.iter().filter(|entry| is_wanted(&entry.name)) {
            let target = write(&mut self.zip, entry, &dir.join(&entry.name));
            if let Some(target) = target.map_err(|e| failure(&self.path, entry, &e))? {
                links.push((entry, target));
            }
        }
        // Windows has no use for them: they are part of the binaries for other systems.
        for (entry, target) in links.into_iter().filter(|_| !cfg!(windows)) {
            if !stays_inside(&entry.name, &target) {
                let name = &entry.name;
                let cause = format!("link {name:?} may lead out of the archive, to {target:?}");
                return Err(refusal(&self.path, cause, REPACK));
            }
            fmi_os::file::link(target.as_ref(), &dir.join(&entry.name))
                .map_err(|e| failure(&self.path, entry, &e))?;
        }
        Ok(())
    }
}

fn refusal(path: &Path, cause: String, remedy: &'static str) -> ArchiveError {
    let path = path.into();
    ArchiveError {
        path,
        cause,
        remedy,
    }
}

fn failure(path: &Path, entry: &Entry, error: &io::Error) -> ArchiveError {
    let remedy = match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "free some space, or set TMPDIR to a larger disk"
        }
        _ => "copy the file again, or pack it again with deflate and no password",
    };
    let cause = format!("cannot unpack {:?}: {error}", entry.name);
    refusal(path, cause, remedy)
}

fn parts(name: &str) -> impl Iterator<Item = &str> {
    name.split('/').filter(|part| !matches!(*part, "" | "."))
}

fn relative_name(written: &str) -> Result<String, String> {
    let parts: Vec<&str> = parts(written).collect();
    // On Windows a colon names a drive, and dots and spaces at the end of a name are dropped.
    let is_special =
        |part: &&str| part.contains(':') || part.trim_end_matches(['.', ' ']).is_empty();
    if parts.contains(&"..") || cfg!(windows) && parts.iter().any(is_special) {
        return Err("leads out of the archive".into());
    }
    if parts.len() > MAX_DEPTH + 1 {
        return Err(format!("lies deeper than the limit of {MAX_DEPTH} folders"));
    }
    Ok(parts.join("/"))
}

/// A link may climb its own real folders and then only descend: after another link, `..` could
/// lead anywhere.
fn stays_inside(link: &str, target: &str) -> bool {
    let climbs = parts(target).take_while(|&part| part == "..").count();
    !target.starts_with('/')
        && climbs < parts(link).count()
        && parts(target).skip(climbs).all(|part| part != "..")
}

/// Writes a file or folder. For a link, makes its folder and returns its target.
fn write(zip: &mut Zip, entry: &Entry, to: &Path) -> io::Result<Option<String>> {
    if entry.form == Form::Folder {
        return fs::create_dir_all(to).map(|()| None);
    }
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    if entry.form == Form::Link {
        let mut target = String::new();
        zip.by_index(entry.index)?
            .take(MAX_LINK_BYTES)
            .read_to_string(&mut target)?;
        return Ok(Some(target));
    }
    let mut file = File::create(to)?;
    fmi_os::file::make_executable(&file)?;
    copy(zip, entry, &mut file).map(|()| None)
}

/// Holds an entry to its declared size, on which the limits were checked.
fn copy(zip: &mut Zip, entry: &Entry, to: &mut impl io::Write) -> io::Result<()> {
    let data = zip.by_index(entry.index)?.take(entry.size + 1);
    let buffer = entry.size.clamp(1, 1 << 17) as usize;
    if io::copy(&mut BufReader::with_capacity(buffer, data), to)? == entry.size {
        Ok(())
    } else {
        Err(io::Error::other("its size is not the declared one"))
    }
}
