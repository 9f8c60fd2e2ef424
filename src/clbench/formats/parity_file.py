"""parity_experiment.json, as Harbor's adapters keep it."""

from collections.abc import Mapping
from pathlib import Path

from ..data.errors import CLBenchError
from ..data.files import read_text
from ..data.saving import save
from ..runtime.text import json_bytes, json_or_none

_LINKS = ("original_parity_repo", "adapter_pr", "dataset_pr", "parity_pr")


def record_entry(path: Path, entry: Mapping[str, object]) -> None:
    """Replaces the entry of the same experiment, keeping its links, and leaves all others."""
    entries = json_or_none(read_text(path).strip() or "[]") if path.exists() else []
    if not isinstance(entries, list) or not all(isinstance(other, dict) for other in entries):
        raise CLBenchError(f"{path} is not a JSON list of parity entries. Mend it, or use another --output.")
    experiment = ("agent", "model", "parity_benchmark_size")
    same: dict[str, object] = next(
        (other for other in entries if all(other.get(key) == entry[key] for key in experiment)), {}
    )
    new = {**entry, **{key: same.get(key) for key in _LINKS}}
    save(
        path,
        [json_bytes([new if other is same else other for other in entries] if same else [*entries, new], indent=2)],
    )
