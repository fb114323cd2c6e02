use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use paperdeck_checkpoints::{Hub, Parts, Tokenizer};
use paperdeck_data::{Dataset, Kind, Rules, Stats, symbol_shares};
use paperdeck_eval::{Curve, line_plots};
use paperdeck_files::write_atomically;

use crate::builtin;
use crate::cli::WrongCall;
use crate::cli::flags::RulesFlag;
use crate::cli::output::{print, print_json};
use crate::cli::overwrite::Inputs;

/// Print a dataset's sizes and mean lengths, as the thesis's tables do
#[derive(clap::Args)]
#[command(after_help = "Example: paperdeck data stats sciduet --plot symbols.svg")]
pub struct Args {
    /// A folder from `data import` or `data build`
    dataset: PathBuf,
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
    /// Draw each paper's and each talk's share of symbols, by topic
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// How headings become topics
    #[arg(long, default_value = "thesis")]
    rules: RulesFlag,
    /// The hub name or folder of the model whose tokens are counted
    #[arg(long, value_name = "M", default_value = "facebook/bart-base")]
    tokenizer: String,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let dataset = builtin::dataset(&self.dataset)?;
        if let Some(path) = &self.plot {
            Inputs::new(dataset.files(&self.dataset)).ensure_spared(path)?;
            plot(&dataset, self.rules.into(), path)?;
        }
        let folder = Hub::from_environment().locate(&self.tokenizer, Parts::WithoutWeights)?;
        let tokenizer = Tokenizer::of_model(&folder)?;
        let count = |text: &str| tokenizer.ids(text).map(|ids| ids.len());
        let stats = Stats::measure(&dataset, self.rules.into(), count)?;
        if self.json {
            print_json(&stats)
        } else {
            print(&stats.to_string())
        }
    }
}

/// The thesis's Figure 3.4. Each curve is sorted, so that it shows where a threshold would cut.
fn plot(dataset: &Dataset, rules: Rules, path: &Path) -> Result<()> {
    let is_svg = path
        .extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("svg"));
    ensure!(
        is_svg,
        WrongCall(format!(
            "{}: the plot is an SVG file; give it that extension",
            path.display()
        ))
    );
    let [papers, talks] = [Kind::Paper, Kind::Talk].map(|kind| {
        let curves = symbol_shares(dataset, rules, kind)
            .into_iter()
            .map(|(topic, mut shares)| {
                shares.sort_by(|a, b| b.total_cmp(a));
                let points = (1..)
                    .map(f64::from)
                    .zip(shares.into_iter().map(|it| 100.0 * it));
                Curve {
                    name: topic.name(),
                    points: points.collect(),
                }
            });
        curves.collect::<Vec<_>>()
    });
    let svg = line_plots(
        [
            "documents, from the most symbols to the fewest",
            "symbols in a sentence (%)",
        ],
        &[("Papers", &papers), ("Slides", &talks)],
    );
    Ok(write_atomically(path, svg.as_bytes())?)
}
