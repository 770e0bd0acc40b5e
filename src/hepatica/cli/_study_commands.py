"""The commands of a study: check, train, predict and validate."""

from typing import Annotated, Any

from typer import Exit, Option

import hepatica
from hepatica import cohort as reading
from hepatica import core, study, validation

from . import _options as opt
from ._options import text, with_option_groups
from ._terminal import progress_bar, say, show_cohort, show_findings, show_study, show_table

SOME_ROWS_WITHOUT_RESULT = 1
MOST_LEVELS_SHOWN = 20


@with_option_groups
def check(cohort: opt.Table, *, roles: dict[str, Any], options: Any) -> None:
    """Show how a table is read, and what would spoil a study of it."""
    read = reading.read_cohort(cohort, **roles, options=options)
    show_cohort(read)
    show_table(
        ["Column", "Kind", "Unit or levels"],
        (
            [one.name, one.kind, one.unit or core.listed(one.levels, MOST_LEVELS_SHOWN)]
            for one in read.schema.columns
        ),
    )
    show_findings([finding for finding in read.findings if finding not in read.blockers])
    read.refuse_blocked()


@with_option_groups
def train(
    cohort: opt.Table,
    *,
    out: opt.OutFolder,
    roles: dict[str, Any],
    models: Annotated[
        list[str] | None, text("A,B", "Models to compare. The first is saved. Default: auto.")
    ] = None,
    param: Annotated[list[str] | None, text("MODEL.NAME=VALUE", "Set a parameter.")] = None,
    sensitivity: Annotated[float | None, text("S", "Choose the threshold to reach this.")] = None,
    folds: Annotated[int, Option(help="Folds of the cross-validation.")] = 5,
    repeats: Annotated[int | None, text("N", "Its repeats. Default: by size and effort.")] = None,
    fold_column: Annotated[str | None, text("COL", "Use this column's folds instead.")] = None,
    subgroups: opt.Subgroups = None,
    centre: opt.Centre = None,
    seed: opt.Seed = 0,
    effort: opt.Effort = "standard",
    jobs: opt.Jobs = None,
    device: Annotated[str, Option(help="For scans: auto, cpu or cuda.")] = "auto",
    cluster: opt.Cluster = None,
    overwrite: opt.Overwrite = False,
    options: Any,
) -> None:
    """Validate models on a cohort; write a report and a model."""
    with validation.Workers(jobs, cluster).head_start("hepatica:train"):
        read = reading.read_cohort(
            cohort,
            **roles,
            fold_column=fold_column,
            subgroups=opt.names(subgroups),
            centre=centre,
            options=options,
        )
        show_cohort(read)
        with progress_bar() as progress:
            result = hepatica.train(
                read,
                out=out,
                models=opt.names(models),
                params=opt.parameters(param),
                sensitivity=sensitivity,
                folds=folds,
                repeats=repeats,
                seed=seed,
                effort=effort,
                jobs=jobs,
                device=device,
                cluster=cluster,
                overwrite=overwrite,
                progress=progress,
            )
    show_study(result)
    say(f"Model: {out / 'model.hepatica'}")


@with_option_groups
def predict(
    model: opt.ModelFile,
    cohort: opt.Table,
    *,
    out: opt.OutTable,
    inconclusive: opt.Inconclusive = None,
    overwrite: opt.Overwrite = False,
    options: Any,
) -> None:
    """Give each new case a risk, an interval and a decision."""
    band = opt.risk_band(inconclusive)
    with progress_bar() as progress:
        progress("Predicting", 0, 1)
        written = study.predict(
            model, cohort, out=out, inconclusive=band, overwrite=overwrite, options=options
        )
    show_findings(written.findings)
    say(f"{written.summary} Written to {out}.")
    if written.unanswered:
        raise Exit(SOME_ROWS_WITHOUT_RESULT)


@with_option_groups
def validate(
    model: opt.ModelFile,
    cohort: opt.Table,
    *,
    out: opt.OutFolder,
    subgroups: opt.Subgroups = None,
    centre: opt.Centre = None,
    seed: opt.Seed = 0,
    overwrite: opt.Overwrite = False,
    options: Any,
) -> None:
    """Test a saved model on another cohort, and recalibrate it."""
    with progress_bar() as progress:
        result = hepatica.validate(
            model,
            cohort,
            out=out,
            subgroups=opt.names(subgroups),
            centre=centre,
            seed=seed,
            overwrite=overwrite,
            options=options,
            progress=progress,
        )
    show_cohort(result.cohort)
    show_study(result)
    if result.unanswered:
        raise Exit(SOME_ROWS_WITHOUT_RESULT)
