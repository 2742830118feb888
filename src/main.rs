fn main() -> std::process::ExitCode {
    shaderglot::cli::run()
}
