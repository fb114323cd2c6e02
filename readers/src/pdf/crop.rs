//! Pictures of a page's regions.

use std::sync::Arc;
use std::time::Duration;

use hayro::hayro_interpret::{InterpreterSettings, RenderContent};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::vello_cpu::{Pixmap, RasterizerSettings, RenderContext, Resources, TargetInit};
use hayro::{RenderCache, RenderSettings, render_into};
use hayro_syntax::Pdf;
use hayro_syntax::object::{Dict, Stream};
use hayro_syntax::page::Page;
use kurbo::{Affine, Rect};
use paperdeck_files::guarded;

/// Pixels a point: 288 dots an inch, and fewer where that would pass a projector's width.
const DENSITY: f64 = 4.0;
const LONGEST_SIDE: f64 = 1800.0;
/// A region is measured along the middle of its lines, which have a width.
const MARGIN: f64 = 1.5;
const MOST_TIME: Duration = Duration::from_secs(20);
const MOST_IMAGE_PIXELS: f64 = 150e6;

/// A PNG of `region` of the `page`th page, counted from 1.
pub fn crop(
    pdf: &Arc<Vec<u8>>,
    page: usize,
    [left, top, right, bottom]: [f64; 4],
) -> Result<Vec<u8>, String> {
    let bytes = pdf.clone();
    guarded::run(MOST_TIME, move || {
        let pdf = Pdf::new(bytes).map_err(|_| "cannot be drawn")?;
        let page = page
            .checked_sub(1)
            .and_then(|it| pdf.pages().get(it))
            .ok_or("is on no page")?;
        let (width, height) = page.render_dimensions();
        let region = Rect::new(left, top, right, bottom).inflate(MARGIN, MARGIN);
        let region = region.intersect(Rect::new(0.0, 0.0, width.into(), height.into()));
        if !region.is_finite() || region.size().min_side() < 4.0 {
            return Err("lies outside its page".into());
        }
        if has_huge_image(&page.resources().x_objects, &mut 10_000) {
            return Err(format!(
                "is on a page with a picture of over {} megapixels",
                MOST_IMAGE_PIXELS / 1e6
            ));
        }
        draw(page, region)
            .into_png()
            .map_err(|cause| format!("cannot be encoded: {cause}"))
    })?
}

/// `visits` bounds the search, since forms may list each other.
fn has_huge_image(objects: &Dict<'_>, visits: &mut usize) -> bool {
    objects
        .keys()
        .filter_map(|name| objects.get::<Stream>(name))
        .any(|object| {
            let Some(left) = visits.checked_sub(1) else {
                return false;
            };
            *visits = left;
            let side = |key| object.dict().get::<f64>(key).unwrap_or(0.0);
            let inner = object
                .dict()
                .get::<Dict>("Resources")
                .and_then(|it| it.get::<Dict>("XObject"));
            side("Width") * side("Height") > MOST_IMAGE_PIXELS
                || inner.is_some_and(|it| has_huge_image(&it, visits))
        })
}

fn draw<'a>(page: &'a Page<'a>, region: Rect) -> Pixmap {
    let density = DENSITY.min(LONGEST_SIDE / region.size().max_side());
    let [width, height] = [region.width(), region.height()].map(|it| (it * density).ceil() as u16);
    let place = Affine::scale(density) * Affine::translate(-region.origin().to_vec2());
    // Without the boxes that links draw round themselves.
    let settings = InterpreterSettings {
        render_content: RenderContent::PAGE,
        ..Default::default()
    };
    let (mut canvas, mut pixels) = (
        RenderContext::new(width, height),
        Pixmap::new(width, height),
    );
    let transform = place * Affine::new(page.initial_transform(true).as_coeffs());
    render_into(
        page,
        &RenderCache::new(),
        &settings,
        &RenderSettings::default(),
        &mut canvas,
        transform,
    );
    canvas.flush();
    let on_white = RasterizerSettings {
        target_init: TargetInit::Clear(WHITE),
        ..Default::default()
    };
    canvas.render_with(&mut pixels, &mut Resources::default(), on_white);
    pixels
}
