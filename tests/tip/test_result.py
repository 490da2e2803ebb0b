"""Stored results. Those in format_1/ are from the default run of release 75ff6cf."""

import json
from pathlib import Path

import pytest

from firstrung.errors import InputError
from firstrung.files import to_json
from firstrung.tip.adopt import AdoptedTip
from firstrung.tip.calibration.result import Calibration
from firstrung.tip.field.result import FieldFit
from firstrung.tip.result import Fit

KINDS = {"field": Fit, "galaxy": Fit, "adopted": AdoptedTip, "calibration": Calibration}


def released(name):
    return Path(__file__).parent / "format_1" / f"{name}.json"


@pytest.mark.parametrize("name", KINDS)
def test_format_1_opens_whole(name, tmp_path):
    KINDS[name].load(released(name)).save(again := tmp_path / "again.json")
    assert json.loads(again.read_text()) == json.loads(released(name).read_text())


def test_a_fit_opens_as_its_kind():
    assert Fit.load(released("field")).selection.mag_range == (8.6, 11.7)
    galaxy = Fit.load(released("galaxy"))
    assert galaxy.goodness.degrees == galaxy.details["goodness"]["degrees"] == 36
    with pytest.raises(InputError, match="density"):
        FieldFit.load(released("galaxy"))


def holders(document):
    """Each key at any depth, with the dictionary that holds it."""
    for key, value in list(document.items()):
        yield document, key
        for inner in value if isinstance(value, list) else [value]:
            yield from holders(inner) if isinstance(inner, dict) else ()


@pytest.mark.parametrize("name", KINDS)
def test_any_damage_gives_one_line_or_loses_only_what_is_optional(name, tmp_path):
    document, path = json.loads(released(name).read_text()), tmp_path / "a.json"
    KINDS[name].load(released(name))
    for holder, key in holders(document):
        value = holder.pop(key)
        for damage in ({}, {key: [["wrong"]]}):
            holder.update(damage)
            path.write_text(json.dumps(document))
            try:
                opened = json.loads(to_json(KINDS[name].load(path).to_dict()))
            except InputError as error:
                assert str(path) in str(error) and "\n" not in str(error)
            else:
                derived = name == "calibration" and holder is document
                assert derived or (not damage and opened == document), key
        holder[key] = value


def test_a_later_format_is_refused(tmp_path):
    path = tmp_path / "fit.json"
    path.write_text('{"format": "firstrung-fit", "format_version": 99}')
    with pytest.raises(InputError, match="upgrade firstrung"):
        Fit.load(path)
