"""Everything that needs the network.

A download's inputs are downloads or users' files, and its settings are not the sample's
cuts. So neither an edit to the code nor a changed cut can repeat one.
"""

from firstrung.archives.datasets import DATASETS


def dataset(path):
    """The checked copy of a published file, by its path in the data folder."""
    if path not in DATASETS:
        raise WorkflowError(f"{path} is not a known data set: {', '.join(DATASETS)}")
    return f"{RESULTS}/downloads/{path}"


rule retrieve_dataset:
    output:
        file=f"{RESULTS}/downloads/{{dataset}}",
        provenance=f"{RESULTS}/downloads/{{dataset}}.provenance.json",
    log:
        f"{RESULTS}/logs/retrieve_dataset/{{dataset}}.log",
    wildcard_constraints:
        dataset="|".join(map(re.escape, DATASETS)),
    localrule: True
    conda:
        "../../envs/archive.yaml"
    threads: 1
    resources:
        mem_mb=300,
        runtime=20,
    params:
        **script("retrieve_dataset", download=True),
    shell:
        "{params.command}"
