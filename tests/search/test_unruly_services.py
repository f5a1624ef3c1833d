"""Services and networks as they really behave: slow to load, rate-limited, down, cut off, or behind a proxy."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from holdover.worker import client
from installers.protocol import Context
from installers.schedule import log_path, shell_command
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.network import http
from plugin_core.network.fetch import fetch
from plugin_core.search.models import downloads, services
from plugin_core.search.models.local import DefaultEmbedder, LocalEmbedder, embedder_repository
from plugin_core.search.models.prefixes import Prefixes, prefixes_of
from plugin_core.search.models.scale import scale_of
from plugin_core.search.models.services import EndpointEmbedder
from plugin_core.settings import Settings
from plugin_core.store.catalog import Catalog
from tests.support import stand_ins
from tests.support.models import ensure_model
from tests.support.processes import eventually
from tests.support.readers import ask_service
from tests.support.talk import injected
from tests.support.web import Answer, serving

FILES = dict.fromkeys(["config.json", "tokenizer.json", "tokenizer_config.json"], b"{}") | {"model.onnx": bytes(2**20)}
REPOSITORY = downloads.Repository("a/b", ("model.onnx",))


@pytest.fixture(autouse=True)
def no_proxies(home, monkeypatch):
    for name in [name for name in os.environ if name.upper().endswith("_PROXY")]:
        monkeypatch.delenv(name)


@pytest.fixture
def site():
    with serving() as served:
        yield served


def embedded(sent):
    return Answer({"data": [{"embedding": vector} for vector in stand_ins.word_vectors(sent["input"])]})


def test_ollama_gets_time_to_load_at_first_and_after_it_has_unloaded(tmp_path, monkeypatch):
    def answers():
        try:
            return embedder.query("anything").any()
        except HoldoverError:
            return False

    monkeypatch.setattr(services, "_REST_SECONDS", 1_000)
    with stand_ins.ollama(load_seconds=2.5) as ollama:
        embedder = EndpointEmbedder(Settings(model="ollama:tiny", model_url=ollama.url), {})
        assert scale_of(embedder, Catalog(tmp_path / "catalog.db")).slope > 0
        assert not ollama.abandoned.is_set()
        ollama.loaded.clear()
        assert not answers() and ollama.abandoned.wait(30)
        eventually(answers)
    assert {sent["keep_alive"] for sent in ollama.requests} == {"1800s"}


def test_a_rate_limit_is_waited_out_and_calibration_takes_two_requests(site, tmp_path, monkeypatch):
    monkeypatch.setattr(http, "_FIRST_PAUSE_SECONDS", 0.001)
    refusals = [False, *[True] * 7, False]
    site.routes["/embeddings"] = lambda sent: Answer(status=429) if refusals.pop(0) else embedded(sent)
    embedder = EndpointEmbedder(Settings(model="voyage:tiny", model_url=site.url), {})
    assert scale_of(embedder, Catalog(tmp_path / "catalog.db")).slope > 0 and not refusals
    assert [each["json"]["input_type"] for each in site.requests[:2]] == ["query", "document"]


def test_batches_shrink_when_one_is_over_a_minutes_allowance(site, monkeypatch):
    monkeypatch.setattr(services, "_BATCH_SECONDS", 30)
    too_many = Answer(status=429, headers={"Retry-After": "60"})
    site.routes["/embeddings"] = lambda sent: too_many if len(sent["input"]) > 40 else embedded(sent)
    embedder = EndpointEmbedder(Settings(model="voyage:tiny", model_url=site.url), {})
    with pytest.raises(HoldoverError, match="429"):
        embedder.documents(["text"] * 128)
    assert len(embedder.documents(["text"] * 128)) == 128


def test_a_reply_that_is_cut_off_is_asked_for_again(site):
    cut = [Answer('{"data": [{"embe', headers={"Content-Length": "500"})]
    site.routes["/embeddings"] = lambda sent: cut.pop() if cut else embedded(sent)
    assert len(EndpointEmbedder(Settings(model="openai:tiny", model_url=site.url), {}).documents(["text"])) == 1


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
def test_a_worker_without_the_key_or_the_service_does_not_stay_so(holdover, site, monkeypatch):
    home = Home(holdover.root)
    holdover.configure(f'model = "openai:tiny"\nmodel_url = "{site.url}"\nmodel_key_variable = "EMBEDDING_KEY"')
    with_key = {"EMBEDDING_KEY": "dummy-key"}
    context = Context(holdover.env | with_key, Path(sys.executable), holdover.root)
    job = shell_command(context)
    assert "dummy-key" not in job
    subprocess.run(["/bin/sh", "-c", job], env={"HOME": holdover.env["HOME"]}, check=True)
    assert "no API key in EMBEDDING_KEY" in log_path(context).read_text() and not client.is_running(home)

    holdover.ask("remember", text="Staging deploys need the VPN.")  # Its worker has no key either.
    holdover.env |= with_key
    keyless = client.status(home)["pid"]
    injected(holdover, "deploy this branch to staging")
    assert client.status(home)["pid"] != keyless
    holdover.run("stats")  # On a busy machine, the hook's time may have run out before it started the successor.
    eventually(lambda: "404" in (holdover.ask("settle")["model_problem"] or ""))
    pid = client.status(home)["pid"]

    site.routes["/embeddings"] = embedded
    eventually(lambda: holdover.ask("settle")["model_problem"] is None)
    assert holdover.ask("probe")["by_meaning"] and client.status(home)["pid"] == pid
    assert {each["headers"]["authorization"] for each in site.requests} == {"Bearer dummy-key"}
    assert not any(fault.startswith("model") for fault in holdover.faults())
    assert holdover.files_holding("dummy-key") == []


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
def test_what_is_meant_for_this_machine_goes_to_no_proxy(variable, site, tmp_path, monkeypatch):
    site.routes = {"/embeddings": embedded, "/": Answer("A page.")}
    site.routes["/chat/completions"] = Answer({"choices": [{"message": {"content": "Yes."}}]})
    with serving() as proxy:
        monkeypatch.setenv(variable, proxy.url)
        for url in (site.url, site.url.replace("127.0.0.1", "localhost")):
            EndpointEmbedder(Settings(model="openai:tiny", model_url=url), {}).documents(["Private."])
            ask_service(tmp_path, llm="openai:tiny", llm_url=url)
            assert fetch(url, None).data == b"A page."
        assert proxy.requests == []
        proxy.routes["http://models.invalid/embeddings"] = embedded
        EndpointEmbedder(Settings(model="openai:tiny", model_url="http://models.invalid"), {}).documents(["Hello."])


def test_a_proxy_of_an_unknown_kind_is_named_as_the_cause(site, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", site.url.replace("http", "socks"))
    with pytest.raises(HoldoverError, match="socks5://"):
        EndpointEmbedder(Settings(model="openai:tiny", model_url="http://models.invalid"), {})


def test_a_model_is_downloaded_through_a_socks_proxy(tmp_path):
    """In a process of its own, since the hub's client reads the environment once."""
    script = (
        "import pathlib, sys; from plugin_core.search.models.downloads import Repository;"
        "Repository('a/b', ('model.onnx',)).download(pathlib.Path(sys.argv[1]))"
    )
    with stand_ins.hub(FILES) as hub, stand_ins.socks_proxy(hub.url) as proxy:
        environment = os.environ | {"HF_ENDPOINT": hub.url, "ALL_PROXY": proxy.url}
        subprocess.run([sys.executable, "-c", script, tmp_path / "models"], env=environment, check=True)
    assert REPOSITORY.downloaded(tmp_path / "models") and proxy.connections > len(FILES)


