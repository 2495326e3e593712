"""Keep finished runs, each in a file of its own."""

import json
from pathlib import Path

from loco_gym.files import atomic
from loco_gym.sweeps.run import MEASURES, Outcome


class Store:
    """Outcomes by key, in the folder `finished` under `out`. With no `out`, it keeps nothing."""

    def __init__(self, out: Path | None) -> None:
        self._folder = None if out is None else out / "finished"
        if self._folder is not None:
            self._folder.mkdir(parents=True, exist_ok=True)

    def get(self, key: str) -> Outcome | None:
        """Return an outcome, or None if it is missing or damaged."""
        if self._folder is None:
            return None
        try:
            saved = json.loads((self._folder / f"{key}.json").read_bytes())
            outcome = {name: saved[name] for name in MEASURES}
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return None
        return outcome if all(isinstance(each, int | float) for each in outcome.values()) else None

    def put(self, key: str, outcome: Outcome) -> None:
        """Keep an outcome, unless the run failed."""
        if self._folder is not None and "error" not in outcome:
            with atomic(self._folder / f"{key}.json") as scratch:
                scratch.write_text(json.dumps(outcome), encoding="utf-8")
