fn main() -> std::process::ExitCode {
    downslope_cli::run(std::env::args_os())
}
