"""Settings: the reference galaxies."""

from firstrung.config.section import Section


class Galaxies(Section):
    pass
