"""Published calibrations of the tip in the I band."""

import math
from typing import NamedTuple


class Published(NamedTuple):
    """`apparent` is the tip's I, and `extinction` its A_I, where the study has one."""

    anchor: str
    study: str
    tip: float
    error: float
    apparent: float | None = None
    extinction: float | None = None


FIELD = "Milky Way field"
LI_2022 = Published(FIELD, "Li et al. 2022", -3.91, math.hypot(0.05, 0.09))
LI_2023 = Published(FIELD, "Li et al. 2023", -3.970, math.hypot(0.062, 0.033))
DIXON_2023 = Published(FIELD, "Dixon et al. 2023", -4.042, math.hypot(0.041, 0.031))
FREEDMAN_2021 = Published("Four anchors", "Freedman 2021", -4.043, 0.025)

# Table 4 of Li et al. 2022, and the calibrations on field stars since.
CALIBRATIONS = (
    Published(
        "NGC 4258", "Freedman 2021; Jang et al. 2021", -4.043, 0.056, 25.372, 0.025
    ),
    Published("NGC 4258", "Anand et al. 2021a", -4.003, 0.042, 25.427, 0.025),
    Published("NGC 4258", "Anand et al. 2021b", -4.00, 0.04, 25.43, 0.025),
    Published("LMC", "Freedman 2021; Hoyt 2021", -4.038, 0.036, 14.56, 0.12),
    Published("LMC", "Yuan et al. 2019", -3.963, 0.046, 14.607, 0.10),
    Published("LMC", "Jang & Lee 2017", -3.953, 0.102, 14.624, 0.10),
    Published("LMC", "Górski et al. 2020", -3.96, 0.04, 14.635, 0.12),
    Published("SMC", "Freedman 2021; Hoyt 2021", -4.050, 0.050, 14.927),
    Published("ω Cen", "Freedman 2021; Cerny et al. 2020", -4.056, 0.102),
    Published("ω Cen", "Soltis et al. 2021", -3.97, 0.06, 9.84, 0.215),
    Published("ω Cen", "Maíz Apellániz et al. 2021", -3.98, 0.12, 9.84, 0.215),
    Published("ω Cen", "Vasiliev & Baumgardt 2021", -3.95, 0.11, 9.84, 0.215),
    Published("ω Cen", "Capozzi & Raffelt 2020", -3.96, 0.05, 9.84, 0.215),
    Published("47 Tuc", "Freedman et al. 2020", -4.056, 0.096),
    Published("47 Tuc", "Vasiliev & Baumgardt 2021", -3.96, 0.10),
    Published("47 Tuc", "Maíz Apellániz et al. 2021", -4.02, 0.11),
    Published("47 Tuc", "Baumgardt et al. 2019", -4.03, 0.07),
    LI_2022,
    LI_2023,
    DIXON_2023,
)


class Recipe(NamedTuple):
    """How a paper fitted its field giants, and each β's tip and statistical error."""

    result: Published
    slopes: dict[str, float]
    fits: dict[float | None, tuple[float, float | None]]


RECIPE_2022 = Recipe(
    LI_2022,
    {"alpha": 0.3, "gamma": 0.3},
    {
        0.067: (-3.81, 0.07),
        0.181: (-3.81, 0.04),
        0.228: (-3.82, 0.04),
        0.321: (-3.84, 0.05),
        None: (-4.00, None),
    },
)
RECIPE_2023 = Recipe(LI_2023, {}, {0.067: (-3.92, None), 0.321: (-4.02, 0.062)})

# By the `source` of a sample.
RECIPES = {"archives": RECIPE_2022, "li2022": RECIPE_2022, "li2023": RECIPE_2023}
