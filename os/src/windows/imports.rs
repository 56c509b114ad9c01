//! The table through which this program calls the functions of system libraries.

use std::ffi::CStr;
use std::ptr::null_mut;

use windows_sys::Win32::System::Diagnostics::Debug::{
    IMAGE_DIRECTORY_ENTRY_IAT, IMAGE_NT_HEADERS64,
};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GetModuleHandleExW, GetModuleHandleW, GetProcAddress,
};
use windows_sys::Win32::System::Memory::{PAGE_EXECUTE_READWRITE, VirtualProtect};

use super::handles::{check, wide};

/// Where the first header of an image gives the offset of the second.
const HEADERS_OFFSET: usize = 0x3C;

/// Has the program or library that holds `ours` call it in place of the system's function, whose
/// address is returned. Other libraries, such as FMUs, are not affected.
///
/// # Safety
/// `ours` is the address of a function of the same type.
pub unsafe fn replace(library: &str, function: &CStr, ours: usize) -> Option<usize> {
    let (mut image, mut protection, mut found) = (null_mut(), 0, None);
    // SAFETY: a module's handle is the address of its image, whose headers say where its table is.
    unsafe {
        let library = GetModuleHandleW(wide(library).as_ptr());
        let theirs = GetProcAddress(library, function.as_ptr().cast())? as usize;
        let by_address = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
        check(GetModuleHandleExW(by_address, ours as _, &mut image)).ok()?;
        let offset = image.byte_add(HEADERS_OFFSET).cast::<u32>().read();
        let headers = &*image.byte_add(offset as usize).cast::<IMAGE_NT_HEADERS64>();
        let table = headers.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT as usize];
        let (start, bytes) = (
            image.byte_add(table.VirtualAddress as usize),
            table.Size as usize,
        );
        check(VirtualProtect(
            start,
            bytes,
            PAGE_EXECUTE_READWRITE,
            &mut protection,
        ))
        .ok()?;
        for entry in (0..bytes / size_of::<usize>()).map(|index| start.cast::<usize>().add(index)) {
            if entry.read_unaligned() == theirs {
                entry.write_unaligned(ours);
                found = Some(theirs);
            }
        }
        VirtualProtect(start, bytes, protection, &mut protection);
    }
    found
}
