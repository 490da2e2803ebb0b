"""A fitted prior, and its file. docs/prior-format.md describes the format."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from firstrung.denoise.prior.features import ErrorModel, Features
from firstrung.errors import InputError
from firstrung.files import PathLike, read_json, write_json
from firstrung.xd.estimator import FitReport
from firstrung.xd.mixture import Mixture

FORMAT = "firstrung prior"
FORMAT_VERSION = 1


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
    """The noise-free distribution of stars over `features.axes`.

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


def prior_to_document(prior: Prior) -> dict[str, Any]:
    """Plain data, from which `prior_from_document` gives the same prior exactly."""
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "axes": list(prior.features.axes),
        **asdict(prior),
        "mixture": {
            name: array.tolist() for name, array in vars(prior.mixture).items()
        },
    }


def prior_from_document(document: Mapping[str, Any]) -> Prior:
    features, support, report = (document[n] for n in ("features", "support", "report"))
    features = {"bands": dict(features["bands"]), "colours": tuple(features["colours"])}
    return Prior(
        Mixture(**document["mixture"]),
        Features(**document["features"] | features),
        ErrorModel(**document["errors"]),
        support and Support(**support),
        report and FitReport(**report | {"history": tuple(report["history"])}),
        document["fits"],
        document["simulated"],
        document.get("dereddened", False),
    )


def write_prior(prior: Prior, path: PathLike) -> None:
    write_json(prior_to_document(prior), path)


def read_prior(path: PathLike) -> Prior:
    document = read_json(path, FORMAT, FORMAT_VERSION)
    try:
        return prior_from_document(document)
    except KeyError as error:
        raise InputError(f"{path}: is a damaged prior: it lacks {error}") from None
    except (TypeError, ValueError) as error:
        raise InputError(f"{path}: is a damaged prior: {error}") from None
