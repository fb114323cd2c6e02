"""BERT, BART, PEGASUS and T5 against `transformers`, and the statistics against SciPy."""

import csv
import json
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import torch
from huggingface_hub import hf_hub_download
from nltk.stem import PorterStemmer
from peft import PeftModel
from safetensors.torch import load_file
from scipy import stats
from test_peers import ROOT, encode, load, loss, paperdeck, parse, reference, write
from test_training import EVERY_TARGET, FIXTURES, PAIRS, PAIRS_FILE, train
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
T5 = "google-t5/t5-small"


def sections(sciduet, split="validation"):
    entries = parse((sciduet / f"{split}.jsonl").read_text())
    return [it["text"] for entry in entries for it in entry["paper"]["sections"] if it["text"]]


@pytest.mark.parametrize("family", ["bart", "pegasus", "t5", "t5-gated"])
def test_each_familys_export_loads_in_transformers(tmp_path, family):
    keys = {"model": FIXTURES / family, "convert": "false"}
    paperdeck("export", train(tmp_path / "run", **keys), "-o", tmp_path / "whole")
    run = train(tmp_path / "adapted", **keys, lora_rank=2, lora_targets=EVERY_TARGET)
    paperdeck("export", run, "-o", tmp_path / "apart", "--adapters")
    whole, tokenizer = load(tmp_path / "whole")
    assert whole.config.model_type == family.removesuffix("-gated")
    adapted = PeftModel.from_pretrained(load(tmp_path / "apart/base")[0], tmp_path / "apart").eval()
    for network, folder in [(whole, tmp_path / "run"), (adapted, run)]:
        ours = [it["loss"] for it in parse(paperdeck("loss", "--model", folder, PAIRS_FILE))]
        assert ours == pytest.approx([loss(network, tokenizer, it) for it in PAIRS], abs=1e-4)
    ours = [it["ids"] for it in parse(paperdeck("generate", "-m", tmp_path / "run", PAIRS_FILE))]
    assert ours == [whole.generate(**encode(whole, tokenizer, it))[0].tolist() for it in PAIRS]


@pytest.mark.parametrize(
    ("model", "prefix"), [(T5, "summarize: "), ("facebook/bart-large-cnn", "")]
)
def test_real_weights_write_the_same_summaries(sciduet, tmp_path, model, prefix):
    texts = [it for it in sections(sciduet) if 600 < len(it) < 1000][:5]
    pairs = [{"source": prefix + it} for it in texts]
    flags = ["--beams", 4, "--min-length", 10, "--max-length", 24]
    ours = parse(paperdeck("generate", "-m", model, write(tmp_path / "pairs.jsonl", pairs), *flags))
    network, tokenizer = (
        AutoModelForSeq2SeqLM.from_pretrained(model),
        AutoTokenizer.from_pretrained(model),
    )
    settings = {"num_beams": 4, "min_length": 10, "max_length": 24}
    theirs = [network.generate(**encode(network, tokenizer, it), **settings)[0] for it in pairs]
    assert len(ours) == 5 and [it["ids"] for it in ours] == [it.tolist() for it in theirs]
    assert [it["text"] for it in ours] == tokenizer.batch_decode(theirs, skip_special_tokens=True)


@pytest.mark.parametrize(
    ("model", "file"),
    [
        (T5, "tokenizer.json"),
        (T5, "spiece.model"),
        (MINILM, "vocab.txt"),
        (FIXTURES / "pegasus", "spiece.model"),
    ],
)
def test_tokenisers_on_sciduet(sciduet, tmp_path, model, file):
    for name in (file, "config.json", "tokenizer_config.json"):
        shutil.copy(
            hf_hub_download(model, name) if isinstance(model, str) else model / name, tmp_path
        )
    texts = sections(sciduet)
    ours = parse(
        paperdeck(
            "tokens",
            "-m",
            tmp_path,
            write(tmp_path / "texts.jsonl", [{"source": it} for it in texts]),
        )
    )
    theirs = AutoTokenizer.from_pretrained(model)(texts, add_special_tokens=False)["input_ids"]
    assert len(texts) > 500 and [it["ids"] for it in ours] == theirs


