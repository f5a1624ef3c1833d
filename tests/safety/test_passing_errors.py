"""An error that is not proven damage deletes nothing and changes nothing."""

import hashlib
from unittest.mock import Mock

import pytest

from holdover.cli import carry_on
from plugin_core.errors import HoldoverError
from plugin_core.search.index.damage import is_damage
from plugin_core.search.models.downloads import Repository
from plugin_core.search.models.local import _load

ERRORS = [
    OSError(24, "Too many open files"),
    MemoryError(),
    ImportError("No module named 'onnxruntime'"),
    RuntimeError("lance error: LanceError(IO): Permission denied (os error 13)"),
]


@pytest.mark.parametrize("error", ERRORS)
def test_it_is_not_taken_for_a_damaged_table(error):
    assert not is_damage(error)


@pytest.mark.parametrize("error", ERRORS)
def test_a_model_outlasts_it_unless_its_hash_is_wrong(error, tmp_path, monkeypatch):
    monkeypatch.setattr(Repository, "_fetch", Mock(side_effect=OSError("offline")))
    repository = Repository("acme/model", ("model.onnx",))
    (folder := repository.folder(tmp_path) / "snapshots/1").mkdir(parents=True)
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        (folder / name).write_text("{}")
    (blob := folder.parent / hashlib.sha256(b"whole").hexdigest()).write_bytes(b"whole")
    (folder / "model.onnx").symlink_to(blob)
    with pytest.raises(type(error)):
        _load(repository, tmp_path, Mock(side_effect=error), lambda: None)
    assert blob.exists()
    blob.write_bytes(b"wh")
    with pytest.raises(HoldoverError, match="offline"):
        _load(repository, tmp_path, Mock(side_effect=error), lambda: None)
    assert not blob.exists()


def test_resume_does_not_repeat_a_failed_dry_run_for_real(monkeypatch):
    monkeypatch.setattr(carry_on, "ask", ask := Mock(side_effect=HoldoverError("The worker is busy.")))
    monkeypatch.setattr(carry_on.shutil, "which", lambda name: name)
    with pytest.raises(HoldoverError):
        carry_on.resume("ledger", "codex")
    ask.assert_called_once_with(carry_on.threads.continue_thread, name="ledger", dry_run=True)
