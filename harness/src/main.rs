//! The `pine-conform` program. Its commands are in the library's `cli` folder.

/// Judging makes and drops many small values, and a Lua VM for each run of a script.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    pine_conform::cli::main()
}
