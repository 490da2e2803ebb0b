# Everything that needs the network.
#
# A download's inputs are downloads or users' files, and its settings are not the
# sample's cuts. It has no `library_hash`. So neither a changed cut nor an edit to the
# library can repeat one.


# On a cluster they stay on the submitting host.
localrules:
    retrieve_dataset,
    query_gaia,
    query_synthetic,
    query_xmatch,
    query_irsa,
    query_vizier,
    query_tgas,
    retrieve_sfd,
    retrieve_bayestar,


rule retrieve_dataset:
    output:
        file=f"{RESULTS}/downloads/{{dataset}}",
        provenance=f"{RESULTS}/downloads/{{dataset}}.provenance.json",
    log:
        f"{RESULTS}/logs/retrieve_dataset/{{dataset}}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
    priority: FIRST
    conda:
        "../../envs/archive.yaml"
    script:
        "../../scripts/retrieve_dataset.py"


# Each download runs several queries at a time, and ESA allows a user five.
workflow.register_resource("tap_downloads", 1)


rule query_gaia:
    output:
        table="results/{run}/downloads/gaia.parquet",
        provenance="results/{run}/downloads/gaia.provenance.json",
    log:
        "results/{run}/logs/query_gaia.log",
    conda:
        "../../envs/archive.yaml"
    resources:
        tap_downloads=1,
    params:
        settings=settings("giants.query", "giants.tap"),
    script:
        "../../scripts/query_gaia.py"


real_gaia = of_run("downloads/gaia.parquet", unless="giants.files.gaia")


rule query_synthetic:
    output:
        table="results/{run}/downloads/synthetic.parquet",
        provenance="results/{run}/downloads/synthetic.provenance.json",
    log:
        "results/{run}/logs/query_synthetic.log",
    conda:
        "../../envs/archive.yaml"
    resources:
        tap_downloads=1,
    params:
        settings=settings("giants.query", "giants.tap"),
    script:
        "../../scripts/query_synthetic.py"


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
    conda:
        "../../envs/archive.yaml"
    resources:
        xmatch_jobs=1,
    params:
        settings=settings("giants.match", "giants.xmatch"),
        content=content_of(real_gaia),
    script:
        "../../scripts/query_xmatch.py"


rule query_irsa:
    input:
        gaia=real_gaia,
    output:
        table="results/{run}/downloads/irsa_reddening.parquet",
        provenance="results/{run}/downloads/irsa_reddening.provenance.json",
    log:
        "results/{run}/logs/query_irsa.log",
    conda:
        "../../envs/archive.yaml"
    params:
        settings=settings("giants.irsa"),
        content=content_of(real_gaia),
    script:
        "../../scripts/query_irsa.py"


rule query_vizier:
    output:
        table="results/{run}/downloads/li2022.parquet",
        provenance="results/{run}/downloads/li2022.provenance.json",
    log:
        "results/{run}/logs/query_vizier.log",
    conda:
        "../../envs/archive.yaml"
    params:
        settings=settings("giants.vizier"),
    script:
        "../../scripts/query_vizier.py"


rule query_tgas:
    output:
        table=f"{RESULTS}/downloads/tgas_2mass.parquet",
        provenance=f"{RESULTS}/downloads/tgas_2mass.provenance.json",
    log:
        f"{RESULTS}/logs/query_tgas.log",
    conda:
        "../../envs/archive.yaml"
    resources:
        tap_downloads=1,
    params:
        settings=settings("tgas.tables", "tgas.tap"),
    script:
        "../../scripts/query_tgas.py"


SFD_STEMS = [f"{RESULTS}/downloads/SFD_dust_4096_{pole}" for pole in ("ngp", "sgp")]


rule retrieve_sfd:
    output:
        maps=[f"{stem}.fits" for stem in SFD_STEMS],
        provenance=[f"{stem}.provenance.json" for stem in SFD_STEMS],
    log:
        f"{RESULTS}/logs/retrieve_sfd.log",
    conda:
        "../../envs/archive.yaml"
    params:
        settings=settings("giants.dataverse"),
    script:
        "../../scripts/retrieve_sfd.py"


rule retrieve_bayestar:
    output:
        map=f"{RESULTS}/downloads/bayestar2015.h5",
        provenance=f"{RESULTS}/downloads/bayestar2015.provenance.json",
    log:
        f"{RESULTS}/logs/retrieve_bayestar.log",
    conda:
        "../../envs/archive.yaml"
    params:
        settings=settings("tgas.dataverse"),
    script:
        "../../scripts/retrieve_bayestar.py"
