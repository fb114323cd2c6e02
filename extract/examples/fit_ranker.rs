//! Prints `ranker.json`: weights from a dataset's training split, and the settings that score best
//! on its validation split.
//!
//! `cargo run --release -p paperdeck-extract --example fit_ranker DATASET`

use std::error::Error;
use std::path::PathBuf;

use paperdeck_data::{Dataset, Rules, Split};
use paperdeck_eval::{Rouge, Variant};
use paperdeck_extract::{Pool, Ranker};
use rayon::prelude::*;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(
        std::env::args_os()
            .nth(1)
            .ok_or("give a dataset's folder")?,
    );
    let dataset = Dataset::load(&folder)?;
    let papers = dataset.split(Split::Validation).iter();
    let papers: Vec<_> = papers
        .map(|it| (Pool::of(&it.paper, Rules::Default), it.talk.reference()))
        .collect();
    let mut tried = Vec::new();
    for penalty in [0.001, 0.03, 0.3] {
        let weights = Ranker::fit_weights(dataset.split(Split::Train), penalty);
        for (words, blocked_ngram) in [500, 600, 700, 800]
            .into_iter()
            .flat_map(|it| [(it, 3), (it, 4), (it, 5)])
        {
            let ranker = Ranker {
                words,
                blocked_ngram,
                penalty,
                weights: weights.clone(),
            };
            let [one, two] = mean_f1(&ranker, &papers);
            eprintln!(
                "penalty {penalty}, {words} words, no {blocked_ngram}-gram twice: {one:.2} / {two:.2}"
            );
            // ROUGE-2 is about a third of ROUGE-1, and should count for as much.
            tried.push((one + 3.0 * two, ranker));
        }
    }
    let best = tried
        .into_iter()
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .ok_or("nothing was tried")?;
    println!("{}", serde_json::to_string_pretty(&best.1)?);
    Ok(())
}

/// ROUGE-1 and ROUGE-2, in per cent.
fn mean_f1(ranker: &Ranker, papers: &[(Pool, String)]) -> [f64; 2] {
    let rouge = Rouge::new(Variant::Standard, true);
    let scores: Vec<_> = (papers.par_iter())
        .map(|(pool, reference)| rouge.score(&ranker.summary(pool).text(), reference))
        .collect();
    let sums = scores.iter().fold([0.0; 2], |sums, it| {
        [sums[0] + it.rouge1.f1, sums[1] + it.rouge2.f1]
    });
    sums.map(|sum| 100.0 * sum / scores.len() as f64)
}
