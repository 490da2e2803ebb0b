"""Why de-noising works: the toy model of Anderson et al. (2018), section 2."""

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar


@dataclass(frozen=True)
class Line:
    """The distribution y = slope x + intercept, with Gaussian scatter `thickness`."""

    slope: float
    intercept: float
    thickness: float

    def centre(self, x: np.ndarray) -> np.ndarray:
        return self.slope * x + self.intercept


TRUE_LINE = Line(slope=-1.4, intercept=0.2, thickness=0.8)


def draw_points(line: Line, n_points: int, seed: int) -> pd.DataFrame:
    """Columns x, true_y, and y measured with a `y_error` that differs among points."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, n_points)
    true_y = rng.normal(line.centre(x), line.thickness)
    error = 0.2 + 2.8 * rng.random(n_points) ** 2
    return pd.DataFrame(
        {"x": x, "true_y": true_y, "y": rng.normal(true_y, error), "y_error": error}
    )


def fit_line(x: np.ndarray, y: np.ndarray, y_error: np.ndarray) -> Line:
    """The line of greatest marginal likelihood. It is linear at a given thickness."""

    def best(thickness: float) -> Line:
        slope, intercept = np.polyfit(x, y, 1, w=1 / np.hypot(y_error, thickness))
        return Line(float(slope), float(intercept), float(thickness))

    def chi_squared(thickness: float) -> float:
        variance = y_error**2 + thickness**2
        residual = y - best(thickness).centre(x)
        return np.sum(residual**2 / variance + np.log(variance))

    return best(minimize_scalar(chi_squared, bounds=(0, np.ptp(y))).x)


def toy_posterior(
    prior: Line, x: np.ndarray, y: np.ndarray, y_error: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Mean and standard deviation of each true y. The inverse variances add."""
    trust = prior.thickness**2 / (prior.thickness**2 + y_error**2)
    return trust * y + (1 - trust) * prior.centre(x), np.sqrt(trust) * y_error


def run_toy_model(n_points: int = 1024, seed: int = 1) -> pd.DataFrame:
    """Points with their y_mean and y_std; `attrs` has the `truth` and the `fit`."""
    points = draw_points(TRUE_LINE, n_points, seed)
    data = points[["x", "y", "y_error"]].to_numpy().T
    fit = fit_line(*data)
    points["y_mean"], points["y_std"] = toy_posterior(fit, *data)
    points.attrs = {"simulated": True, "truth": asdict(TRUE_LINE), "fit": asdict(fit)}
    return points
