"""TU-MTL as a scikit-learn estimator."""

import math
import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from hepatica.core import (
    UNLABELLED,
    Classifier,
    DataError,
    Inputs,
    Outcome,
    TrainingSet,
    temporary_folder,
)

from ._case import CaseFiles, outline_of, point_of
from ._plan import ScanPlan, finder_plan, make_plan
from ._predictor import ScanModel
from .files._masks import segment_names
from .network._device import choose_device, memory_errors, turn_on
from .network._network import UNetLayout
from .training._anatomy import OrganSummary, cohort_organs
from .training._fitting import make_examples, mask_of, train
from .training._painting import Painter
from .training._patches import Example
from .training._summary import CaseSummary, summarise
from .training._training import Training

STEPS = {"quick": 800, "standard": 3000, "thorough": 12000}
FINDER_STEP_SHARE = 0.5
WIDTHS = (32, 64, 96, 96)
# In a short training, and in an organ, more steps help more than wider layers do.
NARROW_WIDTHS = (16, 32, 64, 64)


class TUMTL(Classifier):
    """Segments a lesion and predicts its class, with data, model and task uncertainty.

    ``X`` has one column of scan paths for each phase. ``y`` is labels, or an `Outcome` with
    labels, masks or both. If the masks show an organ with lesions in it, the organ is found first.

    Parameters
    ----------
    effort : {"quick", "standard", "thorough"}
        800, 3,000 or 12,000 training steps. The quick network is also narrower.
    steps : int, optional
        A number of steps, in place of that of ``effort``.
    device : str
        "auto", "cpu", "cuda" or "cuda:N".
    segments : str or sequence, optional
        The masks' structures to learn, by name or value. By default, all.
    reference : str, optional
        The phase that the masks are drawn on. By default it is worked out from the training cases.
    data_uncertainty, model_uncertainty, task_uncertainty : bool
        Gaussian last features, dropout samples, and learned weights of the two tasks.
    lesion_features : bool
        Whether measurements of the predicted lesion help to predict the class.
    augment : bool
        Whether patches are turned, zoomed, mirrored and recoloured, and get synthetic lesions.
    random_state : int
        The seed of the weights and the patches.

    Attributes
    ----------
    fitted_ : ScanModel
        Its ``predict`` gives masks, volumes and intervals as well.
    """

    accepts_missing: ClassVar[bool] = True

    def __init__(
        self,
        *,
        effort: str = "standard",
        steps: int | None = None,
        device: str = "auto",
        segments: Any = None,
        reference: str | None = None,
        data_uncertainty: bool = True,
        model_uncertainty: bool = True,
        task_uncertainty: bool = True,
        lesion_features: bool = True,
        augment: bool = True,
        random_state: int = 0,
    ) -> None:
        self.effort = effort
        self.steps = steps
        self.device = device
        self.segments = segments
        self.reference = reference
        self.data_uncertainty = data_uncertainty
        self.model_uncertainty = model_uncertainty
        self.task_uncertainty = task_uncertainty
        self.lesion_features = lesion_features
        self.augment = augment
        self.random_state = random_state

    @property
    def is_heavy(self) -> bool:
        return True

    def check_cases(self, inputs: Inputs, outcome: Outcome) -> dict[int, str]:
        self._check_settings(inputs)
        return self._summaries(inputs, outcome, segment_names(self.segments))[1]

    def learn(self, sets: Sequence[TrainingSet]) -> list[ScanModel]:
        # A worker is killed without warning, so it makes no folder that it does not need.
        needs_scratch = any(cases.inputs.cache is None for cases in sets)
        with (
            temporary_folder() if needs_scratch else nullcontext(Path()) as scratch,
            # NumPy's idle threads spin after each small product, and take the cores from PyTorch's.
            threadpool_limits(1, "blas"),
        ):
            return [self._learn(cases, cases.inputs.cache or scratch) for cases in sets]

    def _learn(self, cases: TrainingSet, cache: Path) -> ScanModel:
        self._check_settings(cases.inputs)
        cases = cases.with_inputs(replace(cases.inputs, cache=cache))
        inputs, segments = cases.inputs, segment_names(self.segments)
        summaries, problems = self._summaries(inputs, cases.outcome, segments)
        if problems:
            lines = [f"Row {row}: {problem}" for row, problem in problems.items()]
            raise DataError.listing("Some cases cannot be used (rows count from 0):", lines)
        phases = tuple(inputs.scans)
        organs = cohort_organs([summary.organs for summary in summaries])
        plan = make_plan(
            summaries,
            phases,
            reference=None if self.reference is None else phases.index(self.reference),
            segments=segments,
            has_points=inputs.points is not None and bool(np.isfinite(inputs.points).all()),
            mirrors=bool(self.augment),
            organs=organs,
        )
        is_unlabelled = (cases.outcome.labels == UNLABELLED).all()
        if is_unlabelled and (cases.outcome.classes or not plan.structures):
            raise DataError(
                "TUMTL has no training case with a label. Give a target or masks alone."
            )
        steps = self.steps or STEPS[self.effort]
        if not organs:
            examples = make_examples(cases, summaries, plan, segments, cache)
            return self._trained(cases, examples, plan, steps)
        finder = self._organ_finder(
            cases, plan, organs, math.ceil(FINDER_STEP_SHARE * steps), cache
        )
        with TemporaryDirectory(dir=cache) as folder:
            examples = make_examples(cases, summaries, plan, segments, Path(folder), finder.runner)
            return replace(self._trained(cases, examples, plan, steps, organs), organ_finder=finder)

    def _organ_finder(
        self,
        cases: TrainingSet,
        plan: ScanPlan,
        organs: Sequence[OrganSummary],
        steps: int,
        cache: Path,
    ) -> ScanModel:
        """It learns from the masks if they hold the organ, and else from the user's outlines."""
        masks, segments = cases.outcome.masks, segment_names(self.segments)
        if plan.organ is None:
            masks, segments = cases.inputs.outlines, ()
        cases = replace(cases, outcome=Outcome(np.full(len(cases), UNLABELLED), (), masks=masks))
        summaries = self._summaries(cases.inputs, cases.outcome, segments)[0]
        coarse = finder_plan(summaries, plan)
        examples = make_examples(cases, summaries, coarse, segments, cache)
        return self._trained(cases, examples, coarse, steps, organs)

    def _trained(
        self,
        cases: TrainingSet,
        examples: Sequence[Example],
        plan: ScanPlan,
        steps: int,
        organs: Sequence[OrganSummary] = (),
    ) -> ScanModel:
        widths = NARROW_WIDTHS if organs or self.effort == "quick" else WIDTHS
        layout = UNetLayout(
            len(plan.windows),
            len(plan.structures),
            len(cases.outcome.classes),
            widths[: len(plan.strides)],
            plan.strides,
            plan.kernels,
            bool(self.data_uncertainty),
            bool(self.model_uncertainty),
            narrowed=len(plan.phases) * plan.within_organ,
        )
        device = choose_device(self.device)
        with turn_on(device, cases.inputs.cache or Path()), memory_errors():
            training = Training(
                layout,
                plan,
                cases.rng(self.random_state),
                steps=steps,
                device=device,
                task_uncertainty=self.task_uncertainty,
                augment=self.augment,
                painter=Painter.like(organs, plan) if organs else None,
            )
            risk = train(training, cases, examples, measures=self.lesion_features)
            weights = {
                name: tensor.cpu().contiguous().numpy().copy()
                for name, tensor in training.network.state_dict().items()
            }
        return ScanModel(plan, layout, weights, risk, segment_names(self.segments), self.device)

    def _check_settings(self, inputs: Inputs) -> None:
        if not inputs.scans:
            raise DataError("TUMTL needs a column of scan paths, and the cohort has none.")
        if self.effort not in STEPS:
            raise DataError(f"effort is {self.effort!r}. Use {', '.join(STEPS)}.")
        if self.steps is not None and not (isinstance(self.steps, Integral) and self.steps > 0):
            raise DataError(f"steps is {self.steps!r}. Use a whole number above 0.")
        if self.reference is not None and self.reference not in inputs.scans:
            raise DataError(f"reference is {self.reference!r}. Use {', '.join(inputs.scans)}.")
        choose_device(self.device)

    def _summaries(
        self, inputs: Inputs, outcome: Outcome, segments: tuple[str, ...]
    ) -> tuple[list[CaseSummary], dict[int, str]]:
        summaries, problems = [], {}
        for row in range(len(inputs)):
            files = CaseFiles.of_row(inputs, row, tuple(inputs.scans))
            try:
                summary = summarise(files, mask_of(outcome, row), segments, outline_of(inputs, row))
                point_of(inputs, row, summary.grid(0))
                summaries.append(summary)
            except DataError as error:
                problems[row] = str(error)
        return summaries, problems

    def _read_inputs(self, X: Any, *, reset: bool = False) -> Inputs:
        if not reset:
            check_is_fitted(self, "fitted_")
        if isinstance(X, Inputs):
            return X
        table = pd.DataFrame(X).rename(columns=str)
        if not reset and (absent := set(self.fitted_.plan.phases) - set(table)):
            raise DataError(f"X lacks the phases {', '.join(sorted(absent))}. Add those columns.")
        names = table.columns if reset else self.fitted_.plan.phases
        scans = {
            name: np.array([_path(cell, name) for cell in table[name]], object) for name in names
        }
        return Inputs(np.zeros((len(table), 0)), (), (), scans=scans)


def _path(cell: Any, column: str) -> str | None:
    if pd.isna(cell) or cell == "":
        return None
    if not isinstance(cell, str | os.PathLike):
        raise DataError(f"Column {column} holds {cell!r}. TUMTL takes paths of scans only.")
    return str(Path(cell).absolute())
