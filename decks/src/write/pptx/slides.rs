//! The XML of slides and of their notes. It overrides the template only to make text fit.

use kurbo::Rect;

use super::drawing::{EMU_A_POINT, NAMESPACES, TREE, transform};
use super::layouts::{Layouts, Placeholder};
use crate::deck::{Deck, Picture, Slide};
use crate::layout::{BULLET_GAP, FRAME, Frame, INDENT, PAGE, Placed};
use crate::write::xml::escape_xml;

pub const PICTURE_ID: &str = "rId3";

pub fn cover(deck: &Deck, layouts: &Layouts) -> String {
    let mut shapes = fitted(
        2,
        "Title",
        &deck.shown_title(),
        &layouts.cover.title,
        f64::MAX,
        layouts,
    );
    if let Some(subtitle) = layouts
        .cover
        .body
        .as_ref()
        .filter(|_| !deck.authors.is_empty())
    {
        shapes += &fitted(
            3,
            "Subtitle",
            &deck.byline(),
            subtitle,
            usual_size(layouts),
            layouts,
        );
    }
    page("sld", &shapes)
}

pub fn content(slide: &Slide, number: usize, layouts: &Layouts) -> String {
    let (layout, body) = (layouts.of(slide), &layouts.body);
    // One size for the whole deck looks better than the largest that each slide allows.
    let largest = body.size.min(usual_size(layouts));
    let frame = Frame {
        body: body.bounds - body.insets,
        largest,
        font_width: layouts.font_width(body),
    };
    let arranged = frame.arrange_slide(slide);
    let mut shapes = fitted(
        2,
        "Title",
        &slide.title,
        &layout.title,
        1.6 * usual_size(layouts),
        layouts,
    );
    if !slide.bullets.is_empty() {
        let (indent, gap) = (
            (INDENT * arranged.size * EMU_A_POINT).round(),
            (BULLET_GAP * arranged.size * 100.0).round(),
        );
        let bullet = if body.has_bullets {
            ""
        } else {
            r#"<a:buFont typeface="Arial"/><a:buChar char="•"/>"#
        };
        let style = format!(
            r#"<a:pPr marL="{indent}" indent="-{indent}"><a:lnSpc><a:spcPct val="100000"/></a:lnSpc><a:spcBef><a:spcPts val="0"/></a:spcBef><a:spcAft><a:spcPts val="{gap}"/></a:spcAft>{bullet}</a:pPr>"#
        );
        let size = Some(arranged.size).filter(|&it| it != body.size);
        let paragraphs: String = slide
            .bullets
            .iter()
            .map(|it| paragraph(&style, &it.text, size))
            .collect();
        let bounds = arranged.figure.map(|_| arranged.text + body.insets);
        shapes += &placeholder(3, "Content", &body.reference, bounds, &paragraphs);
    }
    if let (Some(figure), Some(placed)) = (&slide.figure, arranged.figure) {
        shapes += &picture(figure, placed);
    }
    if let Some(footer) = &layout.footer {
        let topic = slide.topic.map(|it| it.heading()).unwrap_or_default();
        let text = if layouts.is_built_in {
            &topic
        } else {
            &footer.text
        };
        if !text.is_empty() {
            shapes += &placeholder(
                6,
                "Footer",
                &footer.reference,
                None,
                &paragraph("", text, None),
            );
        }
    }
    page(
        "sld",
        &(shapes + &slide_number(number, layout.number.as_ref(), layouts)),
    )
}

pub fn notes(slide: &Slide) -> String {
    let paragraphs: String = slide
        .speaker_notes()
        .iter()
        .map(|it| paragraph("", it, None))
        .collect();
    let picture = r#"<p:sp><p:nvSpPr><p:cNvPr id="2" name="Slide"/><p:cNvSpPr/><p:nvPr><p:ph type="sldImg"/></p:nvPr></p:nvSpPr><p:spPr/></p:sp>"#;
    let text = placeholder(
        3,
        "Notes",
        r#" type="body" idx="1""#,
        None,
        if paragraphs.is_empty() {
            "<a:p/>"
        } else {
            &paragraphs
        },
    );
    page("notes", &format!("{picture}{text}"))
}

fn usual_size(layouts: &Layouts) -> f64 {
    (FRAME.largest * (layouts.page.area() / PAGE.area()).sqrt()).ceil()
}

fn page(element: &str, shapes: &str) -> String {
    format!(
        "<p:{element} {NAMESPACES}><p:cSld>{TREE}{shapes}</p:spTree></p:cSld><p:clrMapOvr><a:masterClrMapping/></p:clrMapOvr></p:{element}>"
    )
}

