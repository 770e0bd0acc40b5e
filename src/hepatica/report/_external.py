"""How a new cohort differs from the one that a model was trained on, and the model's update."""

from collections.abc import Mapping

from hepatica.core import listed
from hepatica.validation import CohortTable, Estimate

from ._metrics import label, present
from ._patients import cohort_table, folded
from ._performance import cells
from ._record import External, Recalibration, StudyRecord
from .page import Block, Number, Paragraph, Section, Table

COMPARED = ("auroc", "concordance", "dice", "brier", "calibration_slope", "calibration_intercept")
NOTABLE_DIFFERENCE = 0.25
MOST_VARIABLES_NAMED = 5


def transport(record: StudyRecord) -> Section:
    external = record.external
    if external is None:
        return Section("transport", "", [])
    blocks: list[Block] = [_then_and_now(record, external)]
    if external.case_mix is not None and external.case_mix.variables:
        table = cohort_table(record, external.case_mix, "case-mix", "Case mix of the two cohorts")
        blocks += [_case_mix(external.case_mix), folded(table, "The two cohorts side by side")]
    if external.recalibration is not None:
        blocks.append(_recalibration(external.recalibration))
    return Section("transport", "Against development", blocks)


def _then_and_now(record: StudyRecord, external: External) -> Table:
    stages: dict[str, Mapping[str, Estimate]] = {
        f"Development ({external.training_cases:,} cases)": external.training_metrics,
        f"This cohort ({record.design.cases:,} cases)": record.metrics,
    }
    caption = "Development figures are cross-validated."
    if external.recalibration is not None and external.recalibration.metrics:
        stages["This cohort, recalibrated"] = external.recalibration.metrics
        caption += " So are the recalibrated ones, within this cohort: they are no longer external."
    shown = present(COMPARED, stages.values())
    rows = [[name, *cells(shown, estimates)] for name, estimates in stages.items()]
    header = ["Cohort", *map(label, shown)]
    return Table("cohorts", "The model in each cohort", header, rows, caption=caption)


def _case_mix(table: CohortTable) -> Paragraph:
    sizes = {variable.name: abs(variable.difference or 0) for variable in table.variables}
    notable = [name for name in sizes if sizes[name] >= NOTABLE_DIFFERENCE]
    notable.sort(key=lambda name: -sizes[name])
    measure = f"a standardised difference of {NOTABLE_DIFFERENCE} or more"
    if not notable:
        return Paragraph(f"No variable differs between the cohorts by {measure}.", "Case mix")
    leading = listed(f"“{name}” ({sizes[name]:.2f})" for name in notable[:MOST_VARIABLES_NAMED])
    return Paragraph(
        f"The cohorts differ by {measure} in {len(notable)} of {len(sizes)} variables, most in "
        f"{leading}. A narrower or wider mix of cases changes even a sound model’s AUROC.",
        "Case mix",
    )


def _recalibration(update: Recalibration) -> Paragraph:
    text = f"The model with its risks fitted to this cohort is saved as {update.file_name}."
    if update.intercept is not None and update.slope is not None:
        slope, intercept = Number(update.slope, spec=".3f"), Number(update.intercept, spec="+.3f")
        text += f" Its log odds are {slope} × the old ones {intercept}."
    return Paragraph(f"{text} It needs a validation of its own before use.", "Recalibration")
