"""Questions about a corpus: neighbours, kinds, steps, flows, groups, and what to read."""

from dialogkit.explore.acts import Steps, steps
from dialogkit.explore.analysis import Analysis, analysis_of, analyze
from dialogkit.explore.clusters import Clustering, cluster
from dialogkit.explore.common import TopicAndFlow, aligner
from dialogkit.explore.flows import END, START, Flow, flow
from dialogkit.explore.groups import Comparison, compare
from dialogkit.explore.masking import NOT_CAUGHT, mask
from dialogkit.explore.neighbours import nearest
from dialogkit.explore.oddities import Outliers, outliers
from dialogkit.explore.reviews import review
from dialogkit.explore.trends import Trend
from dialogkit.explore.usual import Consensus, consensus

__all__ = [
    "END",
    "NOT_CAUGHT",
    "START",
    "Analysis",
    "Clustering",
    "Comparison",
    "Consensus",
    "Flow",
    "Outliers",
    "Steps",
    "TopicAndFlow",
    "Trend",
    "aligner",
    "analysis_of",
    "analyze",
    "cluster",
    "compare",
    "consensus",
    "flow",
    "mask",
    "nearest",
    "outliers",
    "review",
    "steps",
]
