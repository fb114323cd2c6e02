//! What is on the slides, and the files that they are written to. tests/peers/test_decks.py opens
//! those in the real programs.

use std::fs;

use paperdeck_data::RankedBullets;
use paperdeck_data::{Rules, Topic};
use paperdeck_decks::{Length, compose};
use serde_json::{Value, json};

use crate::support::*;

const PAPER: &str = "^examples/paper.pdf";

fn deck(flags: &str) -> Vec<Value> {
    let deck = Sandbox::new().json(&format!("slides {PAPER} --format json {flags}"));
    deck["slides"].as_array().unwrap().clone()
}

#[test]
fn slides_are_titled_traced_and_illustrated() {
    let slides = deck("");
    let titles = [
        "Introduction",
        "Introduction (continued)",
        "Two Thermometers",
        "The Alert Rule",
        "Time to Finished Compost",
        "Accuracy of the Alerts",
        "Conclusion",
    ];
    assert_eq!(texts(&json!(slides), "title"), titles);
    let captions = slides.iter().map(|it| {
        it["figure"]["caption"]
            .as_str()
            .map_or("-", |it| it.split(':').next().unwrap())
    });
    assert_eq!(
        captions.collect::<Vec<_>>(),
        ["-", "-", "Figure 1", "-", "Figure 2", "Table 1", "-"]
    );
    let sentence = "As shown in Figure 2, heaps turned on alerts were finished nine days sooner.";
    let source =
        json!({"sentence": sentence, "section": "3.1 Time to Finished Compost", "page": 1});
    let bullet =
        json!({"text": "Heaps turned on alerts were finished nine days sooner.", "source": source});
    assert!(
        slides[4]["bullets"].as_array().unwrap().contains(&bullet),
        "{}",
        slides[4]["bullets"]
    );
    for text in slides.iter().flat_map(|it| texts(&it["bullets"], "text")) {
        assert!(
            ["[", "However", "Figure", "Table", "rest of the paper"]
                .iter()
                .all(|it| !text.contains(it)),
            "{text}"
        );
    }
    assert!(deck("--no-figures").iter().all(|it| it["figure"].is_null()));
}

#[test]
fn the_length_is_honoured_with_any_summariser() {
    for model in ["default", "ranker", "textrank", "lead20", "lead"] {
        for (flags, slides, bullets) in [
            ("--slides 5 --bullets 2", 5, 2),
            ("--minutes 3", 3, 5),
            ("--slides 2 --minutes 9 --bullets 1", 2, 1),
        ] {
            let deck = deck(&format!("--model {model} {flags}"));
            assert_eq!(deck.len() + 1, slides, "{model} {flags}");
            assert!(
                deck.iter()
                    .all(|it| it["bullets"].as_array().unwrap().len() <= bullets)
            );
        }
    }
    assert_eq!(
        texts(&json!(deck("--slides 5")), "topic"),
        Topic::ALL.map(Topic::name)
    );
    Sandbox::new().refuses(&format!("slides {PAPER} --slides 1"), &["--slides"]);
    Sandbox::new().fails(
        &format!("slides {PAPER} --model oracle"),
        &["only `predict`"],
    );
}

#[test]
fn a_title_is_continued_only_when_no_subheading_or_earlier_slide_fits() {
    let introduction = [
        "Compost sites turn their heaps every week.",
        "Turning is costly in fuel and labour.",
        "We build a cheap probe.",
        "We test it on forty heaps.",
        "The trial lasted one summer.",
        "Alerts have halved the turns.",
    ];
    let method = [
        ("Probe", "A thermistor is buried in the core."),
        ("Radio", "Readings are sent each hour."),
        ("Rule", "Falling heat is the signal."),
        ("Alert", "The crew is told by phone."),
    ];
    let mut sections = vec![
        json!({"number": "1", "heading": "Introduction", "text": introduction.join(" ")}),
        json!({"number": "2", "heading": "Design", "text": ""}),
    ];
    for (at, (heading, text)) in (1..).zip(method) {
        sections.push(json!({"number": format!("2.{at}"), "heading": heading, "text": text}));
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "paper.json",
        json!({"title": "Heaps", "sections": sections}).to_string(),
    );
    let deck = sandbox.json("slides paper.json --model lead --bullets 2 --format json");
    let titles = [
        "Introduction",
        "This Work",
        "This Work (continued)",
        "Design",
        "Rule / Alert",
    ];
    assert_eq!(texts(&deck["slides"], "title"), titles);
}

#[test]
fn an_endless_sentence_is_cut_to_one_slide() {
    let sandbox = Sandbox::new();
    for (piece, end) in [(" warmth", " warmth …"), ("é", "é …")] {
        let text = format!("Heaps{}", piece.repeat(2000));
        sandbox.write("paper.md", format!("# Heaps\n\n## Introduction\n\n{text}"));
        for model in ["default", "lead"] {
            let shown = sandbox.succeeds(&format!("slides paper.md --model {model} --slides 4"));
            assert_eq!(shown.stdout.matches("## ").count(), 1, "{model}");
            assert!(shown.stdout.trim_end().ends_with(end), "{}", shown.stdout);
        }
    }
}

