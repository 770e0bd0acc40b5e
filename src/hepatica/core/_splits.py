"""Splits that keep each patient whole. Every split, inner ones too, is made here."""

from dataclasses import dataclass

import numpy as np

from ._arrays import Integers


@dataclass(frozen=True, eq=False)
class Split:
    repeat: int
    fold: int
    train: Integers
    test: Integers


def _patients(strata: Integers, groups: Integers) -> tuple[Integers, Integers]:
    """Each row's patient, from 0, and each patient's stratum: the rarest among their rows."""
    # Numbered by first appearance, so that how ids are spelled cannot change a split.
    _, first_row, patient = np.unique(groups, return_index=True, return_inverse=True)
    patient = np.argsort(np.argsort(first_row))[patient]
    _, stratum, counts = np.unique(strata, return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(counts, kind="stable"))
    patient_stratum = np.full(len(first_row), len(counts))
    np.minimum.at(patient_stratum, patient, rarity[stratum])
    # NumPy sorts small numbers in linear time.
    return patient, patient_stratum.astype(np.min_scalar_type(len(counts)))


def _places_in_line(patient_stratum: Integers, rng: np.random.Generator) -> Integers:
    """Each patient's place when they line up by stratum, and at random within it."""
    shuffled = rng.permutation(len(patient_stratum))
    places = np.empty_like(shuffled)
    places[shuffled[np.argsort(patient_stratum[shuffled], kind="stable")]] = np.arange(len(places))
    return places


def splits_from_folds(fold_of_row: Integers, repeat: int = 0) -> list[Split]:
    """One split per distinct value, which is then the test set."""
    return [
        Split(
            repeat, fold, np.flatnonzero(fold_of_row != value), np.flatnonzero(fold_of_row == value)
        )
        for fold, value in enumerate(np.unique(fold_of_row))
    ]


def patient_folds(
    strata: Integers, groups: Integers, *, folds: int, repeats: int = 1, rng: np.random.Generator
) -> list[Split]:
    """Repeated stratified folds; fewer than ``folds`` only if there are fewer patients."""
    patient, patient_stratum = _patients(strata, groups)
    splits = []
    for repeat in range(repeats):
        fold_of_patient = _places_in_line(patient_stratum, rng) % folds
        splits += splits_from_folds(fold_of_patient[patient], repeat)
    return splits


def patient_holdouts(
    strata: Integers, groups: Integers, *, share: float, repeats: int = 1, rng: np.random.Generator
) -> list[Split]:
    """Repeated stratified hold-outs of ``share`` of the patients.

    Every stratum keeps a patient in training, so with very few patients a test set can be empty.
    """
    patient, patient_stratum = _patients(strata, groups)
    last_of_stratum = np.cumsum(np.unique(patient_stratum, return_counts=True)[1]) - 1
    held = max(1, round(share * len(patient_stratum)))
    splits = []
    for repeat in range(repeats):
        # Evenly spaced picks from patients sorted by stratum give each stratum its share.
        picks = ((np.arange(held) + rng.random()) * len(patient_stratum) / held).astype(int)
        picked = np.zeros(len(patient_stratum), dtype=bool)
        picked[picks] = True
        still_training = np.add.reduceat(~picked, np.r_[0, last_of_stratum[:-1] + 1])
        picked[last_of_stratum[still_training == 0]] = False
        is_test = picked[_places_in_line(patient_stratum, rng)][patient]
        splits.append(Split(repeat, 0, np.flatnonzero(~is_test), np.flatnonzero(is_test)))
    return splits
