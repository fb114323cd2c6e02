//! paperdeck's side of `benches/speed.py`, for the work that no command times by itself. It reads
//! one job as JSON and prints a list of measurements.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use paperdeck_checkpoints::{Checkpoint, Decoding};
use paperdeck_model::{BackendKind, Precision, Source};
use pulp::{Simd, WithSimd};
use serde::Deserialize;

#[path = "../src/allocator.rs"]
mod allocator;

#[derive(Deserialize)]
struct Job {
    work: Work,
    model: PathBuf,
    source: Vec<u32>,
    target_tokens: usize,
    beams: usize,
    precision: String,
    repeats: usize,
    threads: usize,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Work {
    Peak,
    Encode,
    Generate,
}

fn main() -> Result<()> {
    allocator::set_up();
    let Some(path) = std::env::args().nth(1).filter(|it| it != "--bench") else {
        println!("Run benches/speed.py, which drives this program.");
        return Ok(());
    };
    let job: Job = serde_json::from_slice(&std::fs::read(path)?)?;
    rayon::ThreadPoolBuilder::new()
        .num_threads(job.threads)
        .build_global()?;
    let measurements = match job.work {
        Work::Peak => (0..job.repeats).map(|_| peak_flops()).collect(),
        _ => time_network(&job)?,
    };
    println!("{}", serde_json::to_string(&measurements)?);
    Ok(())
}

fn time_network(job: &Job) -> Result<Vec<f64>> {
    let Checkpoint {
        description,
        weights,
    } = Checkpoint::load(&job.model)?;
    let mut engine = BackendKind::Flex.engine(&description.config, weights)?;
    if job.precision == "int8" {
        engine = engine.with_precision(Precision::Int8);
    }
    let length = job.target_tokens + 1;
    let asked = Decoding {
        beams: Some(job.beams),
        min_length: Some(length),
        max_length: Some(length),
        length_penalty: Some(2.0),
        no_repeat_ngram: Some(3),
    };
    let settings = description
        .generation
        .settings(asked, "the job", &description.config)?;
    let sources = [Source::new(job.source.clone())];
    (0..job.repeats)
        .map(|_| {
            let start = Instant::now();
            if job.work == Work::Encode {
                black_box(engine.encoded(&sources));
            } else {
                ensure!(engine.generate(&sources, &settings)?[0].len() == length);
            }
            Ok(start.elapsed().as_secs_f64())
        })
        .collect()
}

/// Floating-point operations a second, with every thread doing nothing but fused multiply-adds.
fn peak_flops() -> f64 {
    let start = Instant::now();
    let flops: usize = rayon::broadcast(|_| paperdeck_model::instruction_set().dispatch(Chains))
        .iter()
        .sum();
    flops as f64 / start.elapsed().as_secs_f64()
}

struct Chains;

impl WithSimd for Chains {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        // Enough independent chains to fill two four-cycle pipes, and few enough for 16 registers.
        const CHAINS: usize = 12;
        const ROUNDS: usize = 200_000_000;
        let (factor, term) = (
            simd.splat_f32s(black_box(0.5)),
            simd.splat_f32s(black_box(1.0)),
        );
        let mut sums = black_box([term; CHAINS]);
        for _ in 0..ROUNDS {
            for sum in &mut sums {
                *sum = simd.mul_add_e_f32s(*sum, factor, term);
            }
        }
        black_box(sums.map(|sum| simd.reduce_sum_f32s(sum)));
        2 * ROUNDS * CHAINS * S::F32_LANES
    }
}
