"""What a model remembers of its table, so that new cases are read the same way."""

from dataclasses import dataclass, field
from typing import Literal

from hepatica.core import Part

Kind = Literal["number", "flag", "ordered", "category", "clip", "scan"]
FILE_KINDS = ("clip", "scan")


@dataclass(frozen=True, eq=False)
class Column(Part):
    """One predictor.

    A flag, an ordered grade or a category has ``levels``, and its values are positions among
    them. ``codes`` maps what was written to what it meant, "" for a missing cell. In training, a
    number ran from ``low`` to ``high`` and four in five lay within ``middle``, all rounded;
    ``decimal`` and ``thousands`` are the marks that it was written with, and ``mixed_units``
    says that its cells came in several units.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    unit: str | None = None
    analyte: str | None = None
    low: float | None = None
    high: float | None = None
    middle: tuple[float, ...] = ()
    decimal: str | None = "."
    thousands: str | None = None
    mixed_units: bool = False
    codes: dict[str, str] = field(default_factory=dict)

    def quantity(self, value: float) -> str:
        return f"{value:g} {self.unit}" if self.unit else f"{value:g}"


@dataclass(frozen=True, eq=False)
class Schema(Part):
    """The predictors, the names of the other columns, and what was settled in reading.

    A new case with fewer than ``fewest_values`` values, and no clip or scan, gets no risk.
    """

    columns: tuple[Column, ...]
    target: str | None = None
    classes: tuple[str, ...] = ()
    patient: str | None = None
    mask: str | None = None
    time: str | None = None
    horizon: float | None = None
    fewest_values: int = 1
    target_codes: dict[str, str] = field(default_factory=dict)
    time_unit: str | None = None

    @property
    def by_horizon(self) -> str:
        """The words that follow an event's name, as in " by 5 years"; none without follow-up."""
        if self.horizon is None:
            return ""
        if self.time_unit is None:
            return f" by {self.time} = {self.horizon:,.10g}"
        unit = self.time_unit.removesuffix("s") if self.horizon == 1 else self.time_unit
        return f" by {self.horizon:,.10g} {unit}"

    @property
    def value_columns(self) -> tuple[Column, ...]:
        """The columns of ``Inputs.values``, in order."""
        return tuple(column for column in self.columns if column.kind not in FILE_KINDS)

    @property
    def file_columns(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.kind in FILE_KINDS)
