//! The root of the built-in models' shared library, which `build.rs` compiles.
//!
//! It leaves out the standard library, and so is small and has no static variables.

#![no_std]

extern crate alloc;

mod kit;
mod models;
mod runtime;

use core::alloc::{GlobalAlloc, Layout};
use models::instantiate;

// SAFETY: these are the C library's signatures, and those marked safe are sound for any argument.
#[link(name = "c")]
unsafe extern "C" {
    safe fn abort() -> !;
    safe fn aligned_alloc(alignment: usize, size: usize) -> *mut u8;
    fn free(block: *mut u8);
}

struct Malloc;

// SAFETY: `aligned_alloc` returns null or a fresh block of the size and alignment asked for.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        aligned_alloc(layout.align().max(size_of::<usize>()), layout.size())
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the caller got `block` from `alloc`.
        unsafe { free(block) }
    }
}

#[global_allocator]
static ALLOCATOR: Malloc = Malloc;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}
