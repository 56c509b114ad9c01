use std::io;
use std::ops::Range;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::ptr::null;

use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::System::Memory::{
    CreateFileMappingW, FILE_MAP_WRITE, MEMORY_MAPPED_VIEW_ADDRESS, MapViewOfFile,
    OpenFileMappingW, PAGE_READWRITE, UnmapViewOfFile,
};

use super::handles::{check, own, wide};

const PAGE_BYTES: usize = 4096;

/// A section of the paging file, with a random name in this session.
pub struct SharedMemory {
    _section: OwnedHandle,
    name: PathBuf,
    address: usize,
    bytes: usize,
}

impl SharedMemory {
    pub fn create(bytes: usize) -> io::Result<SharedMemory> {
        let name = format!(r"Local\fmi-master/memory/{:x}", crate::random_id()?);
        let (high, low, text) = ((bytes as u64 >> 32) as u32, bytes as u32, wide(&name));
        let paging_file = INVALID_HANDLE_VALUE;
        // SAFETY: the name ends in a zero, and the handle is new.
        let section = unsafe {
            own(CreateFileMappingW(
                paging_file,
                null(),
                PAGE_READWRITE,
                high,
                low,
                text.as_ptr(),
            ))
        };
        SharedMemory::map(section?, name.into(), bytes)
    }

    pub fn open(path: &Path, bytes: usize) -> io::Result<SharedMemory> {
        if super::linux::kernel().is_some() {
            let file = std::fs::File::options().read(true).write(true).open(path)?;
            // SAFETY: the file is open, and the handle is new.
            let section = unsafe {
                own(CreateFileMappingW(
                    file.as_raw_handle(),
                    null(),
                    PAGE_READWRITE,
                    0,
                    0,
                    null(),
                ))
            };
            return SharedMemory::map(section?, path.into(), bytes);
        }
        // SAFETY: the name ends in a zero, and the handle is new.
        let section = unsafe { own(OpenFileMappingW(FILE_MAP_WRITE, 0, wide(path).as_ptr())) };
        SharedMemory::map(section?, path.into(), bytes)
    }

    fn map(section: OwnedHandle, name: PathBuf, bytes: usize) -> io::Result<SharedMemory> {
        // SAFETY: the section is open. The call fails if it is smaller than that.
        let view = unsafe { MapViewOfFile(section.as_raw_handle(), FILE_MAP_WRITE, 0, 0, bytes) };
        check((!view.Value.is_null()).into())?;
        Ok(SharedMemory {
            _section: section,
            name,
            address: view.Value.expose_provenance(),
            bytes,
        })
    }

    pub fn path(&self) -> PathBuf {
        self.name.clone()
    }

    #[inline]
    pub fn start(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    pub fn populate(&self, bytes: Range<usize>) {
        for offset in (bytes.start..bytes.end.min(self.bytes)).step_by(PAGE_BYTES) {
            // SAFETY: the byte lies within the view, and its value is not used.
            unsafe { self.start().add(offset).read_volatile() };
        }
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        let view = MEMORY_MAPPED_VIEW_ADDRESS {
            Value: self.start().cast(),
        };
        // SAFETY: the view is this value's own.
        unsafe { UnmapViewOfFile(view) };
    }
}
