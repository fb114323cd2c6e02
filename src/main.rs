mod allocator;

fn main() -> std::process::ExitCode {
    allocator::keep_freed_memory();
    paperdeck::cli::main()
}
