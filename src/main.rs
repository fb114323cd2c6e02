/// Training frees and allocates gigabytes a step. The system's allocator returns them to the
/// kernel each time, and then faults every page in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    paperdeck::cli::main()
}
