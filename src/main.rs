mod allocator;

fn main() -> std::process::ExitCode {
    allocator::set_up();
    paperdeck::cli::main()
}
