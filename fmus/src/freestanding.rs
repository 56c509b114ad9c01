//! What a library needs in place of Rust's standard library. Without that, it is small, has no
//! static variables, and imports nothing that touches the state of its process.

use core::alloc::{GlobalAlloc, Layout};

// SAFETY: these are the C library's signatures, and those marked safe are sound for any argument.
#[cfg_attr(unix, link(name = "c"))]
#[cfg_attr(target_env = "msvc", link(name = "msvcrt"))]
unsafe extern "C" {
    safe fn abort() -> !;
    safe fn malloc(size: usize) -> *mut u8;
    fn realloc(block: *mut u8, size: usize) -> *mut u8;
    fn free(block: *mut u8);
}

const MALLOC_ALIGNMENT: usize = 2 * size_of::<usize>();

struct Malloc;

// SAFETY: C's allocator returns null or a block of the size asked for, aligned for any scalar.
// A larger alignment is refused.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match layout.align() <= MALLOC_ALIGNMENT {
            true => malloc(layout.size().max(layout.align())),
            false => core::ptr::null_mut(),
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller got `block` from this allocator.
        unsafe { realloc(block, size.max(layout.align())) }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the caller got `block` from this allocator.
        unsafe { free(block) }
    }
}

#[global_allocator]
static ALLOCATOR: Malloc = Malloc;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}
