"""HTML views of what exploring found. The notebook and the report show the same ones."""

from dialogkit.dialogs import Turn
from dialogkit.display import html
from dialogkit.display.html import bar, table, text
from dialogkit.display.style import BLUE, GREY, ORANGE
from dialogkit.explore import Clustering, Comparison, Consensus, Outliers

_LEAST_BRANCH = 0.1  # rarer branches and endings would be clutter
_LONGEST = 300  # characters of a typical turn


def _said(role: str, words: str) -> str:
    return html.turn(Turn(role, _short(words)))


def _short(words: str) -> str:
    return words if len(words) <= _LONGEST else words[:_LONGEST] + "…"


def clusters(found: Clustering) -> str:
    """One line for each cluster."""
    rows = (
        [
            str(r.Index),
            bar(r.share, f"{r.dialogs:,} ({r.share:.0%})"),
            text(r.medoid),
            text(r.words),
        ]
        for r in found.summary.itertuples()
    )
    return table(["cluster", "dialogs", "medoid", "distinguishing words"], rows)


def consensus(flow: Consensus) -> str:
    """The usual steps, top to bottom, with the ways out beside them."""
    rows = []
    for step in flow.steps.itertuples():
        exits = []
        if step.branch_share >= _LEAST_BRANCH:
            exits.append(
                f"↳ {step.branch_share:.0%} branch off: <i>{text(_short(step.branch))}</i>"
            )
        if step.end_share >= _LEAST_BRANCH:
            exits.append(f"■ {step.end_share:.0%} end here")
        share = bar(step.share, f"{step.share:.0%}")
        rows.append([str(step.Index), _said(step.role, step.text), share, "<br>".join(exits)])
    caption = f"The usual flow of {text(flow.name or 'these')}, from {len(flow.turns):,} dialogs"
    if not rows:
        return html.notice("These dialogs have no step in common that enough of them take.", GREY)
    return table(["step", "a typical turn", "taken by", "then"], rows, caption)


def outliers(found: Outliers) -> str:
    """A line for each outlier, which opens to show its alignment."""
    parts = (
        f"<details{' open' * (not row.Index)}><summary>{text(row.id)}: oddness {row.oddness:.2f}; "
        f"nearest usual dialog {text(row.usual)}</summary>{html.alignment(pair, False)}</details>"
        for row, pair in zip(found.table.itertuples(), found.alignments, strict=True)
    )
    return html.notice(f"An ordinary dialog has an oddness of {found.median:.2f}.") + "".join(parts)


def comparison(found: Comparison) -> str:
    """The verdict, and the steps at which the groups differ."""
    (a, b), (m, n) = found.names, found.sizes
    verdict = "go differently" if found.p < 0.05 else "differ no more than chance could explain"
    summary = html.notice(
        f"{a} ({m:,} dialogs) and {b} ({n:,}) {verdict}: p = {found.p:.2g}. The grouping explains "
        f"{found.effect:.1%} of the variation, and a shuffle {found.by_chance.mean():.1%}."
    )
    rows = [
        [
            str(step.Index),
            _said(step.role, step.text),
            bar(step.share_a, f"{step.share_a:.0%}", BLUE),
            bar(step.share_b, f"{step.share_b:.0%}", ORANGE),
            f"{step.p:.2g}",
        ]
        for step in found.steps[found.steps.p < 0.05].itertuples()
    ]
    if not rows:
        return summary + html.notice("No single step differs clearly.", GREY)
    header = ["step", "a typical turn", text(a), text(b), "p"]
    return summary + table(header, rows, f"The steps that differ, of {len(found.steps)} in all")
