"""What a run's options mean for the reader and the fit."""

from firstrung.denoise.pipeline import MOST_TRAINING_STARS
from firstrung.denoise.pipeline import _fit_settings as fit_settings
from firstrung.denoise.pipeline import _request as table_request
from firstrung.denoise.pipeline import _stored_prior as stored_prior

__all__ = ["MOST_TRAINING_STARS", "fit_settings", "stored_prior", "table_request"]
