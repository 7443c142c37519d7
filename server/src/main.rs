//! The `throng` command.

fn main() -> std::process::ExitCode {
    throng_server::cli::main()
}
