"""Settings: where the TGAS × 2MASS stars and their dust map come from."""

from firstrung.config.section import Section


class Tgas(Section):
    pass
