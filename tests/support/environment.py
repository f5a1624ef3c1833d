"""An environment that knows nothing of this machine's own agents."""

import os
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
CACHE = CHECKOUT / ".cache"

_SYSTEM = ("PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")
_FOR_DOWNLOADS = ("HF_HUB_", "HF_ENDPOINT", "SSL_CERT_", "REQUESTS_CA_", "CURL_CA_", "PIP_", "UV_INDEX", "UV_DEFAULT_")
_KEPT = {
    name: value
    for name, value in os.environ.items()
    if name in _SYSTEM or name.startswith(_FOR_DOWNLOADS) or name.upper().endswith("_PROXY")
}


def clean_environment(home):
    return {**_KEPT, "HOME": str(home), "USERPROFILE": str(home), "LANG": "C.UTF-8"}
