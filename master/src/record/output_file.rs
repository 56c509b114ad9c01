//! A file that one run writes. It is locked from the start, and left alone until the first write.

use std::fs::{File, TryLockError};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use fmi_sim::Failure;

/// How long a full pipe that refuses to block is left to its reader.
const FULL_PIPE_NAP: Duration = Duration::from_micros(500);

enum Contents {
    /// We made the file, and have written nothing to it.
    Nothing,
    /// What it held before, which the first write replaces.
    Earlier {
        /// But for so many bytes at its start.
        kept: u64,
    },
    Ours,
}

pub struct OutputFile {
    file: File,
    /// `None` for standard output.
    path: Option<PathBuf>,
    contents: Contents,
}

impl OutputFile {
    /// Fails now if the file cannot be written, or if another run is writing it.
    pub fn claim(path: &Path) -> Result<OutputFile, Failure> {
        let unwritable = |error| Failure::cannot_write(path, error);
        let is_new = path.symlink_metadata().is_err();
        let mut options = File::options();
        let file = options.write(true).create(true).truncate(false).open(path);
        let file = file.map_err(unwritable)?;
        // Devices and pipes are meant to be shared. Windows has no metadata of a device.
        let is_device = fmi_os::file::is_device(path);
        let is_file = !is_device && file.metadata().map_err(unwritable)?.is_file();
        if is_file && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(Failure::input(format!(
                "another run is writing {}\n  wait for it, or choose another name",
                path.display()
            )));
        }
        // A run that wrote nothing has removed it since we opened it.
        if is_file && !path.exists() {
            return OutputFile::claim(path);
        }
        let contents = match (is_file, is_new) {
            (true, true) => Contents::Nothing,
            (true, false) => Contents::Earlier { kept: 0 },
            (false, _) => Contents::Ours,
        };
        Ok(OutputFile {
            file,
            path: Some(path.into()),
            contents,
        })
    }

    pub fn standard_output() -> io::Result<OutputFile> {
        Ok(OutputFile {
            file: fmi_os::file::standard_output()?,
            path: None,
            contents: Contents::Ours,
        })
    }

    /// Has the first write follow so many bytes of what the file holds.
    pub fn keep(&mut self, bytes: u64) {
        self.contents = Contents::Earlier { kept: bytes };
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// `result.csv`, or `standard output`.
    pub fn name(&self) -> String {
        self.path()
            .map_or("standard output".into(), |path| path.display().to_string())
    }

    /// Writes all that the file is to hold.
    pub fn fill(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let name = self.name();
        let mut out = BufWriter::new(self);
        write(&mut out)
            .and_then(|()| out.flush())
            .map_err(|error| Failure::cannot_write(name.as_ref(), error))
    }

    /// Appends records that end at these offsets, and returns how many are in the file. The part of
    /// one that a full disk took is removed again.
    pub fn append(&mut self, bytes: &[u8], ends: &[usize]) -> (usize, io::Result<()>) {
        let mut done = 0;
        while done < bytes.len() {
            let error = match self.write(&bytes[done..]) {
                Ok(0) => io::ErrorKind::WriteZero.into(),
                Ok(count) => {
                    done += count;
                    continue;
                }
                Err(error) => error,
            };
            let whole = ends.partition_point(|&end| end <= done);
            let _ = self.take_back(done - ends[..whole].last().unwrap_or(&0));
            return (whole, Err(error));
        }
        (ends.len(), Ok(()))
    }

    fn take_back(&mut self, bytes: usize) -> io::Result<()> {
        let end = self.file.stream_position()?;
        // Standard output may be a file that others append to.
        if bytes > 0 && end == self.file.metadata()?.len() {
            let length = end.saturating_sub(bytes as u64);
            self.file.set_len(length)?;
            self.file.seek(SeekFrom::Start(length))?;
        }
        Ok(())
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Emptying even a new file would make ext4 write it out as it is closed.
        if let Contents::Earlier { kept } = self.contents {
            self.file.set_len(kept)?;
            self.file.seek(SeekFrom::Start(kept))?;
        }
        self.contents = Contents::Ours;
        loop {
            let written = self.file.write(bytes);
            match written.as_ref().map_err(io::Error::kind) {
                Err(io::ErrorKind::WouldBlock) => std::thread::sleep(FULL_PIPE_NAP),
                Err(io::ErrorKind::Interrupted) => {}
                _ => return written,
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for OutputFile {
    fn drop(&mut self) {
        if let (Some(path), Contents::Nothing) = (&self.path, &self.contents) {
            let _ = std::fs::remove_file(path);
        }
    }
}
