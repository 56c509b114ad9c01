/* Rust's standard library imports this DLL, which Wine 8.0 lacks. The programs do without it, but
 * not the tests of those crates that leave out os/. */
#include <stddef.h>

unsigned char SystemFunction036(void *bytes, unsigned long count);

int ProcessPrng(void *bytes, size_t count) { return SystemFunction036(bytes, count); }
