"""Single patients' results, for the page that only the study team sees."""

from collections.abc import Sequence

import numpy as np

from hepatica import report
from hepatica.core import Floats, Illustration, Predictions, Predictor, TrainingSet
from hepatica.validation import FoldResult, called_classes, contributions, joined_measures


def cases_of(folds: Sequence[FoldResult], data: TrainingSet, typical: Floats) -> report.Cases:
    """From the folds that kept their predictor, which between them test each case once."""
    kept = [(fold, fold.predictor) for fold in folds if fold.predictor is not None]
    rows = np.concatenate([fold.split.test for fold, _ in kept])
    predictors: list[Predictor] = [predictor for fold, predictor in kept for _ in fold.split.test]
    predictions = Predictions.joined([fold.predictions for fold, _ in kept])

    def explain(position: int) -> Floats:
        return contributions(predictors[position], data.inputs[rows[[position]]], typical)[0]

    def illustrate(position: int) -> list[Illustration]:
        row, predicted = rows[[position]], predictions[np.array([position])]
        return predictors[position].illustrate(data.inputs[row], predicted, data.outcome[row])

    has_classes = bool(data.outcome.classes)
    called = (called_classes(fold.predictions.probability, fold.threshold) for fold, _ in kept)
    return report.Cases(
        rows=rows,
        predictions=predictions,
        called=np.concatenate(list(called)) if has_classes else None,
        measures=joined_measures([fold for fold, _ in kept]),
        explain=explain if has_classes and data.inputs.names else None,
        illustrate=illustrate if data.inputs.files else None,
    )
