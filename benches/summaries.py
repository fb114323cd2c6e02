"""Summarises five real sections with real weights, in paperdeck and in `transformers`.

    pip install -r benches/requirements.txt
    python benches/summaries.py DATASET

Run it on a quiet machine. It prints the table of summaries in docs/speed.md.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from harness import ROOT, run

# The settings that each model's makers give for summaries.
MODELS: dict[str, tuple[str, int, int]] = {
    "facebook/bart-large-cnn": ("", 56, 142),
    "google-t5/t5-small": ("summarize: ", 30, 200),
}
BINARY = os.environ.get("PAPERDECK", ROOT / "target/release/paperdeck")


def with_transformers(model: str, pairs: Path) -> None:
    """Prints the ids, and the seconds of generating alone."""
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    network = AutoModelForSeq2SeqLM.from_pretrained(model)
    tokenizer, start = AutoTokenizer.from_pretrained(model), time.perf_counter()
    settings: dict[str, Any] = {"num_beams": 4, "length_penalty": 2.0, "no_repeat_ngram_size": 3}
    _, settings["min_length"], settings["max_length"] = MODELS[model]
    texts = [json.loads(line)["source"] for line in pairs.read_text().splitlines()]
    ids = [network.generate(**tokenizer(it, return_tensors="pt"), **settings) for it in texts]
    print(json.dumps([[it[0].tolist() for it in ids], time.perf_counter() - start]))


def main(dataset: Path) -> None:
    entries = [json.loads(line) for line in (dataset / "validation.jsonl").open()]
    texts = [it["text"] for entry in entries for it in entry["paper"]["sections"]]
    texts = [it for it in texts if 1400 < len(it) < 1800][:5]
    print("| Model | Same ids | paperdeck | transformers | Ratio |\n|---|---|---|---|---|")
    for model, (prefix, shortest, longest) in MODELS.items():
        with tempfile.NamedTemporaryFile("w") as pairs:
            pairs.writelines(json.dumps({"source": prefix + it}) + "\n" for it in texts)
            pairs.flush()
            command = [BINARY, "generate", "--model", model, pairs.name, "--beams=4"]
            command += ["--length-penalty=2", "--no-repeat-ngram=3"]
            command += [f"--min-length={shortest}", f"--max-length={longest}"]
            # The first run downloads the model, and brings its file into memory for both.
            run(*command)
            output, ours = run(*command)
            answer, theirs = run(sys.executable, __file__, model, pairs.name)
        ids, seconds = json.loads(answer.splitlines()[-1])
        lines = zip(output.splitlines(), ids, strict=True)
        same = sum(json.loads(line)["ids"] == it for line, it in lines)
        print(
            f"| `{model}` | {same} of {len(ids)} | {ours.seconds:.1f} s, {ours.gigabytes:.2f} GB "
            f"| {seconds:.1f} s, {theirs.gigabytes:.2f} GB | {seconds / ours.seconds:.2f}× the "
            f"speed, {ours.gigabytes / theirs.gigabytes:.2f} of the memory |",
            flush=True,
        )


if __name__ == "__main__":
    match sys.argv[1:]:
        case [dataset] if Path(dataset).is_dir():
            main(Path(dataset))
        case [model, pairs]:
            with_transformers(model, Path(pairs))
        case _:
            sys.exit(__doc__)
