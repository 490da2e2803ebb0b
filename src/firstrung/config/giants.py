"""Settings: where the field giants come from, and how they are selected."""

from firstrung.config.section import Section


class Giants(Section):
    pass
