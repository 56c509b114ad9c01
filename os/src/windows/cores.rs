use std::os::windows::io::{AsRawHandle, OwnedHandle};

use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetCurrentProcessorNumber, GetProcessAffinityMask, OpenThread,
    SetThreadAffinityMask, THREAD_QUERY_INFORMATION, THREAD_SET_INFORMATION,
};

use super::handles::own;

const CORES_IN_A_GROUP: usize = usize::BITS as usize;

pub struct Thread(OwnedHandle);

fn process_mask() -> usize {
    let (mut process, mut system) = (0, 0);
    // SAFETY: it only fills in the two masks.
    unsafe { GetProcessAffinityMask(GetCurrentProcess(), &mut process, &mut system) };
    process
}

pub fn allowed() -> Vec<usize> {
    // SAFETY: it takes no pointer.
    let (mask, here) = (process_mask(), unsafe { GetCurrentProcessorNumber() }
        as usize);
    let cores = (here..CORES_IN_A_GROUP).chain(0..here);
    cores.filter(|core| mask >> core & 1 == 1).collect()
}

pub fn threads(process: u32) -> Vec<Thread> {
    let mut entry = THREADENTRY32 {
        dwSize: size_of::<THREADENTRY32>() as u32,
        ..Default::default()
    };
    let (mut found, access) = (
        Vec::new(),
        THREAD_QUERY_INFORMATION | THREAD_SET_INFORMATION,
    );
    // SAFETY: the entry gives its own size, and each handle is new.
    unsafe {
        let Ok(snapshot) = own(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0)) else {
            return found;
        };
        let mut has_entry = Thread32First(snapshot.as_raw_handle(), &mut entry);
        while has_entry != 0 {
            if entry.th32OwnerProcessID == process {
                found.extend(own(OpenThread(access, 0, entry.th32ThreadID)).map(Thread));
            }
            has_entry = Thread32Next(snapshot.as_raw_handle(), &mut entry);
        }
    }
    found
}

/// It would gain nothing, since what a thread starts does not inherit its cores.
pub fn stay_on(_core: usize) {}

/// A new thread inherits its process's cores, and not those of the thread that starts it.
pub struct Pin(Vec<Thread>);

impl Pin {
    pub fn new(threads: Vec<Thread>, core: usize) -> Option<Pin> {
        let only = 1usize.checked_shl(core as u32)? & process_mask();
        (only != 0).then(|| {
            move_threads(&threads, only);
            Pin(threads)
        })
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        move_threads(&self.0, process_mask());
    }
}

fn move_threads(threads: &[Thread], mask: usize) {
    for thread in threads {
        // SAFETY: the thread's handle is open.
        unsafe { SetThreadAffinityMask(thread.0.as_raw_handle(), mask) };
    }
}
