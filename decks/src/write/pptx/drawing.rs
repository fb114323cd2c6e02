//! The DrawingML that every part shares.

pub const NAMESPACES: &str = r#"xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships" xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main""#;

/// Opens every list of shapes.
pub const TREE: &str = r#"<p:spTree><p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr><p:grpSpPr/>"#;

pub const EMU_A_POINT: f64 = 12_700.0;

/// An `a:xfrm` element.
pub fn transform(area: kurbo::Rect) -> String {
    let [x, y, width, height] = [
        area.x0,
        area.y0,
        area.width().max(0.0),
        area.height().max(0.0),
    ]
    .map(|it| (it * EMU_A_POINT).round() as i64);
    format!(r#"<a:xfrm><a:off x="{x}" y="{y}"/><a:ext cx="{width}" cy="{height}"/></a:xfrm>"#)
}
