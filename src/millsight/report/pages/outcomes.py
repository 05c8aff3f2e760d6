"""One page for several targets that were trained together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from millsight.analysis.analysis import Analysis
from millsight.analysis.outcomes import error_correlations, outcome_table, share_within_all
from millsight.findings import Finding
from millsight.report.banner import Banner, banner
from millsight.report.drivers import drivers
from millsight.report.figures.drawing import Drawing
from millsight.report.figures.for_run import run_figures
from millsight.report.pages.rendering import render_page
from millsight.report.verdict import verdict
from millsight.wording import percent

SHOWN_FIGURES = ("predicted_against_true", "errors", "confusion", "precision_recall", "capability", "sorting")
MIN_NOTED_CORRELATION = 0.3
MAX_NOTED_PAIRS = 6


@dataclass(frozen=True, kw_only=True)
class _Section:
    target: str
    model: str
    banner: Banner
    verdict: list[str]
    drivers: list[str]
    findings: list[Finding]  # Those that the other targets do not all have.


def outcome_figures(analyses: Sequence[Analysis]) -> dict[str, Drawing]:
    """Each target's figures of its scores, in a folder that is numbered from 1."""
    figures = {}
    for position, analysis in enumerate(analyses, 1):
        own = run_figures(analysis)
        for name in SHOWN_FIGURES:
            if figure := own.get(f"figures/{name}.png"):
                figures[f"{position}/figures/{name}.png"] = figure
    return figures


def together(analyses: Sequence[Analysis]) -> list[str]:
    """How often every specification was met, and whose errors move together."""
    sentences = []
    share = share_within_all(analyses)
    if share is not None:
        sentences.append(f"{percent(share).capitalize()} of the rows meet every specification at once.")
    correlations = error_correlations(analyses)
    pairs = {pair: correlations.loc[pair] for pair in combinations(correlations.columns, 2)}
    noted = [pair for pair in pairs if abs(pairs[pair]) >= MIN_NOTED_CORRELATION]
    for first, second in sorted(noted, key=lambda pair: -abs(pairs[pair]))[:MAX_NOTED_PAIRS]:
        correlation = pairs[first, second]
        way = "together" if correlation > 0 else "in opposite ways"
        sentences.append(f"The errors of {first!r} and {second!r} move {way} (correlation {correlation:.2f}).")
    if noted:
        sentences.append("A cause that the table lacks may act on each such pair. Joint chances allow for it.")
    elif pairs:
        sentences.append("No two outcomes' errors were found to move together much.")
    return sentences


def outcomes_page(
    analyses: Mapping[str, Analysis], images: dict[str, bytes], *, source: str, simulated: bool, command: str
) -> str:
    """`analyses` are keyed by their models' names, and `images` as `outcome_figures` keys them."""
    each = list(analyses.values())
    common = [finding for finding in each[0].data.findings if all(finding in other.data.findings for other in each)]
    sections = [
        _Section(
            target=analysis.data.target,
            model=model,
            banner=banner(analysis),
            verdict=verdict(analysis)[1:],  # The first sentence is the banner.
            drivers=drivers(analysis),
            findings=[finding for finding in analysis.data.findings if finding not in common],
        )
        for model, analysis in analyses.items()
    ]
    overview = outcome_table(analyses)
    overview.insert(2, "verdict", [section.banner.headline for section in sections])
    return render_page(
        "outcomes.html",
        images,
        title=", ".join(section.target for section in sections),
        source=source,
        simulated=simulated,
        overview=overview,
        together=together(each),
        sections=sections,
        findings=common,
        command=command,
    )
