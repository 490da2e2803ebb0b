"""Settings: parallax de-noising."""

from firstrung.config.section import Section


class Denoise(Section):
    pass
