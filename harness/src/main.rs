//! The `pine-conform` program. Its commands are in the library's `cli` folder.

fn main() -> std::process::ExitCode {
    pine_conform::cli::main()
}
