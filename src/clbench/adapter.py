"""Generates Harbor task folders from CL-bench."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .data.dataset import Dataset, Entry, open_dataset
from .data.errors import CLBenchError
from .data.files import read_judge_prompt
from .data.selection import Selection, parse_indices
from .generation.folder import TaskFolder
from .generation.layout import task_name
from .generation.manifest import MANIFEST, REGISTRY, build_manifest, build_registry, mismatch, not_ours, read_manifest
from .generation.template import TaskOptions, TaskTemplate
from .runtime.text import json_bytes

__all__ = ["CLBenchAdapter", "Generated"]


@dataclass(frozen=True)
class Generated:
    output_dir: Path
    written: int
    kept: int
    removed: int
    in_folder: int


class CLBenchAdapter:
    """The arguments are the generator's options. `progress` is called with (done, total)."""

    def __init__(
        self,
        output_dir: Path | str | None = None,
        limit: int | None = None,
        overwrite: bool = False,
        task_ids: Sequence[int | str] | None = None,
        *,
        dataset: Path | str | None = None,
        revision: str | None = None,
        split: str = "full",
        categories: Sequence[str] = (),
        base_image: str | None = None,
        image: str | None = None,
        judge_prompt: Path | str | None = None,
        progress: Callable[[int, int], None] = lambda done, total: None,
        warn: Callable[[str], None] = warnings.warn,
    ) -> None:
        if image and base_image:
            raise CLBenchError("Tasks with --image build nothing. Give --base-image to `clbench image` instead.")
        prompt = read_judge_prompt(Path(judge_prompt) if judge_prompt else None)
        self._template = TaskTemplate(TaskOptions(base_image, image, prompt))
        self._selection = Selection(split, categories, None if task_ids is None else parse_indices(task_ids), limit)
        self._output_dir = output_dir
        self._overwrite = overwrite
        self._dataset = dataset
        self._revision = revision
        self._progress = progress
        self._warn = warn

    def run(self) -> Generated:
        # Every row is checked before the folder is touched.
        dataset = open_dataset(self._dataset, self._revision, self._warn)
        source = dataset.source
        selected = {task_name(source.name, entry.index): entry for entry in self._selection.apply(dataset.entries)}
        suffix = "-parity" if self._selection.split == "parity" else ""
        folder = TaskFolder(Path(self._output_dir or f"datasets/{source.name}{suffix}"))
        with folder.locked(on_wait=lambda: self._warn(f"Waiting for another clbench that is writing {folder.path}.")):
            return self._fill(folder, dataset, selected)

    def _fill(self, folder: TaskFolder, dataset: Dataset, selected: dict[str, Entry]) -> Generated:
        manifest = build_manifest(dataset, self._template)
        difference = mismatch(read_manifest(folder.path), manifest)
        existing = folder.our_tasks()
        if foreign := (selected.keys() - existing).intersection(os.listdir(folder.path)):
            raise not_ours(folder.path / min(foreign))
        outdated = existing if difference else set()
        if outdated and not self._overwrite:
            raise CLBenchError(
                f"{folder.path} holds {len(outdated)} task(s) from {difference}. "
                "Add --overwrite to replace them all, or use another --output-dir."
            )

        # In this order, a run that is cut short leaves a manifest that is true of every task, and no registry.
        (folder.path / REGISTRY).unlink(missing_ok=True)
        for name in outdated:
            folder.remove_task(name)
        folder.put_file(MANIFEST, json_bytes(manifest, indent=2))
        existing = existing - outdated
        pending = {name: entry for name, entry in selected.items() if self._overwrite or name not in existing}
        for done, (name, task) in enumerate(zip(pending, dataset.tasks(pending.values()), strict=True), 1):
            folder.put_task(name, self._template.render(name, task, dataset.source), name in existing)
            self._progress(done, len(pending))
        registry = build_registry(manifest, folder.path, existing | selected.keys())
        folder.put_file(REGISTRY, json_bytes(registry, indent=2))

        kept = len(selected) - len(pending)
        return Generated(folder.path, len(pending), kept, len(outdated), folder.count_harbor_tasks())