def test_a_download_that_stalls_is_given_up_and_a_slow_one_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "_STALL_SECONDS", 6)
    monkeypatch.setattr(downloads.Repository, "_probe_hub", lambda self: None)
    with stand_ins.hub(FILES) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        hub.mishaps += ["stalled", "cut off", "slow"]
        with pytest.raises(HoldoverError, match="next to nothing arrived for 6 s"):
            REPOSITORY.download(tmp_path / "models")
        assert hub.hung_up.wait(30) and not REPOSITORY.downloaded(tmp_path / "models")
        folder = REPOSITORY.download(tmp_path / "models")
    assert (folder / "model.onnx").read_bytes() == FILES["model.onnx"] and not hub.mishaps


def test_every_model_that_fastembed_says_needs_prefixes_has_them():
    from fastembed import TextEmbedding

    described = {each["model"]: each["description"] for each in TextEmbedding.list_supported_models()}
    needy = {name for name, words in described.items() if "documents: necessary" in words or "documents: `" in words}
    assert len(needy) >= 18 and {name for name in described if any(prefixes_of(name))} == needy


@pytest.mark.parametrize(
    ("name", "query", "passage"),
    [
        ("nomic-embed-text:latest", "search_query: ", "search_document: "),
        ("intfloat/e5-small-v2", "query: ", "passage: "),
        ("snowflake-arctic-embed2", "query: ", ""),
        ("embeddinggemma:300m", "task: search result | query: ", "title: none | text: "),
        ("text-embedding-3-small", "", ""),
    ],
)
def test_a_service_is_sent_the_prefixes_and_its_old_vectors_are_not_used(name, query, passage, site):
    site.routes["/embeddings"] = embedded
    embedder = EndpointEmbedder(Settings(model=f"openai:{name}", model_url=site.url), {})
    embedder.query("Why?")
    embedder.documents(["Because."])
    assert [each["json"]["input"] for each in site.requests] == [[f"{query}Why?"], [f"{passage}Because."]]
    name_without_prefixes = f"openai:{name} at {site.url}/embeddings"
    assert (embedder.name == name_without_prefixes) == (not query)


@pytest.fixture(scope="module")
def folder():
    """The default model's files, made known to fastembed as if it were one of its own."""
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    repository = embedder_repository(name := Settings.model)
    TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), 384, repository.files[0])
    return repository.downloaded(ensure_model())


def test_the_default_model_gives_the_vectors_that_release_0_1_stored_with_fastembed(folder):
    texts = ["Why?", "", "[SEP] Größe 画面", "The export streams its rows. " * 200]
    ours, theirs = DefaultEmbedder(folder), LocalEmbedder(Settings.model, folder, Prefixes())
    assert abs(ours.documents(texts) - theirs.documents(texts)).max() < 1e-5


def test_a_local_model_reads_the_prefixes(folder):
    plain, prefixed = (LocalEmbedder(Settings.model, folder, each) for each in (Prefixes(), Prefixes("ask: ", "say: ")))
    assert (prefixed.query("Why?") == plain.query("ask: Why?")).all()
    assert (prefixed.documents(["So."]) == plain.documents(["say: So."])).all()
    assert plain.name == Settings.model != prefixed.name
