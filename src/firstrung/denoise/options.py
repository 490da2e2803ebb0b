"""The choices of a de-noising run, shared by the command and the Python API."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from firstrung.denoise.posterior.summaries import LEVELS, PAPER_WINDOW, POSITIVE, Window
from firstrung.denoise.prior.stored import Prior
from firstrung.denoise.prior.training import Components
from firstrung.files import PathLike


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to de-noise a table. docs/denoising.md explains each choice.

    Attributes:
        columns: the table's column for a quantity, as in {"mag": "Vmag"}.
        bands: the band of a column whose name does not tell: {"mag": "Hp"}.
        extra_colours: further colours, each a column or two bands, as in "J-H".
        components: the most Gaussians in a fit (128 unless given), or "auto".
        error_scale, error_floor: see `ErrorModel`. Unless given they are the stored
            prior's, or 1 and 0. A scale of "auto" is estimated from the stars.
        proper_motion, context: see `Features`.
        paper: Anderson et al.'s diagonal noise, no regulariser, and 0.01 to 100 mas.
        prior: a prior or its file, to apply in place of a fit.
        same_bands: vouch that it is in the table's bands, where names cannot tell, and
            that the two are alike in dust.
        levels: of the quantiles.
        samples: the number of posterior draws to add, as columns.
        dust_map, dust_rounds, extinction: see `dust.iterate_dust`.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    bands: Mapping[str, str] = field(default_factory=dict)
    extra_colours: Sequence[str] = ()
    components: Components | None = None
    error_scale: float | Literal["auto"] | None = None
    error_floor: float | None = None
    proper_motion: bool = False
    context: bool = False
    paper: bool = False
    prior: Prior | PathLike | None = None
    same_bands: bool = False
    levels: Sequence[float] = LEVELS
    samples: int = 0
    dust_map: PathLike | None = None
    dust_rounds: int = 10
    extinction: Mapping[str, float] = field(default_factory=dict)
    seed: int = 0
    progress: bool = False

    @property
    def window(self) -> Window:
        return PAPER_WINDOW if self.paper else POSITIVE
