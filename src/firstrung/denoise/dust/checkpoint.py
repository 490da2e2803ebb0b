"""The dust iteration's state between rounds, and the file from which it resumes."""

import hashlib
import json
import logging
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from firstrung.denoise.prior.stored import (
    AnyPrior,
    prior_from_document,
    prior_to_document,
)
from firstrung.files import PathLike, replacing

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class DustState:
    """Each star's reddening, the prior fitted with it, and a record of each round.

    `pull` is the map's value less the star's own in the last round, and `trust` the
    share of such a difference that the star takes up.
    """

    reddening: np.ndarray
    pull: np.ndarray
    trust: np.ndarray
    prior: AnyPrior
    history: tuple[dict[str, float], ...]


def fingerprint(stars: pd.DataFrame, dust_map: Path, *settings: object) -> str:
    """A hash of the stars, the map's content, the libraries and `settings`' repr."""
    with dust_map.open("rb") as file:
        total = hashlib.file_digest(file, "sha256")
    total.update(pd.util.hash_pandas_object(stars, index=False).to_numpy().tobytes())
    libraries = [version(name) for name in ("dustmaps", "numba", "numpy")]
    total.update(repr([list(stars), stars.attrs, libraries, settings]).encode())
    return total.hexdigest()


def write_checkpoint(path: PathLike, key: str, state: DustState) -> None:
    """`key` covers the code too, and so serves as the format's version."""
    rest = json.dumps([prior_to_document(state.prior), state.history])
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(
            file, key=key, stars=[state.reddening, state.pull, state.trust], rest=rest
        )


def read_checkpoint(path: PathLike, key: str) -> DustState | None:
    """The stored state, if there is a whole one that was written under `key`."""
    if not Path(path).exists():
        return None
    try:
        with Path(path).open("rb") as file, np.load(file) as stored:
            if stored["key"] != key:
                raise ValueError("the stars, map, settings or code have changed")
            prior, history = json.loads(stored["rest"].item())
            reddening, pull, trust = stored["stars"]
    except (BadZipFile, EOFError, KeyError, ValueError) as error:
        logger.info("%s is not used: %s", path, error)
        return None
    logger.info("Resuming from %s after round %d", path, len(history))
    return DustState(reddening, pull, trust, prior_from_document(prior), tuple(history))
