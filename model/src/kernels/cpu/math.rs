//! Scalar functions without branches or calls, which the compiler turns into vector code.

const LANES: usize = 16;

/// `e^x` to two units in the last place, for `x < 88`. Results that no softmax could notice are
/// flushed to zero, because their products would be subnormal, and slow.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding this leaves the nearest integer, plus the exponent's bias, in the low bits.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = -2.121_944_4e-4;
    let rounded = x.mul_add(std::f32::consts::LOG2_E, ROUNDER);
    let power = rounded - ROUNDER;
    let rest = power.mul_add(-LN_2_LOW, power.mul_add(-LN_2_HIGH, x));
    let mut series = 1.0 / 5040.0f32;
    for term in [
        1.0 / 720.0,
        1.0 / 120.0,
        1.0 / 24.0,
        1.0 / 6.0,
        0.5,
        1.0,
        1.0,
    ] {
        series = series.mul_add(rest, term);
    }
    let value = series * f32::from_bits(rounded.to_bits() << 23);
    if x < -60.0 { 0.0 } else { value }
}

/// The standard normal distribution function and density (Abramowitz and Stegun, 26.2.17).
#[inline(always)]
fn normal(x: f32) -> (f32, f32) {
    let density = 0.398_942_3 * exp(-0.5 * x * x);
    let t = 1.0 / x.abs().mul_add(0.231_641_9, 1.0);
    let mut series = 1.330_274_5f32;
    for term in [-1.821_255_9, 1.781_477_9, -0.356_563_78, 0.319_381_54] {
        series = series.mul_add(t, term);
    }
    let tail = density * series * t;
    (if x < 0.0 { tail } else { 1.0 - tail }, density)
}

#[inline(always)]
pub fn gelu(x: f32) -> f32 {
    x * normal(x).0
}

#[inline(always)]
pub fn gelu_slope(x: f32) -> f32 {
    let (distribution, density) = normal(x);
    x.mul_add(density, distribution)
}

/// The nearest integer to a small `x`. A cast would saturate, which does not vectorise.
#[inline(always)]
pub fn nearest(x: f32) -> i32 {
    const ROUNDER: f32 = 12_582_912.0;
    (x + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i32
}

/// The larger of two, in one instruction: unlike `f32::max`, it does not look for NaN.
#[inline(always)]
pub fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// `Σ term(a[i], b[i])`, in independent lanes: the compiler may not reorder a plain sum.
#[inline(always)]
fn sum_pairs(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let mut total = lanes.iter().sum();
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        total += term(a, b);
    }
    total
}

#[inline(always)]
pub fn sum(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    sum_pairs(
        values,
        values,
        #[inline(always)]
        |value, _| term(value),
    )
}

#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    sum_pairs(a, b, |a, b| a * b)
}

#[inline(always)]
pub fn maximum(values: &[f32]) -> f32 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut lanes = [f32::NEG_INFINITY; LANES];
    for chunk in chunks {
        for lane in 0..LANES {
            lanes[lane] = larger(chunk[lane], lanes[lane]);
        }
    }
    (lanes.iter().chain(rest)).fold(f32::NEG_INFINITY, |most, &value| larger(value, most))
}

#[inline(always)]
pub fn log_sum_exp(values: &[f32]) -> f32 {
    let most = maximum(values);
    let total = sum(
        values,
        #[inline(always)]
        |value| exp(value - most),
    );
    most + total.ln()
}

/// `target += factor × source`.
#[inline(always)]
pub fn add_scaled(target: &mut [f32], factor: f32, source: &[f32]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target = source.mul_add(factor, *target);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_follows_the_standard_library() {
        for step in -5900..8000 {
            let x = step as f32 / 100.0;
            let error = (f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs();
            assert!(error < 2.4e-7, "exp({x}) is off by {error}");
        }
        assert_eq!(exp(f32::NEG_INFINITY), 0.0);
        assert!(exp(f32::NAN).is_nan());
    }
}