@torch.no_grad()
def test_minilm_gives_the_same_vectors_and_its_export_loads(tmp_path):
    run, data = tmp_path / "run", ["--data", "builtin:examples"]
    paperdeck(
        "train", "scibertsum-cpu", *data, "-o", run, "--set=max_steps=1", "--set=use_abstract=false"
    )
    flags = ["--share", 1, "--pick", "top", "--vector-cache", tmp_path / "vectors"]
    paperdeck("predict", "-m", run, *data, "--split", "test", "-o", tmp_path / "all.jsonl", *flags)
    paperdeck("export", run, "-o", tmp_path / "exported")
    title = json.loads((ROOT / "examples/papers/subtitles.json").read_text())["title"]
    texts = [title, *parse((tmp_path / "all.jsonl").read_text())[0]["text"].split("\n")]
    (file,) = tmp_path.glob("vectors/*/*")
    for model in (MINILM, tmp_path / "exported"):
        network, tokenizer = AutoModel.from_pretrained(model), AutoTokenizer.from_pretrained(model)
        theirs = [network(**tokenizer(it, return_tensors="pt"))[0][0].mean(0) for it in texts]
        assert (load_file(file)["vectors"] - torch.stack(theirs)).abs().max() < 1e-4


def test_the_d2s_variant_is_the_package_on_stems(sciduet, tmp_path):
    # Plain words, on which tokenisers agree.
    texts = [
        " ".join(re.findall(r"\b[A-Za-z]+\b|\.(?= )", it)[:60]) for it in sections(sciduet)[:80]
    ]
    pairs = [{"prediction": a, "reference": b} for a, b in zip(texts, texts[1:], strict=False)]
    ours = parse(paperdeck("rouge", write(tmp_path / "pairs.jsonl", pairs), "--variant", "d2s"))
    # The release that D2S used cannot be installed beside the thesis's.
    install = ["pip", "install", "--quiet", "--no-deps", "--target", tmp_path, "rouge==1.0.0"]
    subprocess.check_call([sys.executable, "-m", *install])
    stemmed = [
        [" ".join(map(PorterStemmer().stem, it.split())) for it in pair.values()] for pair in pairs
    ]
    script = "import json, rouge; print(json.dumps(rouge.Rouge().get_scores(*json.loads(input()))))"
    columns = json.dumps(list(zip(*stemmed, strict=True)))
    answer = subprocess.check_output(
        [sys.executable, "-c", script], input=columns, text=True, cwd=tmp_path
    )
    for scores, expected in zip(ours, json.loads(answer), strict=True):
        for name, theirs in expected.items():
            own = scores["rouge" + name[-1].upper()]
            assert list(own.values()) == pytest.approx([theirs[it] for it in "prf"], abs=1e-9)


def test_p_values_and_intervals_are_scipys(sciduet, tmp_path):
    split, each = ["--data", sciduet, "--split", "validation"], []
    talks = [reference(it["talk"]) for it in parse((sciduet / "validation.jsonl").read_text())]
    files = [tmp_path / f"{name}.jsonl" for name in ("lead20", "lead")]
    for file in files:
        paperdeck("predict", "-m", file.stem, *split, "-o", file)
        decks = zip(parse(file.read_text()), talks, strict=True)
        pairs = [{"prediction": deck["text"], "reference": talk} for deck, talk in decks]
        each.append(parse(paperdeck("rouge", write(tmp_path / "pairs.jsonl", pairs))))
    call = [
        "evaluate",
        files[0],
        "--against",
        files[1],
        *split,
        "--intervals",
        "--interclass",
        "--decks",
    ]
    report = json.loads(paperdeck(*call, "--json"))[0]
    for measure, values in report["p_values"].items():
        for key, ours in values.items():
            these, those = ([it[measure][key] for it in system] for system in each)
            assert ours == pytest.approx(stats.ttest_rel(these, those).pvalue, rel=1e-6)
            interval = stats.bootstrap(
                [these], stats.tmean, method="percentile", n_resamples=4000, rng=1
            )
            ends = [report["interval"][it][measure][key] for it in ("low", "high")]
            assert ends == pytest.approx(
                interval.confidence_interval, abs=interval.standard_error / 3
            )
    rows = list(csv.DictReader(paperdeck(*call, "--format", "csv").splitlines()))
    assert float(rows[2]["p_value"]) == report["p_values"]["rouge1"]["f1"]
    assert "InterClass method" in "".join(
        ElementTree.fromstring(paperdeck(*call, "--format", "svg")).itertext()
    )
    mean = f"{100 * report['overall']['rouge1']['f1']:.2f}"
    assert all(mean in paperdeck(*call, "--format", it) for it in ("table", "markdown", "latex"))
