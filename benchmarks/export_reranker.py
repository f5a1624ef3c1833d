"""Make a reranker folder from the original weights, where fastembed's own copy cannot be downloaded.

Run it in an environment of its own, with torch, transformers, onnx and onnxruntime: `python export_reranker.py FOLDER`.
"""

import sys
from pathlib import Path

import torch
from onnxruntime.quantization import quantize_dynamic
from transformers import AutoModelForSequenceClassification, AutoTokenizer

_NAME = "cross-encoder/ms-marco-MiniLM-L6-v2"
_INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


def export(folder: Path) -> None:
    tokenizer = AutoTokenizer.from_pretrained(_NAME)
    model = AutoModelForSequenceClassification.from_pretrained(_NAME, attn_implementation="eager").eval()
    tokenizer.save_pretrained(folder)
    model.config.save_pretrained(folder)
    (folder / "onnx").mkdir(exist_ok=True)
    sample = tokenizer(["a question"], ["a passage"], return_tensors="pt")
    axes = {name: {0: "batch", 1: "tokens"} for name in _INPUTS} | {"logits": {0: "batch"}}
    full = folder / "onnx" / "full.onnx"
    inputs = tuple(sample[name] for name in _INPUTS)
    torch.onnx.export(
        model, inputs, full, input_names=_INPUTS, output_names=["logits"], dynamic_axes=axes, dynamo=False
    )
    quantize_dynamic(full, folder / "onnx" / "model.onnx")
    full.unlink()


if __name__ == "__main__":
    export(Path(sys.argv[1]))
