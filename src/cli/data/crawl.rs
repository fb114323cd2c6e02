use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use paperdeck_files::resolved;
use paperdeck_readers::collect::{Crawl, Tally, VOLUMES};

use crate::cli::output::print;

/// Download the ACL Anthology's papers that have a talk, with their talks
#[derive(clap::Args)]
#[command(after_help = "Example: paperdeck data crawl P18 P19 2020.acl -o pairs")]
pub struct Args {
    /// Collections' ids, or their XML as files, folders or addresses
    #[arg(required = true, value_name = "VOLUME")]
    volumes: Vec<PathBuf>,
    /// Gets papers/ and slides/; what is there already is kept
    #[arg(long, short, value_name = "FOLDER")]
    output: PathBuf,
    /// Seconds between requests
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds)]
    delay: Duration,
    /// Only the first N pairs
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Where the papers and talks are served [default: https://aclanthology.org]
    #[arg(long)]
    url: Option<String>,
    /// Where the collections' XML files are served
    #[arg(long, value_name = "URL", default_value = VOLUMES)]
    volumes_url: String,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|it| (0.0..=3600.0).contains(it));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("give a number from 0 to 3600")
}

impl Args {
    pub fn run(self) -> Result<()> {
        let crawl = Crawl {
            volumes: &self.volumes,
            output: &resolved(&self.output),
            site: self.url.as_deref(),
            volumes_site: &self.volumes_url,
            pause: self.delay,
            limit: self.limit,
        };
        let Tally {
            fetched,
            kept,
            failed,
        } = crawl.run()?;
        let folder = self.output.display();
        print(&format!(
            "{folder}: {fetched} pairs downloaded, {kept} there already, {failed} failed"
        ))?;
        ensure!(
            failed == 0,
            "{folder}: {failed} pairs are missing; the same call tries those again, and `data build` takes the rest"
        );
        Ok(())
    }
}
