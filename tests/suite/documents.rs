//! `parse` on papers and talks in every format.

use std::fs;

use serde_json::json;

use crate::pdf;
use crate::support::*;

fn body(document: &serde_json::Value) -> String {
    texts(&document["sections"], "text").join(" ")
}

#[test]
fn a_paper_reads_the_same_in_three_layouts() {
    let sandbox = Sandbox::new();
    for (file, numbers) in [
        ("^examples/paper.pdf", "1 2 2.1 2.2 3 3.1 3.2 4"),
        ("@documents/roman.pdf", "I II A B III A B IV"),
        ("@documents/unnumbered.pdf", "- - - - - - - -"),
    ] {
        let paper = sandbox.json(&format!("parse {file}"));
        assert_eq!(
            paper["title"],
            "Knowing When to Turn Compost with Two Cheap Thermometers"
        );
        assert_eq!(paper["authors"], json!(["The Paperdeck Authors"]));
        let summary = paper["abstract"].as_str().unwrap();
        assert!(
            summary.starts_with("Compost heaps") && summary.ends_with("as an example."),
            "{summary}"
        );
        let sections = &paper["sections"];
        assert_eq!(texts(sections, "number").join(" "), numbers);
        let levels = sections
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["level"].to_string());
        assert_eq!(levels.collect::<String>(), "11221221", "{file}");
        assert_eq!(
            texts(sections, "topic")
                .iter()
                .map(|it| &it[..1])
                .collect::<String>(),
            "immmrrrc"
        );
        let text = body(&paper);
        assert_mentions(
            &text,
            &[
                "an efficient workflow",
                "Heavy rain caused most of the false alerts.",
            ],
        );
        for stray in [
            "An example paper",
            "one season",
            "Showers",
            "144",
            "Radio",
            "by season",
            "patience",
            "handbook",
            "cable",
        ] {
            assert!(!text.contains(stray), "{file}: {stray} in {text}");
        }
        assert_eq!(
            texts(&paper["figures"], "kind"),
            ["figure", "figure", "table"]
        );
        assert_eq!(
            paper["figures"][2]["caption"],
            "Alerts that the oxygen sensor confirmed."
        );
        // The heap is drawn 6.6 cm wide.
        let region = &paper["figures"][0]["region"];
        assert_close(
            &[region[2].as_f64().unwrap() - region[0].as_f64().unwrap()],
            &[188.0],
            3.0,
            file,
        );
    }
}

#[test]
fn columns_are_read_in_order_and_words_are_mended() {
    let sandbox = Sandbox::new();
    sandbox.write("paper", pdf::two_columns());
    let paper = sandbox.json("parse paper");
    assert_eq!(paper["title"], "Turning Compost on Demand");
    let text = paper["sections"][0]["text"].as_str().unwrap();
    let expected = "It is an efficient workflow. A sentence that crosses the columns stays whole. We use self-attention, \
        and a self-attention layer to read the logs of all crews, and summarise them. Glyphs with no meaning are dropped.";
    assert_mentions(text, &[expected]);
    assert!(
        ["Journal", "footnote", "spring"]
            .iter()
            .all(|it| !body(&paper).contains(it)),
        "{paper}"
    );
    assert_eq!(
        paper["sections"][1]["pages"],
        json!([{"page": 2, "word": 0}])
    );
    let figure = json!({"kind": "figure", "number": "1", "caption": "A heap in spring.", "page": 1, "region": [60.0, 150.0, 260.0, 240.0]});
    assert_eq!(paper["figures"], json!([figure]));
}

#[test]
fn a_paper_reads_the_same_as_tei_markdown_and_text() {
    for file in ["paper.tei.xml", "paper.md", "paper.txt"] {
        let paper = Sandbox::new().json(&format!("parse @documents/{file}"));
        assert_eq!(
            (&paper["title"], &paper["authors"]),
            (&json!("Turning Compost"), &json!(["Paperdeck Authors"]))
        );
        assert_eq!(paper["abstract"], "Heaps need air. We tell when.");
        assert_eq!(
            texts(&paper["sections"], "topic"),
            ["introduction", "method", "method", "result", "conclusion"]
        );
        assert_eq!(
            body(&paper),
            "Turning is heavy work.  One sits in the core, and one does not. Compost is finished sooner. Two thermometers are enough."
        );
    }
}

#[test]
fn a_talk_reads_the_same_as_pdf_and_pptx() {
    let expected = [
        "The Paperdeck Authors",
        "Heaps need air\nTurning is heavy work, and most gardens do it on a fixed weekly schedule whatever the heap needs\nOxygen sensors are fragile",
        "Finished nine days sooner",
        "Rain causes false alerts",
    ];
    // The last is encrypted, with an empty password.
    for file in ["talk.pdf", "talk.pptx", "restricted.pdf"] {
        let talk = Sandbox::new().json(&format!("parse @documents/{file}"));
        assert_eq!(talk["title"], "Knowing When to Turn Compost");
        assert_eq!(texts(&talk["sections"], "text"), expected);
        assert_eq!(
            texts(&talk["sections"], "topic"),
            ["-", "introduction", "result", "result"]
        );
    }
    Sandbox::new().fails("slides @documents/talk.pptx", &["is a talk"]);
}

#[test]
fn files_as_people_save_them_read_as_clean_ones() {
    let sandbox = Sandbox::new();
    for file in [
        "documents/paper.tei.xml",
        "documents/paper.md",
        "documents/paper.txt",
        "../../examples/papers/compost.json",
    ] {
        let (clean, text) = (
            sandbox.json(&format!("parse @{file}")),
            fs::read_to_string(fixture(file)).unwrap(),
        );
        let wide = |text: &str| {
            text.encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>()
        };
        let padded = format!("\n\n{}\n\n", text.replace("\n\n", "\n\n \n\n"));
        let saved = [
            format!("\u{feff}{text}").into(),
            text.replace('\n', "\r\n").into(),
            wide(&format!("\u{feff}{text}")),
            wide(&text),
            padded.into(),
        ];
        for (bytes, name) in
            saved
                .into_iter()
                .zip(["a.TXT", "é(1).MD", "no-extension", "wrong.xml", "#2.dat"])
        {
            sandbox.write(name, bytes);
            assert_eq!(
                sandbox.json(&format!("parse {name}")),
                clean,
                "{file} as {name}"
            );
        }
        let headings = [
            "Abstract",
            "Introduction",
            "Results",
            "Conclusion",
            "References",
        ];
        sandbox.write(
            "shouted",
            headings
                .iter()
                .fold(text, |text, it| text.replace(it, &it.to_uppercase())),
        );
        let shouted = sandbox.json("parse shouted");
        assert_eq!(
            (body(&shouted), &shouted["abstract"]),
            (body(&clean), &clean["abstract"])
        );
        assert_eq!(
            texts(&shouted["sections"], "topic"),
            texts(&clean["sections"], "topic")
        );
    }
}

#[test]
fn what_parse_prints_is_read_back_whole() {
    let sandbox = Sandbox::new();
    let printed = sandbox.succeeds("parse ^examples/paper.pdf").stdout;
    sandbox.write("paper.json", &printed);
    assert_eq!(sandbox.succeeds("parse paper.json").stdout, printed);
}
