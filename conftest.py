"""Settings for every test, doctest and notebook."""

import os
from functools import cache

import pytest

os.environ["DIALOGKIT_FETCH_CORPORA"] = "0"
os.environ["DIALOGKIT_STRICT"] = "1"  # a notebook's false claim is an error
os.environ["TQDM_DISABLE"] = "1"  # whether a bar shows depends on the cache; kernels inherit this


@cache
def available(name):
    from dialogkit import datasets

    return datasets.load_or_practice(name).name == name


def pytest_collection_modifyitems(items):
    """A cell tagged "corpus:NAME" always runs, but is compared only where that corpus is."""
    for item in items:
        tags = item.cell.metadata.get("tags", []) if hasattr(item, "cell") else []
        if not all(available(tag[7:]) for tag in tags if tag.startswith("corpus:")):
            item.options["check"] = False


@pytest.fixture(scope="session")
def real():
    """Loads a public corpus, or skips the test where that is absent and not required."""
    from dialogkit import datasets

    return cache(lambda name: datasets.load(name) if available(name) else pytest.skip(f"no {name}"))


@pytest.fixture(scope="session")
def practice():
    from dialogkit import datasets

    return datasets.load("practice")
