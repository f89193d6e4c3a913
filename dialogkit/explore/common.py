"""What every question about a corpus starts with: the dialogs, and a measure that is ready."""

from collections.abc import Iterable, Sequence

from dialogkit.dialogs import Corpus, Dialog, as_dialogs
from dialogkit.similarity import EditMeasure, FlowED, Measure, fitted_copy

# A sample's whole matrix is computed, in time that grows with the square of its turns.
SAMPLE_DIALOGS, SAMPLE_TURNS = 2_000, 60_000


def as_corpus(dialogs: Iterable[Dialog], least: int, task: str) -> Corpus:
    """The dialogs as a corpus, if there are enough of them."""
    corpus = dialogs if isinstance(dialogs, Corpus) else Corpus(as_dialogs(dialogs))
    if len(corpus) < least:
        raise ValueError(f"{task} needs {least} dialogs or more, and got {len(corpus)}.")
    return corpus


def fitted_or_flowed(
    measure: Measure | None, corpus: Sequence[Dialog], others: Sequence[Dialog] = ()
) -> Measure:
    """A fitted copy of the measure. None means FlowED."""
    return fitted_copy(FlowED() if measure is None else measure, corpus, others)


def aligner(measure: Measure | None, corpus: Sequence[Dialog]) -> EditMeasure:
    """The measure if it aligns turns. If not, a FlowED with the same encoder stands in."""
    if isinstance(measure, EditMeasure):
        return fitted_copy(measure, corpus)
    fallback = "minilm" if measure is None else "ngrams"  # ngrams reads any language
    return fitted_copy(FlowED(encoder=getattr(measure, "encoder", None) or fallback), corpus)
