"""Reading, checking and writing star tables. docs/tables.md has the main rules.

An input's format is told from its content. Of FITS the first table is read. A VOTable
that the archive marked as truncated, and text with several tables, are refused. Parquet
that astropy wrote, and ECSV whose masks are columns of their own, cannot be streamed.
Gzipped FITS and Parquet are first unpacked into TMPDIR.

Text may have a byte-order mark, any line ending, decimal commas, blank rows, comments,
titles above the header, and a row of units below it. Repeated names are numbered, as in
Chi and Chi.1. A line that starts with # is a star if it has as many cells as the header
and a number among them, unless the first column holds numbers. A line, and all that
precedes the first row, may each be 1 MB long.

Of HST photometry the flight magnitudes are read, and not those transformed to V and I.
EDD and GHOSTS columns do not name the blue filter. The FITS keywords FILTER1 and
FILTER2 do, and so does a frame's `attrs["filters"]`, as in {"MAG1_ACS": "F475W"}.

A table's own columns are carried to an output in these ways:

- From text to CSV or TSV, letter for letter, but that decimal commas become points.
- From text to other formats, as numbers unless their spelling may matter: 007, 1.10
  beside 1.2, or an integer too long for 64 bits.
- From other formats to CSV or TSV, with arrays as JSON and without units.
- Otherwise with their types, gaps, units and shapes. Outside Parquet, dates and
  structures become text. FITS takes 999 columns, with ASCII names.

`attrs` are stored as JSON under the key FIRSTRUN, or in Parquet PANDAS_ATTRS. `names`
lists the columns that are recognised, and `plausibility` the tests of stand-ins and of
unstated units.
"""
