//! Writes a new dataset, and says what it holds.

use std::path::Path;

use anyhow::Result;
use paperdeck_data::Dataset;

use crate::cli::output::print;

pub fn save(dataset: &Dataset, output: &Path) -> Result<()> {
    dataset.save(output)?;
    let sizes: Vec<_> = dataset
        .sizes()
        .into_iter()
        .map(|(split, size)| format!("{size} {split}"))
        .collect();
    print(&format!(
        "{}: {} papers",
        output.display(),
        sizes.join(", ")
    ))
}
