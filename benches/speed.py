"""Times paperdeck and its peers in turn, on the same weights, tokens and threads.

    pip install -r benches/requirements.txt
    python benches/speed.py [ROW...] [--data DATASET]

Run it on a quiet machine. It prints the table of docs/speed.md.
"""

import argparse
import os
import statistics
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import BART, Harness, Measured

Rows = Iterator[list[str]]


def show(measured: Measured) -> str:
    return f"{measured.seconds:.2f} s, {measured.gigabytes:.2f} GB"


def compare(work: str, ours: Measured, peer: str, theirs: Measured, note: str = "") -> list[str]:
    speed, memory = theirs.seconds / ours.seconds, ours.gigabytes / theirs.gigabytes
    result = f"{speed:.2f}× the speed, {memory:.2f} of the memory{note}"
    return [work, show(ours), f"{peer}: {show(theirs)}", result]


def train(harness: Harness, _: Path | None) -> Rows:
    for source, target in [(3400, 512), (900, 128)]:
        peak = harness.peak_flops()
        # More steps than the peer, whose first is its only slow one: our heap grows for a few.
        ours = harness.train(source, target, 3 * harness.repeats)
        theirs = harness.measure("transformers", "train", source, target)
        share = harness.step_flops(source, target) / ours.seconds / peak
        note = f", {share:.0%} of the peak of {peak / 1e9:.0f} GFLOPS"
        yield compare(f"Training step, {source:,} / {target}", ours, "transformers", theirs, note)


def short(harness: Harness, _: Path | None) -> Rows:
    # BART, since `transformers` pads each of an LED's inputs to its window of 1,024.
    model = harness.hub_folder()
    ours = harness.train(64, 16, 2 * harness.repeats, batch=32, model=model, convert="false")
    theirs = harness.measure("transformers", "train", 64, 16, batch=32, model=model)
    yield compare("Training step, BART-base, batch 32 at 64 / 16", ours, "transformers", theirs)


def bf16(harness: Harness, _: Path | None) -> Rows:
    ours = harness.train(3400, 512, 2 * harness.repeats, precision="bf16")
    theirs = harness.measure("transformers", "train", 3400, 512, precision="bf16")
    yield compare("Training step in bf16, 3,400 / 512", ours, "transformers", theirs)


def memory(harness: Harness, _: Path | None) -> Rows:
    yield [
        "Training step, batch 2 at 8,192 / 512",
        show(harness.train(8192, 512, harness.repeats, batch=2)),
        "",
        "",
    ]
    recomputed = harness.train(16384, 512, harness.repeats, recompute="true")
    yield ["Training step, 16,384 / 512, `recompute`", show(recomputed), "", ""]


def beams(harness: Harness, _: Path | None) -> Rows:
    ours, theirs = (
        harness.measure(it, "generate", 3400, 128) for it in ("paperdeck", "transformers")
    )
    yield compare("4 beams, 3,400 / 128", ours, "transformers", theirs)


def bart(harness: Harness, _: Path | None) -> Rows:
    folders = {"paperdeck": harness.hub_folder(), "ctranslate2": harness.ctranslate2_folder()}
    for precision in ("float32", "int8"):
        ours, theirs = (
            harness.measure(runner, "generate", 900, 128, model=folder, precision=precision)
            for runner, folder in folders.items()
        )
        yield compare(f"4 beams, BART-base, 900 / 128, {precision}", ours, "CTranslate2", theirs)


def encoder(harness: Harness, _: Path | None) -> Rows:
    short, long = (harness.measure("paperdeck", "encode", tokens, 2) for tokens in (2048, 16384))
    ratio = f"{long.seconds / short.seconds:.2f}× the time"
    yield ["Encoder, 16,384 tokens", show(long), f"2,048 tokens: {show(short)}", ratio]


def whole_process(harness: Harness, *arguments: object) -> Measured:
    runs = [harness.paperdeck(*arguments) for _ in range(harness.repeats)][1:]
    return Measured(statistics.median(it.seconds for it in runs), max(it.gigabytes for it in runs))


def start(harness: Harness, _: Path | None) -> Rows:
    # The start token, a forced <s>, one chosen token and a forced </s>.
    flags = [harness.pairs(900, 2), "--max-length", 4]
    for name, model in [("BART-base by hub name", BART), ("LED-base", harness.led)]:
        measured = whole_process(harness, "generate", "--model", model, *flags)
        yield [f"Start to first token, {name}, 900 tokens", show(measured), "", ""]


def evaluate(harness: Harness, dataset: Path | None) -> Rows:
    if dataset is None:
        yield ["`evaluate`", "not run: give --data", "", ""]
        return
    split, decks = ["--data", dataset, "--split", "test"], harness.folder / "lead.jsonl"
    harness.paperdeck("predict", "--model", "lead", *split, "-o", decks)
    count = len(decks.read_text().splitlines())
    for variant in ("standard", "thesis"):
        measured = whole_process(harness, "evaluate", decks, *split, "--variant", variant)
        yield [f"`evaluate`, {count} decks, `{variant}`", show(measured), "", ""]


GROUPS: dict[str, Callable[[Harness, Path | None], Rows]] = {
    group.__name__: group
    for group in (train, short, bf16, memory, beams, bart, encoder, start, evaluate)
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of: {', '.join(GROUPS)}")
    parser.add_argument("--data", type=Path, help="a dataset, for the `evaluate` rows")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int, default=3, help="timed runs, after one to warm up")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the converted models")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(GROUPS):
        parser.error(f"unknown rows: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        harness = Harness(folder, arguments.threads, max(arguments.repeats, 1))
        print("| Work (source / target tokens) | paperdeck | Against | Ratio |\n|---|---|---|---|")
        for name in arguments.rows or GROUPS:
            for row in GROUPS[name](harness, arguments.data):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
