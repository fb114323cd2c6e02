"""The binary against the Python packages themselves, on real weights and real data.

PAPERDECK is the binary's path; see docs/development.md.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import make_rouge
import pytest
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

ROOT = Path(__file__).resolve().parents[2]

BINARY = os.environ.get("PAPERDECK", ROOT / "target/debug/paperdeck")
BART = "facebook/bart-base"
TOPICS = ["introduction", "method", "result", "conclusion"]


def paperdeck(*arguments):
    return subprocess.check_output([BINARY, "--quiet", *map(str, arguments)], text=True)


def parse(text):
    return [json.loads(line) for line in text.split("\n") if line]


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def load(model):
    network, report = AutoModelForSeq2SeqLM.from_pretrained(model, output_loading_info=True)
    assert not any(report.values()), report
    return network.eval(), AutoTokenizer.from_pretrained(model)


def encode(network, tokenizer, pair):
    inputs = dict(tokenizer(pair["source"], pair.get("context"), return_tensors="pt"))
    if network.config.model_type == "led":
        inputs["global_attention_mask"] = torch.zeros_like(inputs["input_ids"])
        inputs["global_attention_mask"][:, 0] = 1
    return inputs


@torch.no_grad()
def loss(network, tokenizer, pair):
    labels = tokenizer(pair["target"], return_tensors="pt")["input_ids"]
    return network(**encode(network, tokenizer, pair), labels=labels).loss.item()


def reference(talk):
    """Written apart from the Rust, from the thesis's rules."""
    classes = [
        (None, ["title", "abstract"]),
        ("introduction", ["intro", "motivation"]),
        (None, ["related", "literature", "review", "background"]),
        ("result", ["exp", "eval", "result", "statistic"]),
        ("conclusion", ["concl", "discuss", "future"]),
        ("method", [""]),
    ]

    def topic(slide):
        return next(
            name for name, parts in classes if any(it in slide["heading"].lower() for it in parts)
        )

    return "\n".join(
        it["text"] for name in TOPICS for it in talk["sections"] if topic(it) == name and it["text"]
    )


@pytest.mark.parametrize("variant", ["standard", "thesis"])
def test_rouge_on_the_81_test_decks(sciduet, tmp_path, variant):
    split, decks = ["--data", sciduet, "--split", "test"], tmp_path / "lead.jsonl"
    paperdeck("predict", "--model", "lead", *split, "-o", decks)
    entries = zip(
        parse(decks.read_text()), parse((sciduet / "test.jsonl").read_text()), strict=True
    )
    pairs = [
        {"prediction": deck["text"], "reference": reference(entry["talk"])}
        for deck, entry in entries
    ]
    ours = parse(paperdeck("rouge", write(tmp_path / "pairs.jsonl", pairs), "--variant", variant))
    # The package behind `thesis` recurses once a word, and refuses an empty text.
    sys.setrecursionlimit(100_000)
    theirs = [
        getattr(make_rouge, variant)(**pair) if pair["prediction"] else None for pair in pairs
    ]
    overall = json.loads(paperdeck("evaluate", decks, *split, "--json", "--variant", variant))[0][
        "overall"
    ]
    assert len(ours) == 81 and overall.keys() == theirs[0].keys()
    for name, measure in overall.items():
        for key, mean in measure.items():
            expected = [it[name][key] if it else 0.0 for it in theirs]
            assert [it[name][key] for it in ours] == pytest.approx(expected, abs=1e-9)
            assert mean == pytest.approx(sum(expected) / 81, abs=1e-9)


def test_led_base_on_3000_tokens(sciduet, tmp_path):
    paperdeck("convert", BART, "-o", tmp_path / "led")
    network, tokenizer = load(tmp_path / "led")
    paper = parse((sciduet / "validation.jsonl").read_text())[0]["paper"]
    ids = tokenizer(" ".join(it["text"] for it in paper["sections"]))["input_ids"]
    pair = {
        "source": tokenizer.decode(ids[1:3000]),
        "context": paper["title"],
        "target": paper["abstract"],
    }
    inputs = encode(network, tokenizer, pair)
    assert inputs["input_ids"].shape[1] >= 3000
    arguments = ["--model", tmp_path / "led", write(tmp_path / "pair.jsonl", [pair])]
    assert parse(paperdeck("loss", *arguments))[0]["loss"] == pytest.approx(
        loss(network, tokenizer, pair), abs=1e-3
    )
    ours = parse(paperdeck("generate", *arguments, "--max-length", 24))[0]["ids"]
    assert ours == network.generate(**inputs, max_length=24)[0].tolist()


def test_bart_base_by_name_with_its_own_decoding_settings(tmp_path):
    network, tokenizer = (
        AutoModelForSeq2SeqLM.from_pretrained(BART).eval(),
        AutoTokenizer.from_pretrained(BART),
    )
    paper = json.loads((ROOT / "examples/papers/compost.json").read_text())
    pairs = [{"source": section["text"]} for section in paper["sections"]]
    ours = parse(paperdeck("generate", "--model", BART, write(tmp_path / "pairs.jsonl", pairs)))
    theirs = [network.generate(**encode(network, tokenizer, pair))[0].tolist() for pair in pairs]
    assert [line["ids"] for line in ours] == theirs
    assert [line["text"] for line in ours] == tokenizer.batch_decode(
        theirs, skip_special_tokens=True
    )


@pytest.mark.parametrize("start", ["led", "bart"])
def test_a_trained_model_loads_in_transformers(tmp_path, start):
    fixtures, model = ROOT / "tests/fixtures", tmp_path / "run/model"
    pairs = fixtures / "pairs.jsonl"
    settings = [
        f"--set=model={fixtures / start}",
        "--set=learning_rate=0.01",
        "--set=max_length=30",
    ]
    paperdeck("train", "cpu", "--data", pairs, "-o", model.parent, *settings)
    network, tokenizer = load(model)
    losses, texts = (
        parse(paperdeck(command, "--model", model, pairs)) for command in ("loss", "generate")
    )
    for pair, scored, generated in zip(parse(pairs.read_text()), losses, texts, strict=True):
        assert scored["loss"] == pytest.approx(loss(network, tokenizer, pair), abs=1e-4)
        assert generated["ids"] == network.generate(**encode(network, tokenizer, pair))[0].tolist()
    network.save_pretrained(tmp_path / "saved-again")
