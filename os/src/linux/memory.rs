use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use memmap2::{Advice, MmapRaw};
use rustix::fs::{MemfdFlags, Mode};

/// It starts as zeros, only its user can open it, and it goes away with its last process.
pub struct SharedMemory {
    file: File,
    map: MmapRaw,
}

impl SharedMemory {
    pub fn create(bytes: usize) -> io::Result<SharedMemory> {
        let file = File::from(rustix::fs::memfd_create("fmi-master", MemfdFlags::CLOEXEC)?);
        rustix::fs::fchmod(&file, Mode::RUSR | Mode::WUSR)?;
        file.set_len(bytes as u64)?;
        let map = MmapRaw::map_raw(&file)?;
        Ok(SharedMemory { file, map })
    }

    /// Opens another process's memory by its [`SharedMemory::path`].
    pub fn open(path: &Path, bytes: usize) -> io::Result<SharedMemory> {
        let file = File::options().read(true).write(true).open(path)?;
        let map = MmapRaw::map_raw(&file)?;
        if map.len() != bytes {
            return Err(io::Error::other("it was laid out for another run"));
        }
        Ok(SharedMemory { file, map })
    }

    /// Valid while this value lives.
    pub fn path(&self) -> PathBuf {
        format!("/proc/{}/fd/{}", std::process::id(), self.file.as_raw_fd()).into()
    }

    /// Its first byte, which is aligned to a page.
    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.map.as_mut_ptr()
    }

    /// Maps these bytes' pages now, not at their first use. A failure only costs time.
    pub fn populate(&self, bytes: Range<usize>) {
        let _ = (self.map).advise_range(Advice::PopulateWrite, bytes.start, bytes.len());
    }
}