#[test]
fn an_invented_number_or_name_never_reaches_a_slide() {
    let text = fs::read_to_string(repository("examples/papers/compost.json")).unwrap();
    let paper = paperdeck_data::parse_document(&text, "p".as_ref())
        .unwrap()
        .0;
    let written = [
        "Heaps turned on alerts were finished 19 days sooner.",
        "Results beat the Stanford baseline everywhere.",
        "Rain caused most false alerts.",
        "Heavy rain caused most false alerts.",
    ];
    let ranked = RankedBullets {
        best_first: written.map(|it| (Topic::Result, it.into())).into(),
        is_ranking: false,
        ..RankedBullets::default()
    };
    let composed = compose(&paper, &ranked, Rules::Default, Length::default(), None);
    let bullets: Vec<_> = composed
        .deck
        .slides
        .iter()
        .flat_map(|it| &it.bullets)
        .collect();
    assert_eq!(
        bullets.iter().map(|it| &it.text).collect::<Vec<_>>(),
        [
            "Heaps turned on alerts were finished nine days sooner.",
            written[2]
        ]
    );
    assert_eq!(
        bullets[1].source.as_ref().unwrap().sentence,
        "Heavy rain caused most of the false alerts."
    );
    assert_mentions(
        &composed.warnings.join("\n"),
        &[
            "“19”, so this bullet is replaced",
            "“Stanford”, so this bullet is dropped",
        ],
    );
}

#[test]
fn a_decks_json_renders_as_the_paper_did_and_needs_no_model() {
    let sandbox = Sandbox::new();
    sandbox.succeeds(&format!("slides {PAPER} -o deck.json"));
    for name in [
        "talk.pptx",
        "talk.tex",
        "talk.html",
        "talk.md",
        "talk.marp.md",
        "talk.json",
    ] {
        sandbox.succeeds(&format!("slides {PAPER} -o a/{name}"));
        sandbox.succeeds(&format!("slides deck.json --model no/such -o b/{name}"));
        let [a, b] = ["a", "b"].map(|it| fs::read(sandbox.path(it).join(name)).unwrap());
        assert!(a == b, "{name}");
    }
    assert_eq!(
        fs::read_dir(sandbox.path("b/talk-figures"))
            .unwrap()
            .count(),
        3
    );
    assert!(
        sandbox
            .read("b/talk.marp.md")
            .starts_with("---\nmarp: true\n---\n")
    );
    sandbox.fails_sparing(
        "deck.json",
        "slides deck.json -o deck.json",
        &["is an input"],
    );
}

#[test]
fn an_edited_deck_is_taken_or_its_fault_is_named() {
    let sandbox = Sandbox::new();
    let edited = json!({"title": null, "slides": [{"title": "Mine", "extra": 1, "bullets": ["<b> --> x", {"text": "Two"}], "notes": "a --> b"}]});
    sandbox.write("deck.json", edited.to_string());
    assert_eq!(
        sandbox.succeeds("slides deck.json").stdout,
        "# Untitled\n\n---\n\n## Mine\n\n- &lt;b\\> --\\> x\n- Two\n"
    );
    sandbox.succeeds("slides deck.json -o deck.md");
    assert_eq!(sandbox.read("deck.md").matches("-->").count(), 2);
    for (deck, cause) in [
        (
            json!({"slides": [{"bullets": [7]}]}),
            "a bullet is not a string",
        ),
        (
            json!({"slides": [{"figure": {"png": "AAAA"}}]}),
            "not a whole PNG",
        ),
        (json!({"format_version": 2, "slides": []}), "upgrade"),
    ] {
        sandbox.write("bad.json", deck.to_string());
        sandbox.fails("slides bad.json -o deck.md", &["bad.json", cause]);
    }
    assert_mentions(&sandbox.read("deck.md"), &["## Mine"]);
}

#[test]
fn a_folder_of_papers_becomes_a_folder_of_decks() {
    let sandbox = Sandbox::new();
    for name in ["roman.pdf", "locked.pdf", "paper.tei.xml"] {
        sandbox.write(
            &format!("in/{name}"),
            fs::read(fixture("documents").join(name)).unwrap(),
        );
    }
    sandbox.write("in/.hidden.pdf", "x");
    sandbox.fails(
        "slides in -o out --format pptx",
        &["locked.pdf: password needed", "1 of 3"],
    );
    assert!(
        ["roman", "paper"]
            .iter()
            .all(|it| sandbox.path(&format!("out/{it}.pptx")).is_file())
    );
    sandbox.refuses("slides in -o out.pptx", &["folder"]);
}

#[test]
fn a_template_is_checked_first_and_never_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "theirs.pptx",
        fs::read(fixture("documents/talk.pptx")).unwrap(),
    );
    sandbox.fails_sparing(
        "theirs.pptx",
        &format!("slides {PAPER} --template theirs.pptx -o theirs.pptx"),
        &["is an input"],
    );
    sandbox.refuses(
        &format!("slides {PAPER} --template theirs.pptx -o a.html"),
        &["is for PPTX"],
    );
    sandbox.fails(
        &format!("slides {PAPER} --template {PAPER} -o a.pptx"),
        &["paper.pdf", "PPTX"],
    );
    sandbox.refuses(&format!("slides {PAPER} --format pptx"), &["-o talk.pptx"]);
}
