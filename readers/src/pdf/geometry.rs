//! Measures of boxes and sizes.

use kurbo::Rect;

/// The value with the most weight, to the nearest `step`.
pub fn commonest(weighted: impl Iterator<Item = (f64, usize)>, step: f64) -> Option<f64> {
    let mut weights = std::collections::BTreeMap::<i64, usize>::new();
    for (value, weight) in weighted {
        *weights.entry((value / step).round() as i64).or_default() += weight;
    }
    let heaviest = weights.into_iter().max_by_key(|it| it.1);
    heaviest.map(|it| it.0 as f64 * step)
}

/// How much of the horizontal axis two boxes share; negative, the gap between them.
pub fn across(a: Rect, b: Rect) -> f64 {
    a.x1.min(b.x1) - a.x0.max(b.x0)
}

/// The same on the vertical axis.
pub fn along(a: Rect, b: Rect) -> f64 {
    a.y1.min(b.y1) - a.y0.max(b.y0)
}
