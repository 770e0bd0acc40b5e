"""Simulated studies: made-up predictions, put through the real statistics."""

from html.parser import HTMLParser

import numpy as np
import pytest

from hepatica import validation
from hepatica.cohort import Cohort, Column, Schema
from hepatica.core import Inputs, Outcome, Predictions, Split, TrainingSet
from hepatica.report import Cases, ModelNote, StudyRecord

COLUMNS = (
    Column("bilirubin", "number", unit="mg/dL"),
    Column("ascites", "flag", ("no", "yes")),
    Column("cause", "category", ("alcohol", "virus", "other")),
    Column("grade", "ordered", ("A", "B", "C")),
)


class Html(HTMLParser):
    """A page's visible ``text``, and its ``tags`` with their attributes."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.pieces = [], []
        self.feed(source)
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.lasttag != "style":
            self.pieces.append(data)

    def count(self, tag):
        return sum(name == tag for name, _ in self.tags)

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]


@pytest.fixture(scope="session")
def parse():
    return Html


def _cohort(rng, cases, classes, columns, follow_up, masks):
    values = [
        rng.integers(len(column.levels), size=cases) if column.levels else rng.lognormal(size=cases)
        for column in columns
    ]
    levels = tuple(len(column.levels) * (column.kind == "category") for column in columns)
    inputs = Inputs(np.transpose(values).astype(float), tuple(c.name for c in columns), levels)
    inputs.values[::10, 0] = np.nan
    labels = np.arange(cases) % len(classes) if classes else np.full(cases, -1)
    outcome = Outcome(
        labels,
        classes,
        rng.uniform(1, 10, cases) + 4 * (labels == 0) if follow_up else None,
        7.0 if follow_up else None,
        np.array([f"/ward/masks/{case}.nii" for case in range(cases)], object) if masks else None,
    )
    schema = Schema(
        columns,
        target="died" if classes else None,
        classes=classes,
        patient="mrn",
        mask="tumour" if masks else None,
        time="years" if follow_up else None,
        time_unit="years" if follow_up else None,
        horizon=outcome.horizon,
    )
    return Cohort(
        inputs=inputs,
        outcome=outcome,
        groups=np.arange(cases),
        patients=np.array([f"MRN-{case:05}" for case in range(cases)], object),
        rows=np.arange(cases),
        lines=np.arange(cases) + 2,
        rows_read=cases + 3,
        schema=schema,
        digest="ab" * 32,
        notes=[""] * cases,
        refused=np.zeros(cases, bool),
        strata={"centre": np.array(["north", "south"], object)[np.arange(cases) // 7 % 2]},
    )


def _predictions(rng, outcome, signal, stretch):
    """Calibrated for equal classes, unless stretched."""
    is_class = outcome.strata[:, None] == np.arange(len(outcome.classes))
    odds = np.exp(stretch * abs(signal) * (signal * is_class + rng.normal(size=is_class.shape)))
    probability = odds / odds.sum(axis=1, keepdims=True)
    return Predictions(probability, probability * 0.8, 1 - (1 - probability) * 0.8)


@pytest.fixture(scope="session")
def make_record():
    def make(
        *,
        cases=120,
        classes=("0", "1"),
        signals=(1.5, 0.3),
        stretch=1.0,
        columns=COLUMNS,
        follow_up=False,
        masks=False,
        external=False,
        threshold=0.5,
        **fields,
    ):
        rng = np.random.default_rng(0)
        cohort = _cohort(rng, cases, classes, columns, follow_up, masks)
        data = TrainingSet(cohort.inputs, cohort.outcome, cohort.groups)
        everyone = np.arange(cases)
        splits = [Split(0, 0, everyone[:0], everyone)] if external else data.folds(3, rng, 3)
        dice = np.linspace(0.5, 0.9, cases)
        measures = {"dice": dice, "dice:liver": dice, "dice:lesion": dice / 2} if masks else {}
        said = [_predictions(rng, cohort.outcome, signal, stretch) for signal in signals]
        folds = {
            f"model{number}": [
                validation.FoldResult(
                    split,
                    predictions[split.test],
                    threshold,
                    {name: scores[split.test] for name, scores in measures.items()},
                )
                for split in splits
            ]
            for number, predictions in enumerate(said)
        }
        levels = {column.name: column.levels for column in columns}
        usual = {
            "cohort": cohort,
            "assessment": validation.assess(folds, data, strata=cohort.strata),
            "models": {
                f"model{number}": ModelNote(f"Model {number}", "A made-up model.")
                for number in range(len(signals) + 1)
            },
            "table_one": validation.table_one(cohort.inputs, cohort.outcome, levels),
            "cases": Cases(rows=everyone, predictions=said[0], measures=measures),
        }
        return StudyRecord(**usual | fields)

    return make
