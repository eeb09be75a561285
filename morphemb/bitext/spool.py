"""Lines kept in a temporary file, so that a job can give them back without holding them in memory."""

import tempfile
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, islice
from typing import IO

from morphemb.runtime.errors import writing_to


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._starts = file, array("q", [0])

    def extend(self, lines: Sequence[str]) -> None:
        encoded = list(map(str.encode, lines))
        self._starts.extend(islice(accumulate(map(len, encoded), initial=self._starts[-1]), 1, None))
        with writing_to(tempfile.gettempdir()):
            self._file.write(b"".join(encoded))
            self._file.flush()

    def __getitem__(self, number: int) -> str:
        """For after the last `extend`."""
        self._file.seek(self._starts[number])
        return self._file.read(self._starts[number + 1] - self._starts[number]).decode()


@contextmanager
def two_spools() -> Iterator[tuple[Spool, Spool]]:
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as target:
        yield Spool(source), Spool(target)
