"""Settings: the simulated sky from which giants are selected."""

from pydantic import PositiveFloat, PositiveInt

from firstrung.branch.truth import Truth


class Simulation(Truth):
    scale_height: PositiveFloat = 0.8
    """The thick disc's true scale height, in kpc. There is a halo besides."""
    error_scale: PositiveFloat = 1.5
    """True over quoted parallax error."""
    n_giants: PositiveInt = 4000
    """About how many giants the paper's cuts leave."""

    @property
    def truth(self) -> dict[str, float]:
        return self.model_dump(exclude={"n_giants"})
