"""Embedding services, scripted on loopback. Behind them is the real model, distorted as other models are."""

import json
import threading
import zlib
from types import SimpleNamespace

import numpy as np
import pytest

from plugin_core.errors import HoldoverError
from plugin_core.search.models import scale as calibration
from plugin_core.search.models.embedder import unit
from plugin_core.search.models.local import load_embedder
from plugin_core.search.models.services import EndpointEmbedder
from plugin_core.settings import Settings
from plugin_core.store.catalog import Catalog
from tests.support.environment import CHECKOUT
from tests.support.models import ensure_model
from tests.support.talk import injected
from tests.support.web import Answer, serving


@pytest.fixture(scope="module")
def model():
    return load_embedder(Settings.model, ensure_model(), lambda: None)


@pytest.fixture
def site():
    with serving() as served:
        yield served


def openai_style(vectors):
    return Answer({"data": [{"index": n, "embedding": list(map(float, v))} for n, v in enumerate(vectors)][::-1]})


def test_the_default_levels_are_the_default_models(model):
    assert calibration.measure(model)[0] == pytest.approx(calibration.DEFAULT_LEVELS, abs=0.02)


def test_a_weaker_models_chance_matches_are_not_magnified(model, tmp_path):
    def blurred(texts):
        noise = [np.random.default_rng(zlib.crc32(text.encode())).standard_normal(24) for text in texts]
        return unit(np.hstack([model.documents(texts), 0.7 * unit(np.array(noise))]))

    weak = SimpleNamespace(name="weak", documents=blurred, queries=blurred)
    scale = calibration.scale_of(weak, Catalog(tmp_path / "catalog.db"))
    data = json.loads((CHECKOUT / "benchmarks" / "data" / "notes.json").read_text("utf-8"))
    prompts, notes = (
        [each["text"] for each in data["prompts"] if not each["expect"]],
        [each["text"] for each in data["notes"]],
    )
    ours = np.quantile(model.documents(prompts) @ model.documents(notes).T, 0.99)
    assert scale(np.quantile(blurred(prompts) @ blurred(notes).T, 0.99)) < ours + 0.03


@pytest.mark.parametrize(
    ("service", "path", "batches"),
    [("openai", "/embeddings", 2), ("voyage", "/embeddings", 2), ("ollama", "/api/embed", 9)],
)
def test_each_service_is_spoken_to_in_its_own_way(site, service, path, batches):
    def answer(sent):
        vectors = [[float(text), 1.0] for text in sent["input"]]
        return Answer({"embeddings": vectors}) if service == "ollama" else openai_style(vectors)

    site.routes[path] = answer
    settings = Settings(model=f"{service}:tiny:latest", model_url=site.url, model_key_variable="KEY")
    embedder = EndpointEmbedder(settings, {"KEY": "dummy"})
    vectors = embedder.documents([str(number) for number in range(130)])
    assert vectors[:, 0] / vectors[:, 1] == pytest.approx(range(130), rel=1e-4) and len(site.requests) == batches
    embedder.query("7")
    assert {each["headers"]["authorization"] for each in site.requests} == {"Bearer dummy"}
    purpose = {"voyage": {"input_type": "query"}, "ollama": {"keep_alive": "1800s"}}.get(service, {})
    assert site.requests[-1]["json"] == {"model": "tiny:latest", "input": ["7"], **purpose}


def test_only_passing_failures_are_retried_and_a_providers_key_goes_nowhere_else(site):
    answers = [Answer(status=429, headers={"Retry-After": "0"}), Answer(status=503), openai_style([[1, 0]])]
    answers += [Answer({"error": "no such model"}, 404), Answer({"data": []}), Answer(status=500)]
    site.routes["/embeddings"] = lambda _: answers.pop(0)
    embedder = EndpointEmbedder(Settings(model="openai:tiny", model_url=site.url), {"OPENAI_API_KEY": "dummy"})
    assert embedder.documents(["a"]).tolist() == [[1, 0]]
    for cause in ("404.*no such model", "one vector for each"):
        with pytest.raises(HoldoverError, match=cause):
            embedder.documents(["a"])
    for cause in ("500", "a moment ago"):
        with pytest.raises(HoldoverError, match=cause):
            embedder.query("a")
    assert len(site.requests) == 6 and not any("authorization" in each["headers"] for each in site.requests)
    with pytest.raises(HoldoverError, match="VOYAGE_API_KEY"):
        EndpointEmbedder(Settings(model="voyage:tiny"), {})


def test_after_a_change_of_model_search_goes_on_and_the_gate_stays_sane(holdover, site, model):
    notes = (
        "Staging deploys need the VPN up first.",
        "Uploaded photos are shrunk by the worker.",
        "Logs hold no emails.",
    )
    for note in notes:
        holdover.ask("remember", text=note)
    holdover.settle()
    released = threading.Event()

    def crowded(sent):
        """Like e5 and bge, it calls any two texts about 0.8 alike."""
        if any("VPN" in text for text in sent["input"]):
            released.wait(60)
        return openai_style([np.append(vector, 2.0) for vector in model.documents(sent["input"])])

    site.routes["/embeddings"] = crowded
    holdover.configure(f'model = "openai:crowded"\nmodel_url = "{site.url}"')
    assert holdover.found("staging")[0] == notes[0] and holdover.ask("settle", seconds=5)["waiting"] == 3
    released.set()
    holdover.settle()
    assert holdover.found("picture resizing")[0] == notes[1]
    assert "VPN" in injected(holdover, "deploy this branch to staging")
    assert [injected(holdover, prompt) for prompt in ("write a haiku about autumn", "center this div")] == ["", ""]


def test_the_model_has_one_thread_and_reads_a_bounded_stretch(model):
    session = model._model.get_session_options()
    assert (session.intra_op_num_threads, session.enable_cpu_mem_arena) == (1, False)
    start = "alpha beta " * 200
    assert np.array_equal(*model.documents([start + "gamma " * 50, start + "delta " * 5_000]))
