//! The `throng-loadtest` command.

fn main() -> std::process::ExitCode {
    throng_loadtest::cli::main()
}
