"""dialogkit: how alike are two conversations, and how would a panel rate one?"""

from dialogkit import datasets, encoders, judgements, quality, readers
from dialogkit.dialogs import Corpus, Dialog, Turn
from dialogkit.similarity import (
    Alignment,
    AvgSemDist,
    ConvED,
    Doc2VecDist,
    FlowED,
    LengthsOnly,
    Measure,
    StructED,
    act_flow,
    align,
    correlate,
    edit_distance,
    role_ablation,
    search_alpha,
)

__version__ = "0.1.0"
__all__ = [
    "Alignment",
    "AvgSemDist",
    "ConvED",
    "Corpus",
    "Dialog",
    "Doc2VecDist",
    "FlowED",
    "LengthsOnly",
    "Measure",
    "StructED",
    "Turn",
    "act_flow",
    "align",
    "correlate",
    "datasets",
    "edit_distance",
    "encoders",
    "judgements",
    "quality",
    "readers",
    "role_ablation",
    "search_alpha",
]