/// One paragraph, made smaller if it would leave its placeholder.
fn fitted(
    id: u32,
    name: &str,
    text: &str,
    slot: &Placeholder,
    largest: f64,
    layouts: &Layouts,
) -> String {
    let font = Frame {
        font_width: layouts.font_width(slot),
        ..FRAME
    };
    let shown = if slot.is_upper_case {
        text.to_uppercase()
    } else {
        text.to_owned()
    };
    let size = font.fitting(
        &shown,
        (slot.bounds - slot.insets).size(),
        slot.size.min(largest.round()),
    );
    placeholder(
        id,
        name,
        &slot.reference,
        None,
        &paragraph("", text, Some(size).filter(|&it| it != slot.size)),
    )
}

fn placeholder(
    id: u32,
    name: &str,
    reference: &str,
    bounds: Option<Rect>,
    paragraphs: &str,
) -> String {
    format!(
        r#"<p:sp><p:nvSpPr><p:cNvPr id="{id}" name="{name}"/><p:cNvSpPr><a:spLocks noGrp="1"/></p:cNvSpPr><p:nvPr><p:ph{reference}/></p:nvPr></p:nvSpPr><p:spPr>{}</p:spPr><p:txBody><a:bodyPr/><a:lstStyle/>{paragraphs}</p:txBody></p:sp>"#,
        bounds.map(transform).unwrap_or_default()
    )
}

fn paragraph(style: &str, text: &str, size: Option<f64>) -> String {
    let size = size
        .map(|it| format!(r#" sz="{:.0}""#, it * 100.0))
        .unwrap_or_default();
    format!(
        r#"<a:p>{style}<a:r><a:rPr lang="en-US"{size}/><a:t>{}</a:t></a:r></a:p>"#,
        escape_xml(text)
    )
}

fn picture(figure: &Picture, placed: Placed) -> String {
    const OUTLINE: &str = r#"<a:prstGeom prst="rect"><a:avLst/></a:prstGeom>"#;
    let (description, area) = (escape_xml(&figure.caption), transform(placed.picture));
    let picture = format!(
        r#"<p:pic><p:nvPicPr><p:cNvPr id="4" name="Figure" descr="{description}"/><p:cNvPicPr><a:picLocks noChangeAspect="1"/></p:cNvPicPr><p:nvPr/></p:nvPicPr><p:blipFill><a:blip r:embed="{PICTURE_ID}"/><a:stretch><a:fillRect/></a:stretch></p:blipFill><p:spPr>{area}{OUTLINE}</p:spPr></p:pic>"#
    );
    if figure.caption.is_empty() {
        return picture;
    }
    let (text, area) = (
        paragraph(
            r#"<a:pPr algn="ctr"/>"#,
            &figure.caption,
            Some(placed.caption_size),
        ),
        transform(placed.caption),
    );
    format!(
        r#"{picture}<p:sp><p:nvSpPr><p:cNvPr id="5" name="Caption"/><p:cNvSpPr txBox="1"/><p:nvPr/></p:nvSpPr><p:spPr>{area}{OUTLINE}</p:spPr><p:txBody><a:bodyPr wrap="square" lIns="0" tIns="0" rIns="0" bIns="0"/><a:lstStyle/>{text}</p:txBody></p:sp>"#
    )
}

/// Where the layout has no place for it, it goes in the corner.
fn slide_number(number: usize, slot: Option<&Placeholder>, layouts: &Layouts) -> String {
    let (style, size) = if slot.is_some() {
        ("", "")
    } else {
        (
            r#"<a:pPr marL="0" indent="0" algn="r"><a:buNone/></a:pPr>"#,
            r#" sz="1100""#,
        )
    };
    let field = format!("<a:p>{style}{}</a:p>", number_field(number, size));
    let corner = Rect::from_origin_size(
        (layouts.page.width - 66.0, layouts.page.height - 26.0),
        (56.0, 22.0),
    );
    let reference = slot.map_or(r#" type="sldNum" idx="4294967295""#, |it| &it.reference);
    placeholder(
        7,
        "Slide Number",
        reference,
        slot.is_none().then_some(corner),
        &field,
    )
}

pub fn number_field(number: usize, attributes: &str) -> String {
    format!(
        r#"<a:fld id="{{5E1D0C6A-7B3F-4C52-9A41-2F8D6B90E713}}" type="slidenum"><a:rPr lang="en-US"{attributes}/><a:t>{number}</a:t></a:fld>"#
    )
}
