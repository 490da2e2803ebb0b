"""Settings: the calibration's priors."""

from typing import Any, Self

from pydantic import Field, PositiveFloat, model_validator

from firstrung.branch.typical import COLOUR_STEP, SLOPE_ABOVE, SLOPE_PRIORS
from firstrung.releases import EDR3, UNTOLD, Release
from firstrung.settings import Section

_SAME_FIELDS = "mean of the same six fields, with twice their scatter"


class Belief(Section):
    """A Gaussian prior."""

    mean: float = Field(kw_only=False)
    """Its centre. A config that gives only the error keeps the default mean."""
    error: PositiveFloat = Field(kw_only=False)
    """Its standard deviation. Likewise."""
    source: str = Field(default="the config", kw_only=False)
    """Where the two come from. The page quotes it."""


class Priors(Section):
    """What the calibration assumes. None of it comes from the field giants."""

    alpha: Belief = Belief(
        *SLOPE_PRIORS["alpha"], "Méndez et al. 2002; Makarov et al. 2006"
    )
    """The slope below the tip."""
    # NGC 253: 0.74; NGC 891: 0.61; NGC 4258: 0.73, 0.76; NGC 4565: 0.63; M101: 0.37.
    beta: Belief = Belief(
        0.64, 0.15, "mean and scatter of six HST fields of five galaxies"
    )
    """The break, as it is fitted with both slopes at 0.3. With other slopes, β moves so
    that the counts within a magnitude of the tip keep their ratio."""
    gamma: Belief = Belief(
        *SLOPE_PRIORS["gamma"], "Méndez et al. 2002; Makarov et al. 2006"
    )
    """The slope above the tip."""
    colour_step: Belief = Belief(*COLOUR_STEP, _SAME_FIELDS)
    """How much ln(V−I − 0.6) grows on crossing the tip, to the asymptotic giants."""
    colour_slope_above: Belief = Belief(*SLOPE_ABOVE, _SAME_FIELDS)
    """How fast it grows from there on, per magnitude."""
    parallax_offset: Belief = Belief(0.0, 0.005, "Li et al. 2022, Eq. 1")
    """Observed minus true parallax, in mas, once Eq. 1 is applied. The workflow adds
    0.012 to the mean for the 2023 table, and with `giants.residual_offset: false`.
    For DR4 the default is 0 ± 0.015."""
    error_scale: Belief = Belief(
        1.4,
        0.2,
        "El-Badry, Rix & Heintz 2021, Eq. 16, with 10 µas that close pairs share",
    )
    """True over quoted parallax error. For DR4 the default is 1 ± 0.5."""
    zero_point: Belief = Belief(
        0.0, 0.01, "the error floor of Gaia's synthetic photometry"
    )
    """Measured minus true I, in mag."""
    extinction_scale: Belief = Belief(1.0, 0.16, "Schlegel, Finkbeiner & Davis 1998")
    """True over adopted extinction."""

    def for_release(self, release: Release) -> Self:
        """Two defaults are measured in EDR3. Other parallaxes get wide ones instead."""
        if release is UNTOLD or release.astrometry == EDR3.astrometry:
            return self
        source = f"not measured for {release.title}, so wide enough for "
        wide = {
            "parallax_offset": Belief(
                0.0, 0.015, source + "EDR3's offset before Eq. 1"
            ),
            "error_scale": Belief(1.0, 0.5, source + "EDR3's factor"),
        }
        usual = Priors()
        return self.replace(
            **{n: b for n, b in wide.items() if getattr(self, n) == getattr(usual, n)}
        )

    @model_validator(mode="before")
    @classmethod
    def _keeps_what_is_not_given(cls, given: Any) -> Any:
        """`{error: 0.1}` keeps the usual mean. Its source is then the config."""
        if not isinstance(given, dict):
            return given
        usual = {name: field.default for name, field in cls.model_fields.items()}
        return {
            name: usual[name].model_dump(exclude={"source"}) | belief
            if name in usual and isinstance(belief, dict)
            else belief
            for name, belief in given.items()
        }
