//! Rust's standard library imports `ProcessPrng` from a library that Wine 8.0 lacks, so no program
//! would start there. The linker takes these in place of the import.

type Fill = unsafe extern "system" fn(*mut u8, usize) -> i32;

#[link(name = "advapi32")]
unsafe extern "system" {
    /// Better known as `RtlGenRandom`. On Windows it calls `ProcessPrng` itself.
    fn SystemFunction036(bytes: *mut u8, count: u32) -> u8;
}

#[unsafe(export_name = "ProcessPrng")]
unsafe extern "system" fn fill(bytes: *mut u8, count: usize) -> i32 {
    // SAFETY: the caller passes that many bytes.
    u32::try_from(count).map_or(0, |count| unsafe { SystemFunction036(bytes, count) }.into())
}

#[used]
#[unsafe(export_name = "__imp_ProcessPrng")]
static PROCESS_PRNG: Fill = fill;
