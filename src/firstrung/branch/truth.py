"""The giant branch and the disc from which field giants are simulated by default."""

from pydantic import PositiveFloat

from firstrung.settings import Section


class Truth(Section):
    tip: float = -4.0
    """The true absolute magnitude of the tip."""
    alpha: float = 0.3
    """The true slope of the luminosity function below the tip."""
    beta: float = 0.8
    """The true strength of the break."""
    gamma: float = 0.3
    """The true slope above the tip."""
    scale_height: PositiveFloat = 2.3
    """The true scale height, in kpc."""
