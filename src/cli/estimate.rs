//! What `train --dry-run` prints.

use paperdeck_train::Estimate;

/// A column a model.
pub fn table(estimates: &[Estimate]) -> String {
    type Cell = fn(&Estimate) -> String;
    let rows: [(&str, Cell); 12] = [
        ("", |it| it.model.into()),
        ("Training examples", |it| it.examples.to_string()),
        ("Validation examples", |it| {
            it.validation_examples.to_string()
        }),
        ("Source tokens an epoch", |it| it.source_tokens.to_string()),
        ("Target tokens an epoch", |it| it.target_tokens.to_string()),
        ("Truncated sources", |it| it.cut_sources.to_string()),
        ("Truncated targets", |it| it.cut_targets.to_string()),
        ("Steps", |it| it.steps.to_string()),
        ("Trained parameters", |it| it.trained_parameters.to_string()),
        ("Size of a checkpoint", |it| size(it.checkpoint_bytes)),
        ("Estimated memory", |it| size(it.memory_bytes)),
        ("Estimated time", |it| duration(it.seconds)),
    ];
    let lines = rows.map(|(name, cell)| {
        let cells: String = estimates
            .iter()
            .map(|it| format!("{:>14}", cell(it)))
            .collect();
        format!("{name:<22}{cells}\n")
    });
    let total = duration(estimates.iter().map(|it| it.seconds).sum());
    format!(
        "{}\nAbout {total} in all, not counting generation or saving. Nothing was trained or written.",
        lines.concat()
    )
}

fn size(bytes: f64) -> String {
    if bytes < 1e8 {
        format!("{:.1} MB", bytes / 1e6)
    } else {
        format!("{:.1} GB", bytes / 1e9)
    }
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..100.0 => format!("{:.0} s", seconds.ceil()),
        ..6000.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}
