"""Decks in the programs that open them: python-pptx, LibreOffice, pdflatex and Chromium."""

import json
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright
from pptx import Presentation
from pptx.enum.shapes import MSO_SHAPE_TYPE, PP_PLACEHOLDER
from pptx.opc.constants import RELATIONSHIP_TYPE

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("PAPERDECK", ROOT / "target/debug/paperdeck")
DOCUMENTS = Path(os.environ["PAPERDECK_TEST_DATA"]) / "documents"
TEMPLATES = [ROOT / "tests/fixtures/documents/talk.pptx", *DOCUMENTS.glob("slides/*.pptx")]

AWKWARD = ["a < b & c", "50% of $x_1$", r"\input{x}", "<script>alert(1)</script>", "[x] #1 ~ ^"]
SYMBOLS = "αβγ Ω ≤ ± → Gödel Łódź Nguyễn 10⁻³ ≠ ℝ"


def slides(*arguments):
    subprocess.run([BINARY, "--quiet", "slides", *map(str, arguments)], check=True)


@pytest.fixture(scope="module")
def decks(tmp_path_factory):
    """The JSON of the real papers' decks, the example's, and one of text that fights back."""
    folder = tmp_path_factory.mktemp("decks")
    slides(DOCUMENTS / "papers", ROOT / "examples/paper.pdf", "-o", folder, "--format", "json")
    table = (ROOT / "files/src/tex.rs").read_text()
    symbols = sorted({it for it in table if ord(it) > 127})
    assert len(symbols) > 100
    awkward = [
        {"title": " ".join(AWKWARD), "bullets": [*AWKWARD, "bell\a here"], "notes": AWKWARD[2]},
        {"title": SYMBOLS, "bullets": [SYMBOLS, " ".join(symbols[::2])], "topic": "result"},
        {"title": "More symbols", "bullets": [" ".join(symbols[1::2])]},
    ]
    deck = {"title": f"{SYMBOLS} {' '.join(AWKWARD)}", "authors": ["A & B"], "slides": awkward}
    (folder / "awkward.json").write_text(json.dumps(deck))
    return folder


def each(decks):
    found = [(path.stem, json.loads(path.read_text())) for path in sorted(decks.glob("*.json"))]
    assert len(found) >= 10
    return found


def bullets(slide):
    texts = [it if isinstance(it, str) else it["text"] for it in slide["bullets"]]
    return [it.replace("\a", "") for it in texts]


def rendered(files, folder):
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", folder, *files]
    subprocess.run(command, check=True, capture_output=True)


def pages(pdf):
    """Each page's words, as (text, left, top, right, bottom)."""
    listing = subprocess.check_output(["pdftotext", "-bbox", pdf, "-"], text=True)
    word = r'<word xMin="(.+?)" yMin="(.+?)" xMax="(.+?)" yMax="(.+?)">(.*?)</word>'
    return [
        [(it[4], *map(float, it[:4])) for it in re.findall(word, page)]
        for page in listing.split("<page ")[1:]
    ]


def assert_text_stays_in_its_boxes(pptx, pdf):
    for number, (slide, words) in enumerate(
        zip(Presentation(pptx).slides, pages(pdf), strict=True)
    ):
        texts = [it for it in slide.shapes if it.has_text_frame]
        boxes = [[v / 12700 for v in (it.left, it.top, it.width, it.height)] for it in texts]
        own = {word for it in texts for word in it.text_frame.text.split()}
        assert own & {it[0] for it in words}
        for text, left, top, right, bottom in (it for it in words if it[0] in own):
            # pdftotext gives the font's box, which is taller than a line.
            top, bottom = top + 0.15 * (bottom - top), bottom - 0.15 * (bottom - top)
            assert any(
                left > x - 3 and right < x + width + 3 and top > y - 2 and bottom < y + height + 2
                for x, y, width, height in boxes
            ), (pptx.name, number + 1, text)


def assert_package_is_whole(pptx):
    """What PowerPoint would offer to repair: broken XML, links to nothing, parts with no type."""
    with zipfile.ZipFile(pptx) as package:
        names = package.namelist()
        trees = {
            it: ElementTree.fromstring(package.read(it))
            for it in names
            if it.endswith((".xml", ".rels"))
        }
    typed = {it.get("PartName") for it in trees["[Content_Types].xml"]}
    parts = {f"/{it}" for it in names if not it.endswith((".rels", "].xml"))}
    assert len(set(names)) == len(names) and parts == typed - {None}
    linked = set()
    for name, links in (it for it in trees.items() if it[0].endswith(".rels")):
        assert len({it.get("Id") for it in links}) == len(links)
        for link in (it for it in links if it.get("TargetMode") != "External"):
            linked.add(os.path.normpath(Path("/", name).parent.parent / link.get("Target")))
    assert linked == parts


