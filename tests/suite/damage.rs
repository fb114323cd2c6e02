//! Damaged, scanned, encrypted and oversized documents.

use std::cell::Cell;
use std::fs;
use std::io::{Cursor, Read, Write};
use std::path::Path;

use paperdeck_data::{Kind, Rules};
use paperdeck_decks::{Format, Length, compose};
use paperdeck_systems::{Options, System};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};
use zip::write::SimpleFileOptions;

use crate::pdf::{self, deflated, lines, of_pages};
use crate::support::*;

/// The fixture talk, with `edit` applied to each part.
fn repacked(mut edit: impl FnMut(&str, &mut Vec<u8>)) -> Vec<u8> {
    let mut talk =
        zip::ZipArchive::new(fs::File::open(fixture("documents/talk.pptx")).unwrap()).unwrap();
    let mut copy = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..talk.len() {
        let (mut part, mut bytes) = (talk.by_index(index).unwrap(), Vec::new());
        part.read_to_end(&mut bytes).unwrap();
        edit(part.name(), &mut bytes);
        copy.start_file(
            part.name(),
            SimpleFileOptions::default().compression_level(Some(1)),
        )
        .unwrap();
        copy.write_all(&bytes).unwrap();
    }
    copy.finish().unwrap().into_inner()
}

#[test]
fn each_kind_of_bad_file_gets_its_own_error() {
    let paper = fs::read(repository("examples/paper.pdf")).unwrap();
    let talk = fs::read(fixture("documents/talk.pptx")).unwrap();
    let scan = "q 600 0 0 800 0 0 cm /I Do Q\n";
    let stamped = scan.to_owned() + &lines("F", 8.0, 60, 790, &["Downloaded from a library"]);
    let bomb = deflated(&vec![b' '; 65 << 20]);
    let cases: [(Vec<u8>, &[&str]); 17] = [
        (of_pages(&[scan], ""), &["no text layer", "OCR"]),
        (
            of_pages(&[&stamped, &stamped], ""),
            &["no text layer", "OCR"],
        ),
        (
            of_pages(&[lines("U", 10.0, 60, 100, &["aaaa aaa"])], ""),
            &["Unicode", "OCR"],
        ),
        (
            fs::read(fixture("documents/locked.pdf")).unwrap(),
            &["password needed"],
        ),
        (paper[..paper.len() / 2].into(), &["cut off"]),
        (b"%PDF-1.5\nnothing\n%%EOF".into(), &["damaged"]),
        (of_pages(&[""; 2001], ""), &["2001 pages", "2000"]),
        (of_pages(&["/X Do"], ""), &["deeper than the limit of 32"]),
        (
            of_pages(&[&bomb], "/Filter/FlateDecode"),
            &["unpacks", "64 MiB"],
        ),
        (
            of_pages(&[deflated(&bomb)], "/Filter[/FlateDecode/FlateDecode]"),
            &["unpacks", "64 MiB"],
        ),
        (talk[..talk.len() / 2].into(), &["damaged or cut-off PPTX"]),
        (
            repacked(|name, bytes| {
                bytes.resize(
                    if name.ends_with("/slide2.xml") {
                        257 << 20
                    } else {
                        bytes.len()
                    },
                    b' ',
                )
            }),
            &["unpacks", "256 MiB"],
        ),
        (
            format!("<TEI>{}", "<div>".repeat(100_000)).into(),
            &["nested deeper", "200"],
        ),
        (
            b"<?xml version='1.0'?><TEI><text>".into(),
            &["not valid XML"],
        ),
        (b"<!DOCTYPE html><title>404</title>".into(), &["web page"]),
        (b"\x89PNG\0\0".into(), &["not a PDF, a PPTX or text"]),
        (Vec::new(), &["is empty"]),
    ];
    let sandbox = Sandbox::new();
    for (bytes, parts) in cases {
        sandbox.write("bad.pdf", bytes);
        sandbox.fails("parse bad.pdf", &[&["bad.pdf: "], parts].concat());
    }
    fs::File::create(sandbox.path("huge.pdf"))
        .unwrap()
        .set_len((1 << 30) + 1)
        .unwrap();
    sandbox.fails("parse huge.pdf", &["limit of 1024 MiB"]);
}

#[test]
fn a_page_whose_text_is_lost_is_reported() {
    let (sandbox, text) = (
        Sandbox::new(),
        lines(
            "F",
            10.0,
            60,
            100,
            &["Heaps need air to rot, and so do logs."; 3],
        ),
    );
    sandbox.write(
        "a.pdf",
        of_pages(
            &[
                &text,
                &lines("U", 10.0, 60, 100, &["aaaa aaa"]),
                &text.replace("700", "600"),
            ],
            "",
        ),
    );
    let output = sandbox.succeeds("parse a.pdf");
    assert_mentions(
        &output.stderr,
        &["a.pdf: page 2: most glyphs have no Unicode mapping"],
    );
    assert!(output.stdout.contains("Heaps need air") && !output.stdout.contains("cid"));
}

/// Overwrites, repeats or removes a few bytes at each place.
fn mutate(bytes: &mut Vec<u8>, edits: &[(Index, u8, u8)]) {
    const TELLING: &[u8] = b"0199-. \n<>/[]()#*\"\xc3";
    for &(place, kind, value) in edits {
        let start = place.index(bytes.len().max(1)).min(bytes.len());
        let span = start..(start + usize::from(value % 24) + 1).min(bytes.len());
        let new = match kind % 4 {
            0 => bytes[span.clone()].repeat(3),
            1 => Vec::new(),
            2 => [
                &[TELLING[usize::from(value) % TELLING.len()]],
                bytes.get(start + 1..span.end).unwrap_or_default(),
            ]
            .concat(),
            _ => vec![value.max(1) % 128; span.len()],
        };
        bytes.splice(span, new);
    }
}

