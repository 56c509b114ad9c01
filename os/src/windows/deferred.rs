//! Loading `user32.dll` starts Windows' graphics, which under Wine takes several times as long as all
//! the rest of a node's start. Only the live view needs it, for the keyboard's layout. The linker
//! takes these functions in place of the imports, so it is loaded once one is called.

use std::ffi::c_void;

use windows_sys::Win32::System::LibraryLoader::{GetProcAddress, LoadLibraryW};

use super::handles::wide;

type Pointer = *mut c_void;

fn find(name: &str) -> Pointer {
    // SAFETY: both names end in a zero, and the library is the system's own.
    let function = unsafe {
        let library = LoadLibraryW(wide("user32.dll").as_ptr());
        GetProcAddress(library, format!("{name}\0").as_ptr())
    };
    function.expect("every Windows has this function") as Pointer
}

macro_rules! defer {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        const _: () = {
            type Function = unsafe extern "system" fn($($type),*) -> $result;

            #[unsafe(export_name = stringify!($name))]
            unsafe extern "system" fn forward($($argument: $type),*) -> $result {
                let function = find(stringify!($name));
                // SAFETY: that is the function's type, and the arguments are its caller's.
                unsafe { std::mem::transmute::<Pointer, Function>(function)($($argument),*) }
            }

            #[used]
            #[unsafe(export_name = concat!("__imp_", stringify!($name)))]
            static IMPORT: Function = forward;
        };
    )*};
}

defer! {
    GetForegroundWindow() -> Pointer;
    GetKeyboardLayout(thread: u32) -> Pointer;
    GetWindowThreadProcessId(window: Pointer, process: Pointer) -> u32;
    ToUnicodeEx(
        key: u32, code: u32, state: Pointer, text: Pointer, length: i32, flags: u32, layout: Pointer
    ) -> i32;
}
