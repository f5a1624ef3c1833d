"""Putting any model's cosines on the scale of the default model, which the gate's thresholds were measured with.

Models differ widely: unrelated texts score 0.05 with one and 0.75 with another. Each model is shown the same few
prompts and memories, and the level and spread of its cosines for unrelated pairs are mapped onto ours. Chance matches
then pass the gate as seldom as with ours. Mapping the related pairs instead would magnify a weaker model's noise.
"""

import json
from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np

from plugin_core.errors import HoldoverError
from plugin_core.search.models.embedder import Embedder
from plugin_core.settings import Settings
from plugin_core.store.catalog import Catalog

_PAIRS = (
    (
        "why does the nightly backup fail?",
        "Backups stopped at 2 a.m. because the disk quota was hit; we prune old dumps.",
    ),
    ("upgrade the charting library", "We hold Chart.js at version 3, since version 4 breaks the legend plugin."),
    ("emails are landing in spam", "Outgoing mail needs the DKIM record on the new domain, or Gmail flags it."),
    ("make the importer faster", "The CSV loader inserts rows one by one; batching 500 cut a run to a minute."),
    ("add a German translation", "Locale strings live in i18n/*.po, and are never written into templates."),
    ("who signs off on a release?", "Every version is approved by the on-call lead before it is tagged."),
    ("the map tiles are blank", "The tile server rejects requests with no referrer, so the map stayed grey."),
    ("rotate the TLS certificate", "Certificates are renewed by certbot from a timer; nginx must be reloaded after."),
    ("the app drains the battery", "GPS polling ran every second in the background; now it is once a minute."),
    ("which port does the dev server use?", "Locally the site runs on 5173 and proxies /api to 8000."),
    ("sort the product list by price", "Catalogue ordering is done in SQL, never in the browser, because of paging."),
    ("the build runs out of memory", "Webpack needs a 4 GB heap on the CI runner; source maps were the cause."),
    ("add a delete button for accounts", "Users are only soft-deleted, and are erased by a job 14 days later."),
    ("the printer output is cut off", "Labels print at 203 dpi on 4 by 6 inch stock; wider layouts get clipped."),
    ("cache the weather lookup", "Forecast responses may be kept for ten minutes under the provider's terms."),
    ("video uploads time out", "Large files go straight to the bucket in parts, because the proxy drops slow posts."),
)
_UNRELATED_FOREIGN_PAIRS = (
    ("この画面の色を変えてください", "請求書は毎月末に自動で送信される。"),
    ("把这个列表按日期排序", "服务器的证书每年需要更新一次。"),
    ("cambia el tamaño de la imagen", "Las copias de seguridad se guardan durante un mes."),
    ("почему эта кнопка не работает", "Отчёты отправляются бухгалтерии по пятницам."),
)


class Levels(NamedTuple):
    unrelated: float
    """The cosine that one unrelated pair in ten passes."""
    spread: float
    """The standard deviation of those pairs."""
    related: float


DEFAULT_LEVELS = Levels(0.166, 0.085, 0.387)


@dataclass(frozen=True)
class Scale:
    slope: float = 1.0
    offset: float = 0.0
    foreign_bias: float = 0.3

    def __call__(self, cosine: float) -> float:
        return self.slope * cosine + self.offset


def scale_of(embedder: Embedder, catalog: Catalog) -> Scale:
    if embedder.name == Settings.model:
        return Scale()
    if known := catalog.mark(f"scale of {embedder.name}"):
        return Scale(*json.loads(known))
    (unrelated, spread, related), foreign = measure(embedder)
    if not spread or related <= unrelated:
        raise HoldoverError(f"{embedder.name} does not tell related texts from unrelated ones. Choose another model.")
    slope = DEFAULT_LEVELS.spread / spread
    scale = Scale(slope, DEFAULT_LEVELS.unrelated - slope * unrelated, max(slope * (foreign - unrelated), 0.0))
    catalog.set_mark(f"scale of {embedder.name}", json.dumps(astuple(scale)))
    return scale


def measure(embedder: Embedder) -> tuple[Levels, float]:
    """Its levels, and its mean cosine for unrelated pairs in other languages. A service may allow few requests."""
    prompts, memories = zip(*_PAIRS, *_UNRELATED_FOREIGN_PAIRS, strict=True)
    every = embedder.queries(prompts) @ embedder.documents(memories).T
    cosines, foreign = every[: len(_PAIRS), : len(_PAIRS)], every.diagonal()[len(_PAIRS) :]
    together = np.eye(len(_PAIRS), dtype=bool)
    apart = cosines[~together]
    levels = Levels(float(np.quantile(apart, 0.9)), float(apart.std()), float(cosines[together].mean()))
    return levels, float(foreign.mean())
