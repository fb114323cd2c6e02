//! The template that is used where none is given: 16:9, with three layouts.

use kurbo::Rect;

use super::drawing::{NAMESPACES, TREE, transform};
use super::parts::{Link, Parts};
use super::slides::number_field;
use crate::layout::{BODY, COVER_BYLINE, COVER_TITLE, TITLE};

const THEME: &str = include_str!("../../../assets/theme.xml");
const TEXT_STYLES: &str = include_str!("../../../assets/text-styles.xml");
const COLOURS: &str = r#"<p:clrMap bg1="lt1" tx1="dk1" bg2="lt2" tx2="dk2" accent1="accent1" accent2="accent2" accent3="accent3" accent4="accent4" accent5="accent5" accent6="accent6" hlink="hlink" folHlink="folHlink"/>"#;
const MAIN: &str = "ppt/presentation.xml";
const MASTER: &str = "ppt/slideMasters/slideMaster1.xml";
/// The ids of masters and layouts start here.
const FIRST_ID: u32 = 1 << 31;

pub fn presentation() -> Result<Vec<u8>, String> {
    let title = slot(2, r#"type="title""#, TITLE, "b", "");
    let small = |align: &str| faint(1200, align);
    let foot = slot(
        4,
        r#"type="ftr" idx="11""#,
        Rect::new(56.0, 504.0, 480.0, 526.0),
        "ctr",
        &small("l"),
    ) + &slot(
        5,
        r#"type="sldNum" idx="12""#,
        Rect::new(824.0, 504.0, 904.0, 526.0),
        "ctr",
        &small("r"),
    );
    let cover = slot(
        2,
        r#"type="ctrTitle""#,
        COVER_TITLE,
        "b",
        r#"<a:lvl1pPr><a:defRPr sz="4000"/></a:lvl1pPr>"#,
    ) + &slot(
        3,
        r#"type="subTitle" idx="1""#,
        COVER_BYLINE,
        "t",
        &faint(2200, "l"),
    ) + &accent(COVER_TITLE.x0, 313.0);
    let under_title = accent(TITLE.x0, 103.0);
    let layouts = [
        ("title", "Title Slide", cover),
        (
            "obj",
            "Title and Content",
            format!(
                "{title}{}{foot}{under_title}",
                slot(3, r#"idx="1""#, BODY, "t", "")
            ),
        ),
        (
            "titleOnly",
            "Title Only",
            format!("{title}{foot}{under_title}"),
        ),
    ];
    let (mut parts, mut listed) = (Parts::default(), String::new());
    let theme = Link::new("rIdTheme", "theme", "ppt/theme/theme1.xml");
    let mut links = vec![theme.clone()];
    for ((kind, name, shapes), number) in layouts.into_iter().zip(1..) {
        let part = format!("ppt/slideLayouts/slideLayout{number}.xml");
        let xml = format!(
            r#"<p:sldLayout {NAMESPACES} type="{kind}" preserve="1"><p:cSld name="{name}">{TREE}{shapes}</p:spTree></p:cSld><p:clrMapOvr><a:masterClrMapping/></p:clrMapOvr></p:sldLayout>"#
        );
        parts.add_xml(&part, "slideLayout", xml);
        parts.add_links(&part, &[Link::new("rId1", "slideMaster", MASTER)]);
        links.push(Link::new(&format!("rId{number}"), "slideLayout", &part));
        listed += &format!(
            r#"<p:sldLayoutId id="{}" r:id="rId{number}"/>"#,
            FIRST_ID + number
        );
    }
    let body = slot(3, r#"type="body" idx="1""#, BODY, "t", "");
    let master = format!(
        r#"<p:sldMaster {NAMESPACES}><p:cSld><p:bg><p:bgRef idx="1001"><a:schemeClr val="bg1"/></p:bgRef></p:bg>{TREE}{title}{body}{foot}</p:spTree></p:cSld>{COLOURS}<p:sldLayoutIdLst>{listed}</p:sldLayoutIdLst>{TEXT_STYLES}</p:sldMaster>"#
    );
    parts.add_xml(MASTER, "slideMaster", master);
    parts.add_links(MASTER, &links);
    parts.add_xml(&theme.part, "theme", THEME.into());
    let properties = Link::new("rId2", "presProps", "ppt/presProps.xml");
    parts.add_xml(
        &properties.part,
        "presProps",
        format!("<p:presentationPr {NAMESPACES}/>"),
    );
    let main = format!(
        r#"<p:presentation {NAMESPACES}><p:sldMasterIdLst><p:sldMasterId id="{FIRST_ID}" r:id="rId1"/></p:sldMasterIdLst><p:sldSz cx="12192000" cy="6858000"/><p:notesSz cx="6858000" cy="9144000"/></p:presentation>"#
    );
    parts.add_xml(MAIN, "presentation.main", main);
    parts.add_links(
        MAIN,
        &[Link::new("rId1", "slideMaster", MASTER), theme, properties],
    );
    parts.add_links("", &[Link::new("rId1", "officeDocument", MAIN)]);
    parts.zip()
}

/// Notes need a master, which needs a theme of its own.
pub fn add_notes_master(parts: &mut Parts) -> Link {
    let (part, theme) = (
        parts.unused("ppt/notesMasters/notesMaster1.xml"),
        parts.unused("ppt/theme/theme2.xml"),
    );
    let picture = format!(
        r#"<p:sp><p:nvSpPr><p:cNvPr id="2" name="Slide"/><p:cNvSpPr/><p:nvPr><p:ph type="sldImg" idx="2"/></p:nvPr></p:nvSpPr><p:spPr>{}</p:spPr></p:sp>"#,
        transform(Rect::new(54.0, 54.0, 486.0, 297.0))
    );
    let text = slot(
        3,
        r#"type="body" idx="1""#,
        Rect::new(54.0, 320.0, 486.0, 666.0),
        "t",
        r#"<a:lvl1pPr><a:defRPr sz="1200"/></a:lvl1pPr>"#,
    );
    let xml = format!(
        "<p:notesMaster {NAMESPACES}><p:cSld>{TREE}{picture}{text}</p:spTree></p:cSld>{COLOURS}</p:notesMaster>"
    );
    parts.add_xml(&part, "notesMaster", xml);
    parts.add_xml(&theme, "theme", THEME.into());
    parts.add_links(&part, &[Link::new("rId1", "theme", &theme)]);
    Link::new("rIdDeckNotes", "notesMaster", &part)
}

fn slot(id: u32, reference: &str, bounds: Rect, anchor: &str, style: &str) -> String {
    // LibreOffice shows a slide's footer and number as the layout's own text is set.
    let prompt = match reference.contains("sldNum") {
        true => number_field(1, ""),
        false => r#"<a:r><a:rPr lang="en-US"/><a:t>Text</a:t></a:r>"#.into(),
    };
    format!(
        r#"<p:sp><p:nvSpPr><p:cNvPr id="{id}" name="Placeholder {id}"/><p:cNvSpPr><a:spLocks noGrp="1"/></p:cNvSpPr><p:nvPr><p:ph {reference}/></p:nvPr></p:nvSpPr><p:spPr>{}<a:prstGeom prst="rect"><a:avLst/></a:prstGeom></p:spPr><p:txBody><a:bodyPr lIns="0" tIns="0" rIns="0" bIns="0" anchor="{anchor}"><a:normAutofit/></a:bodyPr><a:lstStyle>{style}</a:lstStyle><a:p>{prompt}</a:p></p:txBody></p:sp>"#,
        transform(bounds)
    )
}

fn faint(size: u32, align: &str) -> String {
    format!(
        r#"<a:lvl1pPr marL="0" indent="0" algn="{align}"><a:buNone/><a:defRPr sz="{size}"><a:solidFill><a:schemeClr val="accent3"/></a:solidFill></a:defRPr></a:lvl1pPr>"#
    )
}

fn accent(left: f64, top: f64) -> String {
    format!(
        r#"<p:sp><p:nvSpPr><p:cNvPr id="9" name="Accent"/><p:cNvSpPr/><p:nvPr userDrawn="1"/></p:nvSpPr><p:spPr>{}<a:prstGeom prst="rect"><a:avLst/></a:prstGeom><a:solidFill><a:schemeClr val="accent2"/></a:solidFill><a:ln><a:noFill/></a:ln></p:spPr></p:sp>"#,
        transform(Rect::from_origin_size((left, top), (64.0, 3.0)))
    )
}
