//! Small PDFs, written out by hand, for the cases that no typesetter makes on request.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;

/// `F` is Times, `B` its bold, and `U` a font whose glyphs have no meaning. `X` is a form that draws
/// itself, and `I` a picture.
const SHARED: [&str; 6] = [
    "<</Type/Catalog/Pages 7 0 R>>",
    "<</Type/Font/Subtype/Type1/BaseFont/Times-Roman/Encoding<</Differences[1/fi/fl/ffi]>>>>",
    "<</Type/Font/Subtype/Type1/BaseFont/Times-Bold>>",
    "<</Type/Font/Subtype/Type3/FontMatrix[.001 0 0 .001 0 0]/FontBBox[0 0 9 9]/FirstChar 97/LastChar 97/Widths[500]/Encoding<</Differences[97/zz]>>/CharProcs<</zz 6 0 R>>>>",
    "<</Subtype/Form/BBox[0 0 9 9]/Length 11>>stream\n/X Do /X Do\nendstream",
    "<</Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8/Length 1>>stream\n0\nendstream",
];

pub fn deflated(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A page for each content stream. `filter` says how they are packed.
pub fn of_pages(contents: &[impl AsRef<[u8]>], filter: &str) -> Vec<u8> {
    let mut objects: Vec<Vec<u8>> = SHARED.map(Vec::from).into();
    let kids: String = (0..contents.len())
        .map(|it| format!("{} 0 R ", 8 + 2 * it))
        .collect();
    let resources = "<</Font<</F 2 0 R/B 3 0 R/U 4 0 R>>/XObject<</X 5 0 R/I 6 0 R>>>>";
    objects.push(format!("<</Type/Pages/Kids[{kids}]/Count {}>>", contents.len()).into());
    for content in contents.iter().map(AsRef::as_ref) {
        let stream = objects.len() + 2;
        objects.push(format!("<</Type/Page/Parent 7 0 R/MediaBox[0 0 600 800]/Resources{resources}/Contents {stream} 0 R>>").into());
        objects.push(
            [
                format!("<<{filter}/Length {}>>stream\n", content.len()).as_bytes(),
                content,
                b"\nendstream",
            ]
            .concat(),
        );
    }
    let (mut file, mut table) = (b"%PDF-1.5\n".to_vec(), String::new());
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file.extend(
            [
                format!("{number} 0 obj\n").as_bytes(),
                object,
                b"\nendobj\n",
            ]
            .concat(),
        );
    }
    let (size, start) = (objects.len() + 1, file.len());
    write!(file, "xref\n0 {size}\n0000000000 65535 f \n{table}trailer<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n").unwrap();
    file
}

/// Lines from `top` down, with no space glyphs, as TeX sets them.
pub fn lines(font: &str, size: f64, left: u32, top: u32, lines: &[&str]) -> String {
    let shown: String = lines
        .iter()
        .map(|it| format!("[({})]TJ T* ", it.replace(' ', ")-260(")))
        .collect();
    format!(
        "BT /{font} {size} Tf {} TL {left} {} Td {shown}ET\n",
        1.2 * size,
        800 - top
    )
}

/// Two columns, drawn right before left, with a figure atop the left one and a footnote under it.
pub fn two_columns() -> Vec<u8> {
    let filler = "The crews of the gardens keep a log of each heap.";
    let header = |number: &str| {
        lines("F", 10.0, 60, 40, &["Journal of Heaps"]) + &lines("F", 10.0, 295, 770, &[number])
    };
    let first = [
        header("1"),
        lines("B", 18.0, 170, 110, &["Turning Compost on Demand"]),
        lines(
            "F",
            10.0,
            310,
            160,
            &[
                "columns stays whole. We use self-attention, and a self-",
                "attention layer to read the logs of all crews, and sum-",
                "marise them. Glyphs with no meaning are dropped.",
                filler,
                filler,
            ],
        ),
        lines("U", 10.0, 520, 184, &["aa"]),
        "q 200 0 0 90 60 560 cm /I Do Q\n".into(),
        lines("F", 9.0, 100, 256, &["Figure 1: A heap in spring."]),
        lines("B", 12.0, 60, 290, &["1 Introduction"]),
        lines(
            "F",
            10.0,
            60,
            310,
            &[
                filler,
                filler,
                filler,
                "It is an e\\003cient work\\002ow. A sentence that crosses the",
            ],
        ),
        lines(
            "F",
            8.0,
            60,
            690,
            &["1 A footnote that is no part of the text."],
        ),
    ];
    let second = [
        header("2"),
        lines("B", 12.0, 60, 110, &["2 Conclusion"]),
        lines("F", 10.0, 60, 130, &[filler; 3]),
    ];
    of_pages(&[first.concat(), second.concat()], "")
}
