"""The folder of `--traces`, which holds one command's runs and no others."""

import logging
import tempfile
import time
from pathlib import Path

from trundle import files, outputs
from trundle.runs.beliefs import beliefs_csv
from trundle.runs.run import Run
from trundle.runs.trace import trace_csv

_log = logging.getLogger(__name__)


def beliefs_beside(trace: Path) -> Path:
    return trace.with_name(trace.name.replace("run-", "thought-"))


class TraceFolder:
    """With no folder, it writes nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self.paths: list[Path | None] = []

    def outputs(self) -> list[outputs.Output]:
        """For `outputs.check`."""
        first = [self._path(1)] if self._folder else []
        paths = {*first, *self._earlier()}
        return [(path, outputs.TRACE if path.match("run-*") else outputs.BELIEFS) for path in paths]

    def add(self, run: Run) -> None:
        path = None
        if self._folder and run.trace is not None:
            if not self.paths:
                self._clear(self._folder)
            path = self._path(len(self.paths) + 1)
            files.write(path, trace_csv(run.trace))
            if run.beliefs is not None:
                files.write(beliefs_beside(path), beliefs_csv(run.beliefs))
        self.paths.append(path)

    def _path(self, number: int) -> Path:
        return Path(self._folder or "", f"run-{number:04}.csv")

    def _earlier(self) -> list[Path]:
        if not self._folder:
            return []
        with files.blaming(self._folder):
            patterns = (f"{kind}-[0-9][0-9][0-9][0-9]*.csv" for kind in ("run", "thought"))
            return [path for pattern in patterns for path in self._folder.glob(pattern)]

    def _clear(self, folder: Path) -> None:
        if earlier := self._earlier():
            with files.blaming(folder):
                aside = tempfile.mkdtemp(prefix=time.strftime("earlier-%Y%m%d-%H%M%S-"), dir=folder)
                for path in earlier:
                    path.rename(Path(aside, path.name))
            _log.warning("The runs that were in %s are now in %s", folder, aside)
