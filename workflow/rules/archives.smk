# Everything that needs the network.
#
# A download's inputs are downloads or users' files, and its settings are not the
# sample's cuts. So neither an edit to the code nor a changed cut can repeat one.

from firstrung.archives.datasets import DATASETS


include: "../inputs/archives.smk"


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
        environment("archive")
    threads: 1
    resources:
        mem_mb=grows(300),
        runtime=grows(20),
    params:
        **script("retrieve_dataset", download=True),
    shell:
        "{params.command}"


rule query_gaia:
    output:
        table="results/{run}/downloads/gaia.parquet",
        provenance="results/{run}/downloads/gaia.provenance.json",
    log:
        "results/{run}/logs/query_gaia.log",
    localrule: True
    conda:
        environment("archive")
    threads: 1
    resources:
        mem_mb=grows(2000),
        runtime=grows(720),
    params:
        **script("query_gaia", "giants.query", "giants.tap", download=True),
    shell:
        "{params.command}"


real_gaia = upstream(rules.query_gaia, "table", unless="giants.files.gaia")


rule query_synthetic:
    output:
        table="results/{run}/downloads/synthetic.parquet",
        provenance="results/{run}/downloads/synthetic.provenance.json",
    log:
        "results/{run}/logs/query_synthetic.log",
    localrule: True
    conda:
        environment("archive")
    threads: 1
    resources:
        mem_mb=grows(2000),
        runtime=grows(720),
    params:
        **script("query_synthetic", "giants.query", "giants.tap", download=True),
    shell:
        "{params.command}"


# CDS bans an address that runs matches in parallel, as two scenarios' jobs might.
workflow.register_resource("xmatch_jobs", 1)


rule query_xmatch:
    input:
        gaia=real_gaia,
    output:
        table="results/{run}/downloads/apass_matches.parquet",
        provenance="results/{run}/downloads/apass_matches.provenance.json",
    log:
        "results/{run}/logs/query_xmatch.log",
    localrule: True
    conda:
        environment("archive")
    threads: 1
    resources:
        mem_mb=grows(1000, 20),
        runtime=grows(60, 2),
        xmatch_jobs=1,
    params:
        **script("query_xmatch", "giants.match", "giants.xmatch", download=True),
    shell:
        "{params.command}"


rule query_irsa:
    input:
        gaia=real_gaia,
    output:
        table="results/{run}/downloads/irsa_reddening.parquet",
        provenance="results/{run}/downloads/irsa_reddening.provenance.json",
    log:
        "results/{run}/logs/query_irsa.log",
    localrule: True
    conda:
        environment("archive")
    threads: 1
    resources:
        mem_mb=grows(500, 10),
        runtime=grows(60, 200),
    params:
        **script("query_irsa", "giants.irsa", download=True),
    shell:
        "{params.command}"


rule query_vizier:
    output:
        table="results/{run}/downloads/li2022.parquet",
        provenance="results/{run}/downloads/li2022.provenance.json",
    log:
        "results/{run}/logs/query_vizier.log",
    localrule: True
    conda:
        environment("archive")
    threads: 1
    resources:
        mem_mb=grows(500),
        runtime=grows(30),
    params:
        **script("query_vizier", "giants.vizier", download=True),
    shell:
        "{params.command}"


rule query_tgas:
    output:
        table=f"{RESULTS}/downloads/tgas_2mass.parquet",
        provenance=f"{RESULTS}/downloads/tgas_2mass.provenance.json",
    log:
        f"{RESULTS}/logs/query_tgas.log",
    localrule: True
    conda:
        environment("archive")
    threads: 1
    resources:
        mem_mb=grows(3000),
        runtime=grows(720),
    params:
        **script("query_tgas", "tgas.tables", "tgas.tap", download=True),
    shell:
        "{params.command}"


SFD_STEMS = [f"{RESULTS}/downloads/SFD_dust_4096_{pole}" for pole in ("ngp", "sgp")]


rule retrieve_sfd:
    output:
        maps=[f"{stem}.fits" for stem in SFD_STEMS],
        provenance=[f"{stem}.provenance.json" for stem in SFD_STEMS],
    log:
        f"{RESULTS}/logs/retrieve_sfd.log",
    localrule: True
    conda:
        environment("archive")
    threads: 1
    resources:
        mem_mb=grows(500),
        runtime=grows(60),
    params:
        **script("retrieve_sfd", "giants.dataverse", download=True),
    shell:
        "{params.command}"


rule retrieve_bayestar:
    output:
        map=f"{RESULTS}/downloads/bayestar2015.h5",
        provenance=f"{RESULTS}/downloads/bayestar2015.provenance.json",
    log:
        f"{RESULTS}/logs/retrieve_bayestar.log",
    localrule: True
    conda:
        environment("archive")
    threads: 1
    resources:
        mem_mb=grows(500),
        runtime=grows(480),
    params:
        **script("retrieve_bayestar", "tgas.dataverse", download=True),
    shell:
        "{params.command}"
