"""A prior in the colour-magnitude diagram."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from firstrung.denoise.prior.diagram.features import ErrorModel, Features
from firstrung.errors import InputError
from firstrung.xd.fit import FitReport
from firstrung.xd.mixture import Mixture


@dataclass(frozen=True)
class Support:
    """Where a prior may be trusted. A star beyond any limit is `outside_prior`.

    Attributes:
        stars: how many the prior was fitted on.
        least_members: a component with fewer stars than this describes only them. Most
            of a star's posterior must come from the other, populated ones.
        tail: a star must lie within the contour of a populated component that leaves
            out this share of its members.
        greatest_shift: how far the prior may move a parallax, in units of its error.
        greatest_leap: how far it may lower one by over twice its error, in units of the
            posterior's width. A poorly measured white dwarf would become an A star.
        magnitudes: with context, those of the brightest and faintest star. Beyond them
            the trend of luminosity with magnitude would be a guess.
    """

    stars: int
    least_members: float = 10.0
    tail: float = 1e-4
    greatest_shift: float = 3.0
    greatest_leap: float = 20.0
    magnitudes: Sequence[float] | None = None

    def __post_init__(self) -> None:
        limits = self.stars, self.least_members, self.greatest_shift, self.greatest_leap
        brightest, faintest = self.magnitudes or (0, 0)
        if not (0 < self.tail < 1 and min(limits) >= 0 and brightest <= faintest):
            raise InputError(f"{self} is out of range")


@dataclass(frozen=True)
class Prior:
    """Anderson et al.'s prior: the noise-free density of stars over `features.axes`.

    Without a `support`, it is applied to every star, as in the paper. The mixture is
    the average of `fits` fits, to stars that may be `simulated`, and may have been
    `dereddened` with a dust map.
    """

    mixture: Mixture
    features: Features = field(default_factory=Features)
    errors: ErrorModel = field(default_factory=ErrorModel)
    support: Support | None = None
    report: FitReport | None = None
    fits: int = 1
    simulated: bool = False
    dereddened: bool = False

    def __post_init__(self) -> None:
        if self.fits < 1 or len(self.mixture) % self.fits:
            raise InputError(f"{len(self.mixture)} components are not {self.fits} fits")
        if self.mixture.dimension != len(self.features.axes):
            raise InputError(
                f"a mixture in {self.mixture.dimension} dimensions cannot describe "
                f"{', '.join(self.features.axes)}"
            )

    @property
    def bands(self) -> Mapping[str, str]:
        return self.features.bands

    @property
    def colours(self) -> tuple[str, ...]:
        return self.features.colours
