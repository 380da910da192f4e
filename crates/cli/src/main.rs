//! The `prefrank` command.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::process::ExitCode;

/// The system's allocator, but a refusal is a plain error, where Rust would abort and dump core.
struct Plain;

#[global_allocator]
static ALLOCATOR: Plain = Plain;

fn granted(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        let message = b"error: the work does not fit in memory; give fewer rows, or more memory\n";
        std::io::stderr().write_all(message).ok();
        std::process::exit(1);
    }
    memory
}

// SAFETY: each call is passed on to `System` unchanged, and none unwinds.
unsafe impl GlobalAlloc for Plain {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` needs.
        granted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(memory, layout) }
    }
}

fn main() -> ExitCode {
    prefrank_cli::run(std::env::args_os()).into()
}
