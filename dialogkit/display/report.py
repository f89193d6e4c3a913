"""One HTML file to hand to a colleague. It has no script, and loads nothing from anywhere."""

from collections.abc import Iterable
from html import escape
from pathlib import Path

from dialogkit._support import PathName, write_whole
from dialogkit.display import findings, html
from dialogkit.explore import Clustering, Comparison, Outliers, consensus

_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<title>{title}</title>
<style>body{{font:15px/1.45 system-ui,sans-serif;max-width:62em;margin:2em auto;padding:0 1em}}
summary{{cursor:pointer}} h2{{margin-top:1.8em}}</style></head>
<body><h1>{title}</h1>{body}</body></html>
"""


def write_report(
    path: PathName,
    clusters: Clustering,
    *,
    outliers: Outliers | None = None,
    comparisons: Iterable[Comparison] = (),
) -> Path:
    """Write the clusters with their map and flows, and any outliers and comparisons. Returns `path`.

    The file quotes dialogs, so it is as confidential as they are.
    """
    corpus, k = clusters.corpus, len(clusters.medoids)
    notes = "".join(f" {what.capitalize()}: {count:,}." for what, count in corpus.notes.items())
    parts = [
        f"<p>{len(corpus):,} dialogs, compared by {type(clusters.measure).__name__}."
        f"{html.text(notes)} This report quotes them.</p><h2>Kinds of conversation</h2>",
        f"<p>Silhouette {clusters.silhouettes[k]:.2f}: 1 means well apart, and near 0 the kinds "
        f"shade into each other. Stability {clusters.stability:.2f}: 1 means that other samples "
        "give the same kinds. A medoid is the real dialog at a cluster's centre.</p>",
        findings.clusters(clusters),
    ]
    for row in clusters.summary[clusters.summary.index >= 0].itertuples():
        flow = consensus(clusters.members(row.Index), measure=clusters.measure)
        parts += [
            f"<h2>{html.text(row.name)}</h2>{findings.consensus(flow)}",
            f"<details><summary>Its medoid</summary>{html.dialog(corpus[row.medoid])}</details>",
        ]
    if outliers is not None:
        parts += ["<h2>Odd dialogs</h2>", findings.outliers(outliers)]
    for found in comparisons:
        parts += [
            f"<h2>{html.text(' against '.join(found.names))}</h2>",
            findings.comparison(found),
        ]
    page = _PAGE.format(
        title=escape(f"Dialogs of {corpus.name or 'a corpus'}"), body="\n".join(parts)
    )
    write_whole(path, page.encode("utf-8", "replace"))
    return Path(path)
