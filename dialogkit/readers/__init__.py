"""Files to corpora, one module for each format, and tables back to files."""

from dialogkit.readers.export import write_csv
from dialogkit.readers.formats import read
from dialogkit.readers.iard import read_iard
from dialogkit.readers.msdialog import read_msdialog
from dialogkit.readers.ntcir import read_stc3, write_run
from dialogkit.readers.sgd import read_sgd
from dialogkit.readers.source import ReadError
from dialogkit.readers.times import start_times
from dialogkit.readers.transcript import typed
from dialogkit.readers.uss import read_uss

__all__ = [
    "ReadError",
    "read",
    "read_iard",
    "read_msdialog",
    "read_sgd",
    "read_stc3",
    "read_uss",
    "start_times",
    "typed",
    "write_csv",
    "write_run",
]
