//! What the scores of many papers say together. Each result has a value in each place of a `Scores`.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::Scores;

const RESAMPLES: usize = 2000;

pub fn mean(all: &[Scores]) -> Scores {
    Scores::by_column(all, |value| average(all.iter().map(value)))
}

/// The sample standard deviation. It is not a number for fewer than two.
pub fn deviation(all: &[Scores]) -> Scores {
    Scores::by_column(all, |value| variance(all.iter().map(value)).sqrt())
}

/// Two-sided p-values of a paired t-test, as SciPy's `ttest_rel`. As there, a value is not a number
/// for fewer than two papers, or where no paper's scores differ.
pub fn paired_p_values(these: &[Scores], those: &[Scores]) -> Scores {
    Scores::by_column(these, |value| {
        let differences = these.iter().zip(those).map(|(a, b)| value(a) - value(b));
        let count = differences.len() as f64;
        let t = average(differences.clone()) / (variance(differences) / count).sqrt();
        match StudentsT::new(0.0, 1.0, count - 1.0) {
            Ok(distribution) if !t.is_nan() => 2.0 * distribution.sf(t.abs()),
            _ => f64::NAN,
        }
    })
}

/// Of a mean, at 95%.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Interval {
    pub low: Scores,
    pub high: Scores,
}

/// The percentile bootstrap over papers.
pub fn bootstrap(all: &[Scores], seed: u64) -> Interval {
    let mut generator = ChaCha8Rng::seed_from_u64(seed);
    let resampled = (0..RESAMPLES).map(|_| {
        let drawn = all
            .iter()
            .map(|_| all[generator.random_range(0..all.len())]);
        mean(&drawn.collect::<Vec<_>>())
    });
    let means: Vec<_> = resampled.collect();
    let [low, high] = [RESAMPLES / 40, RESAMPLES - 1 - RESAMPLES / 40].map(|rank| {
        Scores::by_column(all, |value| {
            let mut column: Vec<_> = means.iter().map(value).collect();
            *column.select_nth_unstable_by(rank, f64::total_cmp).1
        })
    });
    Interval { low, high }
}

fn average(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len().max(1) as f64;
    values.sum::<f64>() / count
}

fn variance(values: impl ExactSizeIterator<Item = f64> + Clone) -> f64 {
    let (centre, count) = (average(values.clone()), values.len() as f64);
    values.map(|it| (it - centre).powi(2)).sum::<f64>() / (count - 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn papers(f1: impl IntoIterator<Item = f64>) -> Vec<Scores> {
        f1.into_iter()
            .map(|it| Scores::by_column(&[], |_| it))
            .collect()
    }

    #[test]
    fn a_t_test_on_two_degrees_of_freedom_has_its_closed_form() {
        let (these, those) = (papers([0.2, 0.4, 0.6]), papers([0.1, 0.2, 0.3]));
        let t = 12f64.sqrt();
        let p = paired_p_values(&these, &those).rouge1.f1;
        assert!((p - (1.0 - t / (2.0 + t * t).sqrt())).abs() < 1e-12, "{p}");
        assert!(paired_p_values(&these, &these).rouge1.f1.is_nan());
        assert!(paired_p_values(&these[..1], &those[..1]).rouge1.f1.is_nan());
    }

    #[test]
    fn an_interval_is_about_two_standard_errors_each_way() {
        let all = papers((0..100).map(|at| f64::from(at) / 99.0));
        let [first, again, other] = [1, 1, 2].map(|seed| bootstrap(&all, seed));
        let reach = 1.96 * deviation(&all).rouge1.f1 / 10.0;
        assert!((first.low.rouge1.f1 - (0.5 - reach)).abs() < 0.006);
        assert!((first.high.rouge1.f1 - (0.5 + reach)).abs() < 0.006);
        assert!(first.low == again.low && first.low != other.low);
    }
}
