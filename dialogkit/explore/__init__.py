"""Questions about a corpus, with any measure: neighbours, clusters, flows, outliers and groups."""

from dialogkit.explore.clusters import Clustering, cluster
from dialogkit.explore.flows import Consensus, consensus
from dialogkit.explore.groups import Comparison, compare
from dialogkit.explore.neighbours import nearest
from dialogkit.explore.oddities import Outliers, outliers

__all__ = [
    "Clustering",
    "Comparison",
    "Consensus",
    "Outliers",
    "cluster",
    "compare",
    "consensus",
    "nearest",
    "outliers",
]
