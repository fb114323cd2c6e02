"""Checks a GPU backend: parity, half precision, and speed against `transformers`.

    pip install -r requirements-dev.txt
    python benches/gpu.py

It downloads no model: the benchmark's LED-base has random weights.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import gpu_parity
import torch
from gpu_parity import FIXTURES, Program, report
from harness import ROOT, run
from transformers import AutoTokenizer, LEDConfig, LEDForConditionalGeneration

LED_BASE = {
    "vocab_size": 50265,
    "d_model": 768,
    "encoder_layers": 6,
    "decoder_layers": 6,
    "encoder_attention_heads": 12,
    "decoder_attention_heads": 12,
    "encoder_ffn_dim": 3072,
    "decoder_ffn_dim": 3072,
    "attention_window": 1024,
}
# The first is a warm-up, in which kernels are compiled and tuned.
REPEATS = 4


class Benchmark:
    def __init__(self, program: Program, is_tiny: bool) -> None:
        self.program, self.model = program, program.folder / "led"
        self.device = "cuda" if program.backend == "cuda" else "cpu"
        self.tokenizer = AutoTokenizer.from_pretrained(FIXTURES / "led")
        if is_tiny:
            shutil.copytree(FIXTURES / "led", self.model)
        else:
            torch.manual_seed(2021)
            LEDForConditionalGeneration(LEDConfig(**LED_BASE)).save_pretrained(self.model)
            self.tokenizer.save_pretrained(self.model)

    def pairs(self, source: int, target: int, count: int) -> tuple[Path, dict[str, Any]]:
        """A PAIRS file, and the same work as a job for the peer."""
        # One token a word, between the two special tokens.
        texts = {"source": " the" * (source - 2), "target": " of" * (target - 2)}
        ids = {side: self.tokenizer(text)["input_ids"] for side, text in texts.items()}
        assert [len(it) for it in ids.values()] == [source, target]
        path = self.program.folder / "pairs.jsonl"
        path.write_text((json.dumps(texts) + "\n") * count)
        return path, ids | {"target_tokens": target, "model": self.model, "device": self.device}

    def against_peer(self, work: str, seconds: list[float], job: dict[str, Any]) -> None:
        path = self.program.folder / "job.json"
        defaults = {"repeats": REPEATS, "threads": torch.get_num_threads(), "beams": 4}
        path.write_text(json.dumps(defaults | job, default=str))
        output = run(sys.executable, ROOT / "benches/peers.py", "transformers", path)[0]
        theirs = statistics.median(json.loads(output.splitlines()[-1])[1:])
        ours = statistics.median(seconds[1:])
        print(
            f"{work}: {ours:.3f} s; transformers on {self.device}: {theirs:.3f} s;",
            f"{theirs / ours:.2f}× the speed",
            flush=True,
        )

    def check_loss(self, source: int, target: int, tolerance: float) -> None:
        path, job = self.pairs(source, target, 1)
        ids, labels = (torch.tensor([job[side]]) for side in ("source", "target"))
        network = LEDForConditionalGeneration.from_pretrained(self.model).requires_grad_(False)
        is_first = (torch.arange(source) == 0).long()[None]
        theirs = network(ids, global_attention_mask=is_first, labels=labels).loss.item()
        ours = self.program.lines("loss", "--model", self.model, path)[0]["loss"]
        report(f"the loss of {source:,} tokens", abs(ours - theirs), tolerance)

    def train(self, source: int, target: int, precision: str) -> None:
        path, job = self.pairs(source, target, 2)
        steps = self.program.train(path, model=self.model, max_steps=REPEATS, precision=precision)
        job |= {"work": "train", "batch": 2, "precision": precision}
        work = f"Training step, batch 2 at {source:,} / {target}, {precision}"
        self.against_peer(work, [step["seconds"] for step in steps], job)

    def generate(self, source: int, target: int) -> None:
        batch = min(8, 16_384 // source)
        path, job = self.pairs(source, target, batch * REPEATS)
        flags = [f"--{limit}-length={target + 1}" for limit in ("min", "max")]
        flags += ["--beams=4", "--no-repeat-ngram=3", "--length-penalty=2"]
        command = self.program.command("generate", "--model", self.model, path, *flags)
        moments = [time.perf_counter()]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            # A batch's lines arrive together.
            moments += [time.perf_counter() for _ in process.stdout or []][::batch]
        if process.returncode != 0:
            sys.exit("FAILED: generate")
        seconds = [moments[index + 1] - moments[index] for index in range(REPEATS)]
        work = f"4 beams, {batch} sources at {source:,} / {target}"
        self.against_peer(work, seconds, job | {"work": "generate", "batch": batch})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--backend", default="cuda", choices=["cuda", "wgpu", "flex"])
    parser.add_argument("--binary", type=Path, help="use this paperdeck, and build none")
    parser.add_argument("--half", nargs="*", choices=["fp16", "bf16"], default=["fp16"])
    parser.add_argument("--devices", type=int, default=1, help="share one check among so many")
    parser.add_argument("--tiny", action="store_true", help="a tiny model and few steps, for CI")
    arguments = parser.parse_args()
    backend, binary = arguments.backend, arguments.binary
    with tempfile.TemporaryDirectory() as scratch:
        if binary is None:
            features = [] if backend == "flex" else ["--features", f"{backend},autotune"]
            install = ["cargo", "install", "--locked", "--path", str(ROOT), "--root", scratch]
            subprocess.run([*install, *features], check=True)
            binary = Path(scratch, "bin/paperdeck")
        program = Program(binary, backend, Path(scratch))
        # Tensor cores may take f32 products with ten bits of precision.
        tolerance = 5e-3 if backend == "cuda" else 1e-4
        for name in ("led", "bart"):
            gpu_parity.check_inference(program, name, tolerance)
        gpu_parity.check_training(program, tolerance, arguments.devices)
        for precision in arguments.half:
            gpu_parity.check_half(program, precision, 8 if arguments.tiny else 50)

        benchmark = Benchmark(program, arguments.tiny)
        source, target, generated = (70, 8, 4) if arguments.tiny else (3400, 512, 128)
        benchmark.check_loss(source, target, max(tolerance, 1e-3))
        for precision in ["f32"] if arguments.tiny else ["f32", *arguments.half]:
            benchmark.train(source, target, precision)
        benchmark.generate(source, generated)
    if gpu_parity.FAILURES:
        sys.exit(f"FAILED: {'; '.join(gpu_parity.FAILURES)}")
    print("All checks passed.")


if __name__ == "__main__":
    main()
