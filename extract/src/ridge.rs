//! Ridge regression through the origin.

/// The weights that minimise the mean squared error, plus `penalty` times the squared weights of
/// the features when each is scaled to a mean square of 1.
pub fn fit(rows: &[(Vec<f64>, f64)], penalty: f64) -> Vec<f64> {
    let width = rows.first().map_or(0, |it| it.0.len());
    // The normal equations, with their right side as a last column.
    let mut system = vec![vec![0.0; width + 1]; width];
    for (features, target) in rows {
        for (equation, own) in system.iter_mut().zip(features) {
            for (sum, other) in equation.iter_mut().zip(features.iter().chain([target])) {
                *sum += own * other;
            }
        }
    }
    for (index, equation) in system.iter_mut().enumerate() {
        equation[index] = equation[index] * (1.0 + penalty) + 1e-9;
    }
    // The matrix is positive definite, so no pivot is ever zero.
    for index in 0..width {
        let pivot: Vec<_> = system[index]
            .iter()
            .map(|it| it / system[index][index])
            .collect();
        for equation in &mut system {
            let factor = equation[index];
            equation
                .iter_mut()
                .zip(&pivot)
                .for_each(|(own, pivot)| *own -= factor * pivot);
        }
        system[index] = pivot;
    }
    system.into_iter().map(|equation| equation[width]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_found_and_a_penalty_flattens_it() {
        let rows =
            [[1.0, 0.0], [1.0, 1.0], [0.0, 3.0]].map(|[a, b]| (vec![a, b, 0.0], 2.0 * a - b));
        let exact = fit(&rows, 0.0);
        assert!(
            exact
                .iter()
                .zip([2.0, -1.0, 0.0])
                .all(|(a, b)| (a - b).abs() < 1e-6),
            "{exact:?}"
        );
        assert!((fit(&[(vec![5.0], 10.0)], 1.0)[0] - 1.0).abs() < 1e-6);
    }
}
