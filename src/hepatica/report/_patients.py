"""Who is in the study, and what was found in their data."""

from collections.abc import Iterator, Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from hepatica.cohort import Column
from hepatica.core import counted
from hepatica.validation import CohortTable, Summary, Variable

from ._record import StudyRecord
from ._wording import amount, class_labels, class_name, cohort_size, column_label
from .page import (
    GREY,
    LINE_PX,
    WASH,
    Block,
    Cell,
    Details,
    Figure,
    Number,
    Section,
    Table,
    centred_lines,
    drawing,
    fitted,
    new_axes,
)

EXCLUSIONS = ("no_outcome", "no_result")
MOST_ROWS_SHOWN = 150
MOST_ROWS_UNFOLDED = 8
MOST_CLASSES_IN_FLOW = 10


def patients(record: StudyRecord) -> Section:
    reasons = " ".join(one.message for one in record.cohort.findings if one.kind in EXCLUSIONS)
    caption = f"{reasons} Whoever was excluded before the file was made is not counted here."
    flow = Figure("flow", "From the file to the analysis", _flow(record), caption=caption.strip())
    blocks: list[Block] = [flow]
    if record.table_one is not None and record.table_one.variables:
        title = "Characteristics of the cohort"
        if record.design.horizon is not None:
            title += ", by whether follow-up ever ended in the event"
        table = cohort_table(record, record.table_one, "table-one", title)
        blocks.append(folded(table, "Characteristics of the cohort (a manuscript’s Table 1)"))
    return Section("patients", "Patients and data", [*blocks, *_findings(record)])


def folded(table: Table, summary: str) -> Block:
    return Details(summary, [table]) if len(table.rows) > MOST_ROWS_UNFOLDED else table


def outcome_counts(record: StudyRecord) -> list[str]:
    design = record.design
    if design.horizon is not None:
        others, events = design.class_counts
        return [
            f"{events:,} had the event{record.cohort.schema.by_horizon}",
            f"{others - design.censored:,} were free of it then",
            f"{design.censored:,} were censored before then",
        ]
    counts = zip(class_labels(record), design.class_counts, strict=True)
    parts = [f"{count:,} with “{name}”" for name, count in counts]
    if design.classes and (unlabelled := design.cases - sum(design.class_counts)):
        parts.append(f"{unlabelled:,} with no label")
    outcome = record.cohort.outcome
    if outcome is not None and outcome.masks is not None:
        parts.append(f"{sum(mask is not None for mask in outcome.masks):,} with a reference mask")
    return parts


@drawing
def _flow(record: StudyRecord) -> Axes:
    cohort, outcomes = record.cohort, outcome_counts(record)
    if len(outcomes) > MOST_CLASSES_IN_FLOW:
        outcomes[MOST_CLASSES_IN_FLOW - 1 :] = ["and further classes"]
    left_out = cohort.rows_read - record.design.cases
    width, height = 420 if left_out else 264, 144 + LINE_PX * len(outcomes)
    axes = new_axes(width, height, left=0, bottom=0, right=0, top=0)
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    _box(axes, 2, 4, 260, [f"{counted(cohort.rows_read, 'row')} in the file"])
    _box(axes, 2, 64, 260, [f"{cohort_size(record)} analysed"])
    _box(axes, 2, 124, 260, outcomes)
    arrows = [(132, 34, 0, 29), (132, 94, 0, 29)]
    if left_out:
        _box(axes, 280, 34, 138, [f"{counted(left_out, 'row')} left out"])
        arrows.append((132, 49, 147, 0))
    for arrow in arrows:
        axes.arrow(
            *arrow, head_width=5, head_length=6, length_includes_head=True, color=GREY, lw=0.8
        )
    return axes


def _box(axes: Axes, left: float, top: float, width: float, lines: Sequence[str]) -> None:
    height = 14 + LINE_PX * len(lines)
    axes.add_patch(Rectangle((left, top), width, height, facecolor=WASH, edgecolor=GREY, lw=0.8))
    texts = [fitted(line, width - 12) for line in lines]
    centred_lines(axes, left + width / 2, top + height / 2, texts)


def cohort_table(record: StudyRecord, table: CohortTable, name: str, title: str) -> Table:
    """Variables by group, as medians or counts, each with how many cases lack it."""
    columns: Mapping[str, Column] = {column.name: column for column in record.cohort.schema.columns}
    groups = [
        f"{class_name(record, group) if group in record.design.classes else group.capitalize()} "
        f"(n = {size:,})"
        for group, size in zip(table.groups, table.sizes, strict=True)
    ]
    rows = [row for one in table.variables for row in _variable_rows(one, columns.get(one.name))]
    return Table(
        name,
        title,
        ["Variable", *groups, "Missing", "SMD"],
        rows,
        caption="Median (quartiles), or count (share of those with a value). “Missing” counts the "
        "empty cells of each group, in order. SMD is the standardised difference between the "
        "groups; of more than two, the largest.",
        numeric=len(groups) + 2,
        shown=MOST_ROWS_SHOWN,
    )


def _variable_rows(variable: Variable, column: Column | None) -> Iterator[list[Cell]]:
    name, summaries = column_label(column) if column else variable.name, variable.summaries
    missing = [f"{summary.missing:,}" for summary in summaries]
    ends: list[Cell] = [
        " · ".join(missing) if set(missing) != {"0"} else "0",
        Number(variable.difference),
    ]
    if not variable.levels:
        yield [name, *map(_quartiles, summaries), *ends]
        return
    first = 1 if len(variable.levels) == 2 else 0
    for code in range(first, len(variable.levels)):
        shares = (_share(summary, code) for summary in summaries)
        yield [
            f"{name} = {variable.levels[code]}",
            *shares,
            *(ends if code == first else [None] * 2),
        ]


def _quartiles(summary: Summary) -> str:
    if not summary.quartiles:
        return "–"
    lower, median, upper = map(amount, summary.quartiles)
    return f"{median} ({lower} to {upper})"


def _share(summary: Summary, code: int) -> str:
    return f"{summary.counts[code]:,} ({summary.shares[code]:.0%})" if summary.shares else "–"


def _findings(record: StudyRecord) -> Iterator[Block]:
    if findings := sorted(record.cohort.findings, key=lambda finding: finding.kind):
        rows = [[one.kind.replace("_", " ").capitalize(), one.message] for one in findings]
        title = "What the checks found, and what was changed in reading the table"
        table = Table("findings", title, ["Kind", "Finding"], rows, shown=MOST_ROWS_SHOWN)
        yield folded(table, f"{counted(len(rows), 'finding')} on the data")
