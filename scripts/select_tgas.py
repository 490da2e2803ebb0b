"""Make the paper's cuts on TGAS × 2MASS."""

from _log import start_log

from firstrung.files import write_text
from firstrung.sample.tgas import select_tgas
from firstrung.tables.write import write_table

if __name__ == "__main__":
    start_log(snakemake)
    stars, flow = select_tgas(snakemake.input.rows)
    write_table(stars, snakemake.output.stars)
    write_text(flow.table().to_csv(index=False), snakemake.output.cut_flow)
