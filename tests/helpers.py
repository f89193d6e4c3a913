"""Small dialogs, a cheap encoder and plain oracles for the tests."""

import os
import shutil
import zlib
from functools import cache

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

import dialogkit as dk

BROWSER = os.environ.get("DIALOGKIT_BROWSER") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)


def toy(texts):
    """An encoder whose cosines run over the whole of -1 to 1."""
    return [np.random.default_rng(zlib.crc32(text.encode())).normal(size=4) for text in texts]


def chat(name, *texts, **fields):
    """A dialog whose roles alternate from the customer."""
    turns = [dk.Turn(("customer", "agent")[i % 2], text) for i, text in enumerate(texts)]
    return dk.Dialog(name, turns, **fields)


def plain_distance(a, b, gap, substitute):
    """The definition, as a recursion."""

    @cache
    def cost(i, j):
        ways = [cost(i - 1, j) + gap(a[i - 1])] if i else []
        ways += [cost(i, j - 1) + gap(b[j - 1])] if j else []
        ways += [cost(i - 1, j - 1) + substitute(a[i - 1], b[j - 1])] if i and j else []
        return min(ways, default=0)

    return cost(len(a), len(b))


def launch(driver):
    quiet = ["--disable-background-networking", "--disable-component-update"]
    return driver.chromium.launch(executable_path=BROWSER, args=quiet)


def find(widget, description):
    """The control of that description, anywhere inside a widget."""
    if description in (getattr(widget, "description", None), getattr(widget, "label", None)):
        return widget
    found = (find(child, description) for child in getattr(widget, "children", ()))
    return next((child for child in found if child is not None), None)


def send(upload, name, content):
    """What the browser does to an upload button."""
    upload._handle_custom_msg({"name": name, "start": 0, "last": True}, [memoryview(content)])


turns = st.builds(
    dk.Turn,
    st.sampled_from(["customer", "agent", "tool"]),
    st.sampled_from(["", " ", "a", "b", "c", "dd", "eee"]),
    st.lists(st.sampled_from("XYZ"), min_size=1, max_size=2),
)
corpora = st.lists(st.lists(turns, max_size=7), min_size=1, max_size=6).map(
    lambda dialogs: dk.Corpus(dk.Dialog(str(i), said) for i, said in enumerate(dialogs))
)
