//! The `truespan` command.

/// Training frees and takes large buffers at every step, and the system's allocator would hand each
/// back to the kernel.
#[cfg(feature = "train")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    truespan::cli::main(std::env::args_os()).into()
}