/// Whether it was read. An error is fine, unless it is a caught panic. Whatever is read must also
/// make a deck, by the default summariser and by the ranker, that opens again as a PPTX.
fn is_read(bytes: Vec<u8>, kind: Option<Kind>, systems: &[System]) -> Result<bool, TestCaseError> {
    let paper = match paperdeck_readers::parse(bytes.into(), Path::new("f"), kind) {
        Ok(parsed) => parsed.document,
        Err(error) => {
            prop_assert!(
                !error.problem.contains(paperdeck_files::guarded::BROKE),
                "{error}"
            );
            return Ok(false);
        }
    };
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("talk.pptx");
    for system in systems {
        let ranked = system.ranked_bullets(&[&paper]).unwrap().remove(0);
        let deck = compose(&paper, &ranked, Rules::Default, Length::default(), None).deck;
        prop_assert!(deck.slides.len() < 12 && deck.to_text(Format::Html).is_some());
        deck.save(&file, Format::Pptx, None)?;
        let talk = paperdeck_readers::parse(fs::read(&file)?.into(), &file, None)?.document;
        prop_assert!(talk.sections.len() >= deck.slides.len());
    }
    Ok(paper.has_text())
}

type Edits = Vec<(Index, u8, u8)>;
type Mutation = fn(&mut Vec<u8>, &Edits);

/// At least `fewest_read` of `cases` mutants must be read, or a reader that refused all would pass.
#[track_caller]
fn assert_survives(
    cases: u32,
    fewest_read: u32,
    kind: Option<Kind>,
    mutant: impl Fn(&Edits) -> Vec<u8>,
) {
    let systems = ["default", "ranker"].map(|name| System::open(name, Options::default()).unwrap());
    let mut runner = TestRunner::new(ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(2021),
        failure_persistence: None,
        ..ProptestConfig::default()
    });
    let read = Cell::new(0);
    let edits = prop::collection::vec(any::<(Index, u8, u8)>(), 1..8);
    let outcome = runner.run(&edits, |edits| {
        read.set(read.get() + u32::from(is_read(mutant(&edits), kind, &systems)?));
        Ok(())
    });
    outcome.unwrap();
    assert!(
        read.get() >= fewest_read,
        "only {} of {cases} were read",
        read.get()
    );
}

fn mutated(mut bytes: Vec<u8>, edits: &Edits) -> Vec<u8> {
    mutate(&mut bytes, edits);
    bytes
}

#[test]
fn a_mutated_file_is_read_or_refused() {
    for (file, fewest_read) in [
        ("paper.md", 30),
        ("paper.txt", 30),
        ("roman.pdf", 20),
        ("talk.pdf", 20),
        ("restricted.pdf", 20),
        ("talk.pptx", 1),
    ] {
        let bytes = fs::read(fixture("documents").join(file)).unwrap();
        assert_survives(40, fewest_read, None, |edits| mutated(bytes.clone(), edits));
    }
}

/// It is not compressed, so the changes reach its operators.
#[test]
fn a_mutated_page_is_read_or_refused() {
    for kind in [None, Some(Kind::Talk)] {
        assert_survives(128, 80, kind, |edits| mutated(pdf::two_columns(), edits));
    }
}

/// Mutates only what stands between `>` and `<`, or between quotes, so that most mutants are still XML.
fn mutate_values(xml: &mut Vec<u8>, edits: &Edits) {
    // A few only: most values are namespaces and ids, and one broken one has the file refused.
    for edit in edits.iter().take(2) {
        let start = edit.0.index(xml.len());
        let opens = |pair: &[u8]| pair == b"=\"" || pair[0] == b'>' && pair[1] != b'<';
        let Some(found) = xml[start..].windows(2).position(opens) else {
            continue;
        };
        let first = start + found + 2;
        let length = xml[first..]
            .iter()
            .take_while(|byte| !b"<\"".contains(byte))
            .count();
        let mut value = xml[first..first + length].to_vec();
        mutate(&mut value, &[*edit]);
        value.retain(|byte| (b' '..=b'~').contains(byte) && !b"<&\"".contains(byte));
        xml.splice(first..first + length, value);
    }
}

/// Each way to mutate XML, with how many of 40 mutants must be read. Broken markup is refused.
const XML_MUTATIONS: [(Mutation, u32); 2] =
    [(|xml, edits| mutate(xml, edits), 0), (mutate_values, 10)];

#[test]
fn mutated_tei_is_read_or_refused() {
    for (mutate, fewest_read) in XML_MUTATIONS {
        assert_survives(40, fewest_read, None, |edits| {
            let mut xml = fs::read(fixture("documents/paper.tei.xml")).unwrap();
            mutate(&mut xml, edits);
            xml
        });
    }
}

#[test]
fn a_mutated_slide_is_read_or_refused() {
    for part in ["/slide2.xml", "/presentation.xml", "/presentation.xml.rels"] {
        for (mutate, fewest_read) in XML_MUTATIONS {
            assert_survives(40, fewest_read, None, |edits| {
                repacked(|name, xml| {
                    if name.ends_with(part) {
                        mutate(xml, edits);
                    }
                })
            });
        }
    }
}
