"""The checks of gpu.py: a backend against what `transformers` recorded on the tiny checkpoints,
and against the CPU where `transformers` has no counterpart."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import ROOT, run
from safetensors.numpy import load_file, save_file

FIXTURES = ROOT / "tests/fixtures"
PAIRS = FIXTURES / "pairs.jsonl"
# Collected, so that one run on a borrowed GPU tells everything.
FAILURES: list[str] = []


def parse(text: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in text.splitlines()]


def report(what: str, error: float, bound: float) -> None:
    verdict = "ok" if error <= bound else "FAILED"
    print(f"{verdict}: {what}: off by {error:.2g}, and may be by {bound:g}", flush=True)
    if verdict != "ok":
        FAILURES.append(what)


def farthest(ours: list[float], theirs: list[float]) -> float:
    return max(abs(a - b) for a, b in zip(ours, theirs, strict=True))


@dataclass
class Program:
    binary: Path
    backend: str
    folder: Path

    def command(self, *arguments: object) -> list[str]:
        return [str(it) for it in (self.binary, "--quiet", "--backend", self.backend, *arguments)]

    def lines(self, *arguments: object) -> list[dict[str, Any]]:
        return parse(run(*self.command(*arguments))[0])

    def train(self, pairs: Path = PAIRS, **keys: object) -> list[dict[str, Any]]:
        """The run's metrics. It stays in `folder / "run"` until the next one."""
        output = self.folder / "run"
        shutil.rmtree(output, ignore_errors=True)
        keys = {"model": FIXTURES / "led", "accumulation": 1, "batch_size": 2, "samples": 0} | keys
        flags = [f"--set={key}={value}" for key, value in keys.items()]
        run(*self.command("train", "cpu", "--data", pairs, "-o", output, *flags))
        return parse((output / "metrics.jsonl").read_text())

    def losses(self, **keys: Any) -> list[float]:
        return [step["loss"] for step in self.train(**keys)]


def check_inference(program: Program, name: str, tolerance: float) -> None:
    expected = json.loads((FIXTURES / f"{name}.expected.json").read_text())
    model = ["--model", FIXTURES / name, PAIRS]
    losses = [line["loss"] for line in program.lines("loss", *model)]
    report(f"{name}, losses", farthest(losses, expected["pair_losses"]), tolerance)
    # Early stopping has no flag, and is decided on the host.
    searches = [it for it in expected["searches"] if "early_stopping" not in it["settings"]]
    wrong = 0
    for search in (searches[0], searches[3]):
        flags = [
            f"--{key.removeprefix('num_').removesuffix('_size').replace('_', '-')}={value}"
            for key, value in search["settings"].items()
        ]
        ids = [line["ids"] for line in program.lines("generate", *model, *flags)]
        wrong += sum(a != b for a, b in zip(ids, search["ids"], strict=True))
    report(f"{name}, token ids of searches", wrong, 0)


def check_training(program: Program, tolerance: float, devices: int) -> None:
    expected = json.loads((FIXTURES / "led.expected.json").read_text())
    losses = program.losses(**expected["training"], shuffle="false")
    report("ten steps, losses", farthest(losses, expected["training_losses"]), tolerance)
    recorded = load_file(FIXTURES / "led.expected.safetensors")
    errors = [
        float(abs(values - recorded[f"trained.{key}"]).max())
        for key, values in load_file(program.folder / "run/model/model.safetensors").items()
        # A key's bias has a gradient of zero, and Adam turns its rounding errors into steps.
        if not key.endswith(("k_proj.bias", "key.bias", "key_global.bias", "logits_bias"))
    ]
    report("ten steps, weights", max(errors), tolerance)

    cpu = Program(program.binary, "flex", program.folder)
    shared: dict[str, Any] = {
        "max_steps": 3,
        "shuffle": "false",
        "learning_rate": 0.01,
        "dropout": 0.2,
    }
    variations: list[dict[str, Any]] = [
        {"recompute": "true", "label_smoothing": 0.1, "checkpoint_every": 1},
        {"lora_rank": 2, "freeze_encoder": "true", "validation_data": PAIRS, "devices": devices},
    ]
    for keys in variations:
        error = farthest(program.losses(**shared, **keys), cpu.losses(**shared, **keys))
        report(f"dropout with {', '.join(keys)}, against flex", error, 10 * tolerance)


def check_half(program: Program, precision: str, steps: int) -> None:
    # Down to the usual size of initial weights: with the fixture's, training is chaotic in f32 too.
    model = shutil.copytree(FIXTURES / "led", program.folder / f"calm-{precision}")
    weights = load_file(model / "model.safetensors")
    calm = {key: it * 0.05 if it.ndim > 1 else it for key, it in weights.items()}
    save_file(calm, model / "model.safetensors")
    keys: dict[str, Any] = {"model": model, "max_steps": steps, "learning_rate": 0.01}
    keys |= {"shuffle": "false"}
    exact = Program(program.binary, "flex", program.folder).losses(**keys)
    ratios = [
        a / b for a, b in zip(program.losses(**keys, precision=precision), exact, strict=True)
    ]
    report(
        f"{steps} steps in {precision}, as a share of f32", farthest(ratios, [1.0] * steps), 0.02
    )
