"""How alike are two dialogs? Edit distance, the measures, and the paper's experiments."""

from dialogkit.similarity.baselines import AvgSemDist, Doc2VecDist, LengthsOnly
from dialogkit.similarity.conved import ConvED
from dialogkit.similarity.edit import Alignment, Step, align, edit_distance
from dialogkit.similarity.experiments import correlate, role_ablation, search_alpha
from dialogkit.similarity.flowed import FlowED
from dialogkit.similarity.measure import Measure
from dialogkit.similarity.structed import StructED, act_flow

__all__ = [
    "Alignment",
    "AvgSemDist",
    "ConvED",
    "Doc2VecDist",
    "FlowED",
    "LengthsOnly",
    "Measure",
    "Step",
    "StructED",
    "act_flow",
    "align",
    "correlate",
    "edit_distance",
    "role_ablation",
    "search_alpha",
]