def test_pptx_has_real_placeholders_and_renders_within_them(decks, tmp_path):
    slides(decks, "-o", tmp_path, "--format", "pptx")
    rendered(tmp_path.glob("*.pptx"), tmp_path)
    for name, deck in each(decks):
        pptx = tmp_path / f"{name}.pptx"
        assert_package_is_whole(pptx)
        assert_text_stays_in_its_boxes(pptx, tmp_path / f"{name}.pdf")
        written = Presentation(pptx)
        assert written.slide_width * 9 == written.slide_height * 16
        cover, *rest = written.slides
        assert cover.shapes.title.text == deck["title"]
        for number, (slide, expected) in enumerate(zip(rest, deck["slides"], strict=True), 2):
            texts = {it.placeholder_format.type: it.text for it in slide.placeholders}
            assert texts[PP_PLACEHOLDER.TITLE] == expected["title"]
            assert texts.get(PP_PLACEHOLDER.OBJECT, "") == "\n".join(bullets(expected))
            assert texts[PP_PLACEHOLDER.SLIDE_NUMBER] == str(number)
            notes = slide.notes_slide.notes_text_frame.text
            for source in (it["source"] for it in expected["bullets"] if name != "awkward"):
                assert f"{source['sentence']}” (" in notes and f"page {source['page']})" in notes
            pictures = [it for it in slide.shapes if it.shape_type == MSO_SHAPE_TYPE.PICTURE]
            assert len(pictures) == ("figure" in expected)
            for picture in pictures:
                width, height = picture.image.size
                assert picture.width / picture.height == pytest.approx(width / height, rel=1e-3)
                assert width >= picture.width / 12700 * 1.5


@pytest.mark.parametrize("template", TEMPLATES, ids=lambda it: it.name)
def test_a_template_keeps_its_size_master_and_logo(decks, tmp_path, template):
    pptx = tmp_path / "talk.pptx"
    slides(decks / "2020.acl-main.207.json", "--template", template, "-o", pptx)
    assert_package_is_whole(pptx)
    theirs, ours = Presentation(template), Presentation(pptx)
    assert (ours.slide_width, ours.slide_height) == (theirs.slide_width, theirs.slide_height)
    assert len(ours.slides) == 12

    def master(deck):
        part = deck.slide_master.part
        return part.blob, sorted(it.target_part.blob for it in part.rels.values())

    assert master(ours) == master(theirs)
    rendered([pptx], tmp_path)
    assert_text_stays_in_its_boxes(pptx, tmp_path / "talk.pdf")


def test_a_link_in_a_templates_master_brings_no_old_slide_along(decks, tmp_path):
    theirs = Presentation(TEMPLATES[0])
    theirs.slides[1].notes_slide.notes_text_frame.text = "a private remark"
    theirs.slide_master.part.relate_to(theirs.slides[1].part, RELATIONSHIP_TYPE.SLIDE)
    theirs.save(tmp_path / "theirs.pptx")
    pptx = tmp_path / "talk.pptx"
    slides(decks / "awkward.json", "--template", tmp_path / "theirs.pptx", "-o", pptx)
    assert_package_is_whole(pptx)
    with zipfile.ZipFile(pptx) as package:
        assert not any(b"private remark" in package.read(it) for it in package.namelist())


def test_beamer_compiles_with_nothing_overfull(decks, tmp_path):
    slides(decks, "-o", tmp_path, "--format", "beamer")
    for name, deck in each(decks):
        command = ["pdflatex", "-halt-on-error", "-no-shell-escape", f"{name}.tex"]
        log = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, errors="replace"
        )
        assert log.returncode == 0 and "Overfull" not in log.stdout, (name, log.stdout[-3000:])
        assert len(pages(tmp_path / f"{name}.pdf")) == len(deck["slides"]) + 1
    text = subprocess.check_output(["pdftotext", tmp_path / "awkward.pdf", "-"], text=True)
    assert all(it in text for it in [*AWKWARD[:4], "αβγ", "≤"]) and "?" not in text, text


OVERFLOWING = """() => [...document.querySelectorAll('.current :is(h1, h2, ul, figcaption)')]
    .filter(it => it.scrollHeight > it.clientHeight + 3 || it.scrollWidth > it.clientWidth + 1)
    .map(it => it.textContent)"""


def test_html_steps_by_keyboard_and_prints_a_slide_a_page(decks, tmp_path):
    slides(decks, "-o", tmp_path, "--format", "html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, requests, faults = browser.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        shown = page.locator(".slide:visible")
        for name, deck in each(decks):
            page.goto((tmp_path / f"{name}.html").as_uri())
            assert shown.locator("h1").inner_text() == deck["title"]
            for slide in deck["slides"]:
                page.keyboard.press("ArrowRight")
                assert shown.locator("h2").inner_text() == slide["title"]
                assert shown.locator("li").all_inner_texts() == bullets(slide)
                assert page.evaluate(OVERFLOWING) == []
            page.keyboard.press("ArrowLeft")
            # `page.url` learns of the change later, by an event.
            assert page.evaluate("location.hash") == f"#{len(deck['slides'])}"
            assert page.evaluate("[...document.images].every(it => it.naturalWidth > 100)")
        page.pdf(path=tmp_path / "printed.pdf", prefer_css_page_size=True)
        assert len(pages(tmp_path / "printed.pdf")) == len(deck["slides"]) + 1
    assert not faults and len(requests) == len(each(decks))
