"""What `train` and `export` write, against PEFT, TensorBoard and the `transformers` trainer."""

import json
from pathlib import Path

import pytest
import torch
from peft import AutoPeftModelForSeq2SeqLM, PeftModel
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from test_peers import TOPICS, encode, load, loss, paperdeck, parse
from transformers import GenerationConfig
from transformers.trainer_pt_utils import LabelSmoother

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
PAIRS_FILE = FIXTURES / "pairs.jsonl"
PAIRS = parse(PAIRS_FILE.read_text())
EVERY_TARGET = json.dumps(["q_proj", "k_proj", "v_proj", "out_proj", "fc1", "fc2"])


def train(run, preset="cpu", *flags, **keys):
    keys = {"model": FIXTURES / "led", "learning_rate": 0.01, "max_length": 30} | keys
    data = ["--data", PAIRS_FILE] if preset == "cpu" else []
    paperdeck(
        "train", preset, *data, *flags, "-o", run, *(f"--set={k}={v}" for k, v in keys.items())
    )
    return run


def inputs(network, tokenizer, pair):
    labels = tokenizer(pair["target"], return_tensors="pt")["input_ids"]
    return encode(network, tokenizer, pair) | {"labels": labels}


def test_exported_adapters_equal_their_merged_models(tmp_path):
    keys = {"lora_rank": 3, "lora_alpha": 5, "lora_targets": EVERY_TARGET, "preview": "false"}
    run = train(tmp_path / "run", "quick", model=FIXTURES / "bart", **keys)
    paperdeck("export", run, "-o", tmp_path / "whole")
    paperdeck("export", run, "-o", tmp_path / "apart", "--adapters")
    base, _ = load(tmp_path / "apart/base")
    for topic in TOPICS:
        merged, tokenizer = load(tmp_path / "whole" / topic)
        adapted = AutoPeftModelForSeq2SeqLM.from_pretrained(tmp_path / "apart" / topic).eval()
        ours = parse(paperdeck("loss", "--model", run, "--topic", topic, PAIRS_FILE))
        for pair, scored in zip(PAIRS, ours, strict=True):
            logits = [
                it(**inputs(merged, tokenizer, pair)).logits for it in (merged, adapted, base)
            ]
            assert (logits[0] - logits[1]).abs().max() < 1e-4 < (logits[0] - logits[2]).abs().max()
            assert scored["loss"] == pytest.approx(loss(merged, tokenizer, pair), abs=1e-4)


def test_an_adapter_decodes_in_peft_with_its_own_settings(tmp_path):
    for topic, longest in [("introduction", 30), ("method", 40)]:
        keys = {"lora_rank": 2, "preview": "false", "min_length": longest, "max_length": longest}
        train(tmp_path / "run", "quick", "--topic", topic, **keys)
    paperdeck("export", tmp_path / "run", "-o", tmp_path / "apart", "--adapters")
    folder = tmp_path / "apart/method"
    model = AutoPeftModelForSeq2SeqLM.from_pretrained(folder).eval()
    settings = GenerationConfig.from_pretrained(folder)
    _, tokenizer = load(FIXTURES / "led")
    ours = [it["ids"] for it in parse(paperdeck("generate", "--model", folder, PAIRS_FILE))]
    theirs = [
        model.generate(**encode(model, tokenizer, it), generation_config=settings) for it in PAIRS
    ]
    assert ours == [it[0].tolist() for it in theirs]
    assert len(ours[0]) == 40


def test_an_adapter_takes_the_steps_that_peft_takes(tmp_path):
    keys = {"lora_rank": 3, "lora_targets": EVERY_TARGET, "shuffle": "false", "accumulation": 1}
    keys |= {"schedule": "constant", "adam_epsilon": 1e-6}
    start = train(tmp_path / "start", **keys, max_steps=1, learning_rate=0)
    steps = parse((train(tmp_path / "run", **keys, epochs=2) / "metrics.jsonl").read_text())
    base, tokenizer = load(FIXTURES / "led")
    network = PeftModel.from_pretrained(base, start / "model", is_trainable=True)
    trained = [it for it in network.parameters() if it.requires_grad]
    optimizer = torch.optim.AdamW(trained, lr=0.01, eps=1e-6, weight_decay=0)
    for pair, step in zip(PAIRS * 2, steps, strict=True):
        theirs = network(**inputs(base, tokenizer, pair)).loss
        theirs.backward()
        norm = torch.nn.utils.clip_grad_norm_(trained, 1.0).item()
        optimizer.step()
        optimizer.zero_grad()
        assert (step["loss"], step["grad_norm"]) == pytest.approx((theirs.item(), norm), rel=1e-3)


def test_label_smoothing_is_the_trainers(tmp_path):
    keys = {"label_smoothing": 0.2, "shuffle": "false", "accumulation": 1}
    step = parse((train(tmp_path / "run", **keys) / "metrics.jsonl").read_text())[0]
    network, tokenizer = load(FIXTURES / "led")
    batch = inputs(network, tokenizer, PAIRS[0])
    theirs = LabelSmoother(0.2)(network(**batch), batch["labels"])
    theirs.backward()
    norm = torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0).item()
    assert (step["loss"], step["grad_norm"]) == pytest.approx((theirs.item(), norm), rel=1e-4)


def test_tensorboard_reads_what_the_json_lines_say(tmp_path):
    run = train(tmp_path / "run", validation_data=PAIRS_FILE, epochs=70, select_by="rougeL")
    events = EventAccumulator(str(run), size_guidance={"scalars": 0, "tensors": 0}).Reload()
    for file, group, key in [
        ("metrics", "train", "loss"),
        ("metrics", "train", "learning_rate"),
        ("validation", "eval", "loss"),
        ("validation", "eval", "rougeL"),
    ]:
        lines, scalars = (
            parse((run / f"{file}.jsonl").read_text()),
            events.Scalars(f"{group}/{key}"),
        )
        assert [it.step for it in scalars] == [it["step"] for it in lines]
        assert [it.value for it in scalars] == pytest.approx([it[key] for it in lines])
    texts = [it.tensor_proto.string_val[0].decode() for it in events.Tensors("samples/1")]
    assert texts == [it["text"] for it in parse((run / "samples.jsonl").read_text())]
    assert len(texts) == 71 and events.PluginTagToContent("text").keys() == {"samples/1"}
