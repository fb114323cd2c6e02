//! A page, as its lines and drawings.

use kurbo::Rect;

use super::content::Drawing;
use super::lines::Line;

/// In points, from the top left corner.
pub struct Page {
    pub bounds: Rect,
    pub lines: Vec<Line>,
    pub drawings: Vec<Drawing>,
}
