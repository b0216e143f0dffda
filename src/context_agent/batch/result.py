"""What `run_batch` returns."""

import os
from pathlib import Path

from .._support.arguments import checks_arguments
from .reports import write_report
from .summary import BatchSummary


class BatchResult(BatchSummary):
    """The summary of a batch. Its items are in the store, and are read as they are asked for."""

    @checks_arguments
    def report(self, path: str | os.PathLike[str]) -> None:
        """Write a `.csv`, `.jsonl`, JUnit `.xml` or `.html` report. Raises `InputError`."""
        write_report(self, Path(path))
