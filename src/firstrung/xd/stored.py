"""The file that `XD.save` writes."""

from dataclasses import dataclass
from typing import Any, ClassVar

from firstrung.errors import InputError
from firstrung.numerics.stored_arrays import Array
from firstrung.stored import Stored
from firstrung.xd.fit import FitReport, FitSettings
from firstrung.xd.mixture import Mixture


@dataclass(frozen=True, eq=False)
class StoredXD(Stored):
    """A fitted `XD` as JSON, which holds no code.

    Attributes:
        settings: those of `XD`, in `units`. A function among them is null.
        units: one for all columns of the values, or one for each; null for none.
        names: of those columns, if they were a table's.
        projected: whether the fit had a projection.
        functions: which of "selection" and "noise_at" it had.
    """

    FORMAT: ClassVar[str] = "firstrung-xd"

    settings: dict[str, Any]
    weights: Array
    means: Array
    covariances: Array
    background_share: float
    report: FitReport
    columns: int
    units: list[str | None]
    names: list[str] | None
    projected: bool
    functions: list[str]

    def __post_init__(self) -> None:
        Mixture(self.weights, self.means, self.covariances)
        if not 0 <= self.background_share < 1:
            raise InputError("background_share must lie from 0 to below 1")
        if self.settings.keys() != vars(FitSettings()).keys():
            raise InputError(f"its settings must be {', '.join(vars(FitSettings()))}")
