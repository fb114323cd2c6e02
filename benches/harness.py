"""Runs one piece of work in a process of its own, with paperdeck or with a peer."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

ROOT = Path(__file__).resolve().parent.parent
BART = "facebook/bart-base"
# glibc then keeps freed memory for the peer, as paperdeck's allocator does. Without it, PyTorch
# spends much of a step on page faults.
KEEP_FREED_MEMORY = ["MALLOC_MMAP_MAX_=0", f"MALLOC_TRIM_THRESHOLD_={1 << 36}"]


@dataclass
class Measured:
    seconds: float
    gigabytes: float

    @staticmethod
    def after_warm_up(seconds: list[float], gigabytes: float) -> "Measured":
        return Measured(statistics.median(seconds[1:]), gigabytes)


def run(*command: object) -> tuple[str, Measured]:
    """The command's output, wall time and peak resident memory."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = status
        output.seek(0)
        errors.seek(0)
        if status != 0:
            sys.exit(f"{command} failed:\n{errors.read()}")
        unit = 1 if sys.platform == "darwin" else 1024
        return output.read(), Measured(seconds, usage.ru_maxrss * unit / 1e9)


def build() -> dict[str, str]:
    """The paths of the release binary and of the worker."""
    command = ["cargo", "build", "--release", "--bin", "paperdeck", "--bench", "worker"]
    lines = subprocess.check_output([*command, "--message-format=json"], cwd=ROOT).splitlines()
    messages = [json.loads(line) for line in lines]
    return {it["target"]["name"]: it["executable"] for it in messages if it.get("executable")}


class Harness:
    def __init__(self, folder: Path, threads: int, repeats: int) -> None:
        self.folder, self.threads, self.repeats = folder, threads, repeats + 1
        self.programs = build()
        self.led = folder / "led-base"
        if not self.led.exists():
            self.paperdeck("convert", BART, "-o", self.led)
        self.config = json.loads((self.led / "config.json").read_text())
        self.tokenizer = Tokenizer.from_file(str(self.led / "tokenizer.json"))
        papers = [json.loads(it.read_text()) for it in sorted(ROOT.glob("examples/papers/*"))]
        self.text = " ".join([it["text"] for paper in papers for it in paper["sections"]] * 16)

    def paperdeck(self, *arguments: object) -> Measured:
        return run(self.programs["paperdeck"], "--threads", self.threads, *arguments)[1]

    def ids(self, count: int) -> list[int]:
        ids: list[int] = self.tokenizer.encode(self.text).ids
        assert len(ids) > count
        return ids[: count - 1] + ids[-1:]

    def pairs(self, source: int, target: int, count: int = 1) -> Path:
        texts = [self.tokenizer.decode(self.ids(tokens)) for tokens in (source, target)]
        path = self.folder / "pairs.jsonl"
        path.write_text((json.dumps({"source": texts[0], "target": texts[1]}) + "\n") * count)
        return path

    def job(
        self, runner: str, work: str, source: int, target: int, **more: Any
    ) -> tuple[list[float], float]:
        """What the worker or a peer printed, and its peak memory."""
        job = {
            "work": work,
            "model": self.led,
            "source": self.ids(source),
            "target": self.ids(target),
            "target_tokens": target,
            "beams": 4,
            "precision": "float32",
            "repeats": self.repeats,
            "threads": self.threads,
        }
        path = self.folder / "job.json"
        path.write_text(json.dumps(job | more, default=str))
        peer = ["env", *KEEP_FREED_MEMORY, sys.executable, ROOT / "benches/peers.py", runner]
        output, measured = run(
            *([self.programs["worker"]] if runner == "paperdeck" else peer), path
        )
        return json.loads(output.splitlines()[-1]), measured.gigabytes

    def measure(self, runner: str, work: str, source: int, target: int, **more: Any) -> Measured:
        return Measured.after_warm_up(*self.job(runner, work, source, target, **more))

    def peak_flops(self) -> float:
        return max(self.job("paperdeck", "peak", 2, 2)[0])

    def train(self, source: int, target: int, steps: int, batch: int = 1, **keys: str) -> Measured:
        """The `train` command itself, so the memory includes loading and saving."""
        settings = {
            "model": self.led,
            "max_steps": steps,
            "batch_size": batch,
            "max_source_tokens": source,
            "max_target_tokens": target,
        } | keys
        flags = [f"--set={key}={value}" for key, value in settings.items()]
        with tempfile.TemporaryDirectory(dir=self.folder) as output:
            pairs = self.pairs(source, target, batch)
            measured = self.paperdeck("train", "thesis", "--data", pairs, "-o", output, *flags)
            lines = Path(output, "metrics.jsonl").read_text().splitlines()
        logged = [json.loads(line) for line in lines]
        assert (logged[0]["source_tokens"], logged[0]["target_tokens"]) == (
            batch * source,
            batch * target,
        )
        return Measured.after_warm_up([step["seconds"] for step in logged], measured.gigabytes)

    def hub_folder(self) -> str:
        from huggingface_hub import snapshot_download

        return str(snapshot_download(BART, allow_patterns=["*.json", "*.txt", "*.safetensors"]))

    def ctranslate2_folder(self) -> Path:
        folder = self.folder / "bart-base-ctranslate2"
        if not folder.exists():
            converter = "ctranslate2.converters.transformers"
            run(
                sys.executable,
                "-m",
                converter,
                "--model",
                self.hub_folder(),
                "--output_dir",
                folder,
            )
        return folder

    def step_flops(self, source: int, target: int) -> float:
        """The matrix products that a training step cannot do without, with nothing recomputed."""
        config = self.config
        width, inner = config["d_model"], config["encoder_ffn_dim"]
        reach = config["attention_window"][0] // 2
        band = sum(min(at + reach + 1, source) - max(at - reach, 0) for at in range(source))
        encoder = source * (4 * width + 2 * inner) + 2 * band
        attended = target * source + target * (target + 1) // 2
        decoder = target * (6 * width + 2 * inner) + 2 * source * width + 2 * attended
        layers = config["encoder_layers"] * encoder + config["decoder_layers"] * decoder
        multiply_adds = width * (layers + target * config["vocab_size"])
        # The backward pass does twice the forward's work.
        return float(3 * 2 * multiply_adds)
