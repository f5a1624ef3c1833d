"""The rules of macOS and Windows that can be checked anywhere."""

import re
import unicodedata

import pytest

from holdover.worker.client import detached
from plugin_core.records import Message, Note
from plugin_core.vault import history, notes
from plugin_core.vault.layout import Vault

NAMES = ["CON", "nul.txt", 'a<b>:"c|?*', "C:\\Users\\me", "dot.", "space ", "語" * 300, "Shop", "shop", "é", "e\u0301"]


@pytest.mark.parametrize("kind", ["history", "notes"])
def test_a_vaults_file_names_are_legal_and_distinct_on_every_system(kind, tmp_path):
    if kind == "history":
        vault = Vault(tmp_path, "0123abcd")
        files = [history.file_for(vault, Message("m", name, "codex", name, "user", "", 0)) for name in NAMES]
    else:
        files = [notes.file_for(Note(f"n{number:a>12}", name, 0)) for number, name in enumerate(NAMES)]
    assert len({unicodedata.normalize("NFD", file).casefold() for file in files}) == len(NAMES)
    assert max(map(len, files)) < 160  # Windows allows 260, the vault's own path included.
    for part in (part for file in files for part in file.split("/")):
        assert not re.search(r'[<>:"\\|?*\x00-\x1f]|[. ]$|^(con|nul|prn|aux|com\d|lpt\d)(\.|$)', part, re.IGNORECASE)


def test_the_worker_gets_no_window_and_no_signal_meant_for_the_host():
    create_no_window, create_new_process_group = 0x08000000, 0x200
    assert detached("win32") == {"creationflags": create_no_window | create_new_process_group}
    assert detached("darwin") == {"start_new_session": True}
