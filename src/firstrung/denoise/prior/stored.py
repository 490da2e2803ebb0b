"""A prior's file. Version 1 holds the paper's kind, and later ones the default kind."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from firstrung.denoise.prior.conditional.model import ConditionalPrior
from firstrung.denoise.prior.diagram.features import ErrorModel, Features
from firstrung.denoise.prior.diagram.model import Prior, Support
from firstrung.errors import InputError
from firstrung.files import PathLike, read_json, write_json
from firstrung.xd.fit import FitReport
from firstrung.xd.mixture import Mixture

AnyPrior = Prior | ConditionalPrior
_FORMAT = ConditionalPrior.FORMAT


def prior_to_document(prior: AnyPrior) -> dict[str, Any]:
    """Plain data, from which `prior_from_document` gives the same prior exactly."""
    if isinstance(prior, ConditionalPrior):
        return prior.to_dict()
    return {
        "format": _FORMAT,
        "format_version": 1,
        "axes": list(prior.features.axes),
        **asdict(prior),
        "mixture": {
            name: array.tolist() for name, array in vars(prior.mixture).items()
        },
    }


def prior_from_document(document: Mapping[str, Any]) -> AnyPrior:
    if document["format_version"] > 1:
        return ConditionalPrior.from_contents(dict(document))
    features, support, report = (document[n] for n in ("features", "support", "report"))
    features = features | {
        "bands": dict(features["bands"]),
        "colours": tuple(features["colours"]),
    }
    return Prior(
        Mixture(**document["mixture"]),
        _whole(Features, features),
        _whole(ErrorModel, document["errors"]),
        support and Support(**support),
        report and FitReport(**report | {"history": tuple(report["history"])}),
        document["fits"],
        document["simulated"],
        document.get("dereddened", False),
    )


def _whole(kind: Any, stored: Mapping[str, Any]) -> Any:
    """A default must not stand in for a key that was lost."""
    return kind(**{name: stored[name] for name in kind.__dataclass_fields__})


def write_prior(prior: AnyPrior, path: PathLike) -> None:
    """Store a prior of either kind as JSON, from which it is read back exactly."""
    write_json(prior_to_document(prior), path)


def read_prior(path: PathLike) -> AnyPrior:
    """Open a stored `ConditionalPrior` (version 2 or 3) or `Prior` (version 1).

    A file's keys are that class's attributes. Version 1 also lists its `axes` in order,
    for people to read. Its `mixture` has `weights` (K), `means` (K, D) and
    `covariances` (K, D, D), and a missing `dereddened` means false.
    """
    document = read_json(path, _FORMAT, ConditionalPrior.FORMAT_VERSION)
    if document["format_version"] > 1:
        return ConditionalPrior.load(path)
    try:
        return prior_from_document(document)
    except KeyError as error:
        raise InputError(f"{path}: is a damaged prior: it lacks {error}") from None
    except (TypeError, ValueError) as error:
        raise InputError(f"{path}: is a damaged prior: {error}") from None


def read_paper_prior(path: PathLike) -> Prior:
    if not isinstance(prior := read_prior(path), Prior):
        raise InputError(
            f"{path}: the paper's figures need a prior fitted by its method"
        )
    return prior
