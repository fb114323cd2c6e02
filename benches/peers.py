"""The peers' side of speed.py: reads one job as JSON and prints the seconds of each repeat."""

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
    model = AutoModelForSeq2SeqLM.from_pretrained(job["model"])
    inputs = {"input_ids": torch.tensor([job["source"]])}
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
        assert ids.shape[1] == length

    if job["work"] == "generate":
        return generate
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-5, weight_decay=0.0, fused=True)
    model.train()

    def train() -> None:
        model(**inputs, labels=torch.tensor([job["target"]]), use_cache=False).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()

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
