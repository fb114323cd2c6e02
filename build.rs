//! Tells the program which commit it was built from, for the records of `reproduce`.

use std::process::Command;

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| text.trim().to_owned())
}

fn main() {
    // A package that lies inside some other repository must not take its commit.
    let is_checkout = std::path::Path::new(".git").exists();
    let commit = git(&["rev-parse", "--short", "HEAD"]).filter(|_| is_checkout);
    let version = || format!("v{}", env!("CARGO_PKG_VERSION"));
    println!(
        "cargo::rustc-env=PAPERDECK_COMMIT={}",
        commit.unwrap_or_else(version)
    );
    let log = git(&["rev-parse", "--git-path", "logs/HEAD"])
        .filter(|it| is_checkout && std::path::Path::new(it).exists());
    println!(
        "cargo::rerun-if-changed={}",
        log.as_deref().unwrap_or("build.rs")
    );
}
