"""What a table's columns say of its Gaia release. `releases.release_of` weighs that."""

import re
from collections.abc import Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from firstrung.errors import InputError
from firstrung.releases import DR3, DR4, EPOCHS, astrometry_of, identifies, named_in
from firstrung.tables.names import key


def signs_in_names(names: Sequence[str], parallax: str) -> dict[str, str]:
    """`parallax` is the column that the user chose for it, such as dr3_parallax."""
    keys = set(map(key, names))
    signs = {
        column: release.name
        for release in (DR3, DR4)
        for column in release.own_columns
        if key(column) in keys
    }
    # Beside the archive's own columns, VizieR's identifiers are of a cross-match.
    if not {"sourceid", "parallax"} <= keys:
        signs |= {name: of for name in names if (of := identifies(name))}
    return signs | ({parallax: of} if (of := _named_by(parallax)) else {})


def telling_columns(names: Sequence[str], parallax: str) -> list[str]:
    """The designations and epochs, under any suffix that a join gave them."""
    if _named_by(parallax):  # They go with another parallax.
        return []
    # VizieR's Epoch is Gaia's only in a table of Gaia's.
    stems = "designation|refepoch" + "|^epoch$" * ("solved" in map(key, names))
    return [name for name in names if re.search(stems, key(name))]


def _named_by(parallax: str) -> str | None:
    found = re.search(r"e?dr\d", parallax.lower())
    return found[0] if found else None


def signs_in_values(
    block: pa.Table, earlier: Mapping[str, str] | None
) -> dict[str, str]:
    """Of a block of `telling_columns`. It must agree with the signs found `earlier`."""
    signs = {}
    for name in block.column_names:
        found = sorted(_releases_in(name, block[name]))
        kinds = set(map(astrometry_of, found))
        if earlier is not None:
            before = [earlier[name]] if name in earlier else earlier.values()
            if kinds - set(map(astrometry_of, before)):
                found = [earlier.get(name, "no release"), *found]
                kinds = set(found)
        if len(kinds) > 1:
            mixed = " and ".join(dict.fromkeys(found))
            raise InputError(
                f"by column {name}, it has rows of {mixed}; each release needs its own "
                "corrections, so split the table"
            )
        if found:
            signs[name] = found[0]
    return signs


def _releases_in(name: str, column: pa.ChunkedArray) -> set[str]:
    if "epoch" in key(name):
        found = map(EPOCHS.get, pc.unique(column).to_pylist())
    else:
        starts = pc.unique(pc.utf8_slice_codeunits(column.cast(pa.string()), 0, 10))
        of_gaia = starts.filter(pc.match_substring(starts, "gaia", ignore_case=True))
        found = map(named_in, of_gaia.to_pylist())
    return set(filter(None, found))
