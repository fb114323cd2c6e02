"""The peers' side of speed.py and gpu.py: reads a job as JSON, and prints each repeat's seconds."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Job = dict[str, Any]
Work = Callable[[], None]


def with_transformers(job: Job) -> Work:
    import torch
    from transformers import AutoModelForSeq2SeqLM

    torch.set_num_threads(job["threads"])
    device, batch = job.get("device", "cpu"), job.get("batch", 1)
    model = AutoModelForSeq2SeqLM.from_pretrained(job["model"]).to(device)
    inputs = {"input_ids": torch.tensor([job["source"]] * batch, device=device)}
    if model.config.model_type == "led":
        inputs["global_attention_mask"] = torch.zeros_like(inputs["input_ids"])
        inputs["global_attention_mask"][:, 0] = 1
    length = job["target_tokens"] + 1

    def generate() -> None:
        ids = model.generate(
            **inputs,
            num_beams=job["beams"],
            min_length=length,
            max_length=length,
            length_penalty=2.0,
            no_repeat_ngram_size=3,
        )
        assert ids.cpu().shape[1] == length

    if job["work"] == "generate":
        return generate
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-5, weight_decay=0.0, fused=True)
    model.train()
    labels = torch.tensor([job["target"]] * batch, device=device)
    half = {"fp16": torch.float16, "bf16": torch.bfloat16}.get(job["precision"])
    scaler = torch.amp.GradScaler(device, init_scale=4096.0, enabled=half is not None)

    def train() -> None:
        with torch.autocast(device, half, enabled=half is not None):
            loss = model(**inputs, labels=labels, use_cache=False).loss
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
        # Reading a value waits for a GPU to finish.
        loss.item()

    return train


def with_ctranslate2(job: Job) -> Work:
    # Its converters would import PyTorch, whose memory is not CTranslate2's.
    sys.modules.update(dict.fromkeys(["torch", "transformers"]))  # type: ignore[arg-type]
    import ctranslate2

    translator = ctranslate2.Translator(
        job["model"], compute_type=job["precision"], intra_threads=job["threads"]
    )
    vocabulary = json.loads(Path(job["model"], "shared_vocabulary.json").read_text())
    source = [vocabulary[token] for token in job["source"]]

    def generate() -> None:
        results = translator.translate_batch(
            [source],
            beam_size=job["beams"],
            min_decoding_length=job["target_tokens"],
            max_decoding_length=job["target_tokens"],
            length_penalty=2.0,
            no_repeat_ngram_size=3,
        )
        assert len(results[0].hypotheses[0]) >= job["target_tokens"] - 1

    return generate


def main() -> None:
    peer, path = sys.argv[1:]
    job = json.loads(Path(path).read_text())
    work = {"transformers": with_transformers, "ctranslate2": with_ctranslate2}[peer](job)
    seconds = []
    for _ in range(job["repeats"]):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
