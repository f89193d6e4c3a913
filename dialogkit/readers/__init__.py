"""Files to corpora, one module for each format."""

from dialogkit.readers.iard import read_iard
from dialogkit.readers.msdialog import read_msdialog
from dialogkit.readers.ntcir import read_stc3, write_run
from dialogkit.readers.sgd import read_sgd
from dialogkit.readers.source import ReadError
from dialogkit.readers.uss import read_uss

__all__ = [
    "ReadError",
    "read_iard",
    "read_msdialog",
    "read_sgd",
    "read_stc3",
    "read_uss",
    "write_run",
]
