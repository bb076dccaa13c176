//! The `samebits` command.

fn main() -> std::process::ExitCode {
    samebits::main()
}
