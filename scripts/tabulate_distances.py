"""Each galaxy's joint tip and its distance, in tables and the summary."""

from _log import start_log

from firstrung.files import write_text
from firstrung.report import distances
from firstrung.report.comparisons.lines import write_comparisons
from firstrung.report.formats import write_latex
from firstrung.tip.calibration.result import Calibration
from firstrung.tip.galaxy.field import FieldResults
from firstrung.tip.galaxy.zero_point import ZeroPoint

if __name__ == "__main__":
    start_log(snakemake)
    settings, output = snakemake.params.settings, snakemake.output
    galaxies = [
        distances.Galaxy.of(name, FieldResults.load(path).fields)
        for name, path in zip(
            snakemake.params.names, snakemake.input.fields, strict=True
        )
    ]
    if isinstance(named := settings["zero_point"], dict):
        galaxies = distances.anchored(
            galaxies, named["anchor"], named["modulus"], named["error"]
        )
    else:
        zero_point = (
            ZeroPoint.milky_way(Calibration.load(snakemake.input.calibration))
            if snakemake.input.calibration
            else ZeroPoint.published(named)
        )
        galaxies = [one.at(zero_point) for one in galaxies]

    simulated = any(field.simulated for one in galaxies for field in one.fields)
    table = distances.distance_table(galaxies)
    for rows, path in (
        (table, output.table[0]),
        (distances.field_table(galaxies), output.fields),
    ):
        write_text(rows.assign(simulated=simulated).to_csv(index=False), path)
    write_latex(distances.distance_text(table), output.table[1], simulated=simulated)
    write_comparisons(
        distances.compare_distances(galaxies, snakemake.params.known),
        output.comparisons,
    )
