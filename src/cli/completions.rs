use anyhow::Result;
use clap_complete::Shell;

use super::output::print;

/// Print a script with which a shell completes commands and flags
#[derive(clap::Args)]
#[command(after_help = "Example: source <(paperdeck completions bash)")]
pub struct Args {
    /// The shell that the script is for
    shell: Shell,
}

impl Args {
    pub fn run(self, mut command: clap::Command) -> Result<()> {
        // clap_complete panics if it cannot write, as on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "paperdeck", &mut script);
        print(&String::from_utf8(script)?)
    }
}
