fn main() -> std::process::ExitCode {
    fmi_master::cli::node()
}
