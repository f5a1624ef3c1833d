"""Make a reranker folder from the original weights, where fastembed's own copy cannot be downloaded.

Run it in an environment of its own, with torch, transformers, onnx and onnxruntime: `python export_reranker.py FOLDER`.
With an embedding model's name after the folder, it exports that instead.
"""

import sys
from pathlib import Path

import torch
from onnxruntime.quantization import quantize_dynamic
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

_NAME = "cross-encoder/ms-marco-MiniLM-L6-v2"
_INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


class _FirstOutput(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(_INPUTS, inputs, strict=True)))[0]


def export(folder: Path, name: str = _NAME) -> None:
    tokenizer = AutoTokenizer.from_pretrained(name)
    family, output = (AutoModelForSequenceClassification, "logits") if name == _NAME else (AutoModel, "hidden")
    model = family.from_pretrained(name, attn_implementation="eager").eval()
    tokenizer.save_pretrained(folder)
    model.config.save_pretrained(folder)
    (folder / "onnx").mkdir(exist_ok=True)
    sample = tokenizer(["a question"], ["a passage"], return_tensors="pt")
    axes = {each: {0: "batch", 1: "tokens"} for each in (*_INPUTS, "hidden")} | {"logits": {0: "batch"}}
    full = folder / "onnx" / "full.onnx"
    inputs = tuple(sample[each] for each in _INPUTS)
    torch.onnx.export(
        _FirstOutput(model).eval(),
        inputs,
        full,
        input_names=_INPUTS,
        output_names=[output],
        dynamic_axes=axes,
        dynamo=False,
    )
    quantize_dynamic(full, folder / "onnx" / "model.onnx")
    full.unlink()


if __name__ == "__main__":
    export(Path(sys.argv[1]), *sys.argv[2:])
