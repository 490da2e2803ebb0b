"""Settings: the simulated sky from which giants are selected."""

from pydantic import PositiveInt

from firstrung.branch.truth import Truth


class Simulation(Truth):
    n_giants: PositiveInt = 4000
    """About how many giants the paper's cuts leave."""

    @property
    def truth(self) -> dict[str, float]:
        return self.model_dump(exclude={"n_giants"})
