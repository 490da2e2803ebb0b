"""Settings: the fits of the field giants."""

from firstrung.config.section import Section


class Tip(Section):
    pass
