"""The models that run on this machine. Their libraries are imported only when one is loaded."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from plugin_core.errors import HoldoverError
from plugin_core.search.models.downloads import Repository
from plugin_core.search.models.embedder import Embedder, Vectors, unit
from plugin_core.search.models.prefixes import Prefixes, prefixes_of
from plugin_core.settings import Settings

T = TypeVar("T")

NO_MODEL = "none"
_DEFAULT = Repository(Settings.model, ("onnx/model_quantized.onnx",))
_MAX_TOKENS = 256
_RERANKER_ARCHITECTURE = "Xenova/ms-marco-MiniLM-L-6-v2"
# One thread leaves the machine to the user, and ONNX Runtime's arena would keep its largest batch for good.
_FRUGAL: dict[str, Any] = {"threads": 1, "enable_cpu_mem_arena": False, "cuda": False}


class DefaultEmbedder:
    """fastembed would give the same vectors, but a prompt that finds no worker would wait a fifth longer for it."""

    is_local = True
    name = _DEFAULT.name

    def __init__(self, folder: Path) -> None:
        # ONNX Runtime reports to Microsoft from its import on, unless it is told not to.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()  # For Windows, where the variable is not enough.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = _FRUGAL["threads"]
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        self._model = onnxruntime.InferenceSession(folder / _DEFAULT.files[0], options, ["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.no_padding()

    def documents(self, texts: Sequence[str]) -> Vectors:
        return np.array([self.query(text) for text in texts])

    queries = documents

    def query(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return unit(self._model.run(None, inputs)[0][0].mean(axis=0))


class LocalEmbedder:
    """Any of fastembed's models."""

    is_local = True

    def __init__(self, name: str, folder: Path, prefixes: Prefixes) -> None:
        from fastembed import TextEmbedding

        self.name = prefixes.added_to_name(name)
        self._prefixes = prefixes
        self._model = TextEmbedding(name, cache_dir=str(folder), specific_model_path=str(folder), **_FRUGAL)
        _limit_tokens(self._model)

    def documents(self, texts: Sequence[str]) -> Vectors:
        # One at a time is as fast on a CPU, and an int8 model's output would depend on the rest of its batch.
        passages = [self._prefixes.passage + text for text in texts]
        return unit(np.array(list(self._model.passage_embed(passages, batch_size=1))))

    def queries(self, texts: Sequence[str]) -> Vectors:
        return np.array([self.query(text) for text in texts])

    def query(self, text: str) -> Vectors:
        return unit(next(iter(self._model.query_embed(self._prefixes.query + text))))


class Reranker:
    """A cross-encoder. It reads the query and a passage together: slower than vectors, and a better judge."""

    def __init__(self, name: str, folder: Path) -> None:
        from fastembed.rerank.cross_encoder import TextCrossEncoder

        self._model = TextCrossEncoder(name, cache_dir=str(folder), specific_model_path=str(folder), **_FRUGAL)
        _limit_tokens(self._model)

    def scores(self, query: str, passages: Sequence[str]) -> list[float]:
        return list(self._model.rerank(query, passages, batch_size=1))


def runs_here(name: str) -> bool:
    """As opposed to a service's model, or none."""
    return name.lower() not in (NO_MODEL, "") and ":" not in name


def embedder_repository(name: str) -> Repository:
    if name == _DEFAULT.name:
        return _DEFAULT
    from fastembed import TextEmbedding

    return _repository(TextEmbedding, name, "model")


def load_embedder(name: str, models: Path, before_download: Callable[[], None]) -> Embedder:
    build: Callable[[Path], Embedder] = partial(LocalEmbedder, name, prefixes=prefixes_of(name))
    if name == _DEFAULT.name:
        build = DefaultEmbedder
    return _load(embedder_repository(name), models, build, before_download)


def load_reranker(name: str, models: Path) -> Reranker:
    """`name` is one of fastembed's cross-encoders, or a folder with `onnx/model.onnx` and its tokenizer's files."""
    from fastembed.rerank.cross_encoder import TextCrossEncoder

    folder = models.parent / Path(name).expanduser()
    if not folder.is_dir():
        repository = _repository(TextCrossEncoder, name, "reranker")
        return _load(repository, models, lambda found: Reranker(name, found), lambda: None)
    try:
        return Reranker(_RERANKER_ARCHITECTURE, folder)
    except Exception as error:
        raise HoldoverError(f"{folder} needs onnx/model.onnx and its tokenizer's files: {error}") from error


def _load(repository: Repository, models: Path, build: Callable[[Path], T], before_download: Callable[[], None]) -> T:
    if folder := repository.downloaded(models):
        try:
            return build(folder)
        except Exception as error:
            if not (repository.is_damaged(folder) or type(error).__name__ == "InvalidProtobuf"):
                raise
            repository.discard(models)
    before_download()
    return build(repository.download(models))


def _description(family: Any, name: str) -> dict[str, Any] | None:
    return next((each for each in family.list_supported_models() if each["model"].lower() == name.lower()), None)


def _repository(family: Any, name: str, setting: str) -> Repository:
    found = _description(family, name)
    if not found or not found["sources"]["hf"]:
        raise HoldoverError(f"fastembed has no model named {name}. Correct the `{setting}` setting.")
    return Repository(found["sources"]["hf"], (found["model_file"], *found["additional_files"]))


def _limit_tokens(model: Any) -> None:
    """Attention costs the square of the length, and a model with a long window would take all that it is given."""
    tokenizer = getattr(model.model, "tokenizer", None)
    if tokenizer and (tokenizer.truncation or {}).get("max_length", 2**30) > _MAX_TOKENS:
        tokenizer.enable_truncation(_MAX_TOKENS)
