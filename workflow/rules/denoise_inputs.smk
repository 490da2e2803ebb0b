# The input functions of denoise.smk.

from firstrung.denoise.settings import Method

READING = "columns", "bands", "extra_colours", "proper_motion", "paper", "release"


def catalogue_options():
    """The options of each catalogue that is de-noised, by name."""
    denoise = SETTINGS.denoise
    built_in = {
        "tgas": SETTINGS.tgas.source != "none" and denoise.tgas,
        "hipparcos": denoise.hipparcos.enabled and denoise.hipparcos,
    }
    every = {**built_in, **denoise.catalogues} if denoise.enabled else {}
    return {name: options for name, options in every.items() if options}


def catalogues_where(condition):
    return one_of(filter(condition, CATALOGUES))


def option(wildcards, key):
    return plain(getattr(CATALOGUES[wildcards.catalogue], key))


def options_named(wildcards, *keys):
    return {key: option(wildcards, key) for key in keys}


def reading_options(wildcards):
    return options_named(wildcards, *READING)


def posterior_options(wildcards):
    return options_named(wildcards, "paper", "release", "zero_point")


def fit_options(wildcards):
    options = options_named(wildcards, *Method.model_fields)
    if users_table(wildcards.catalogue):
        # A column's name may show that the zero point is subtracted already.
        options |= options_named(wildcards, "columns")
    if not stored_prior(wildcards):
        options["components"] = options["components"] or SETTINGS.denoise.components
    return options | {"seed": SETTINGS.seed}


def dust_options(wildcards):
    return fit_options(wildcards) | options_named(wildcards, "extinction")


def stored_prior(wildcards):
    return given(option(wildcards, "prior"))


def users_table(name):
    if name == "tgas":
        return SETTINGS.tgas.table
    return getattr(CATALOGUES[name], "table", None)


def dust_map(name):
    if name != "tgas":
        return getattr(CATALOGUES[name], "dust_map", None)
    if SETTINGS.tgas.dust_map or SETTINGS.tgas.source in ("table", "none"):
        return SETTINGS.tgas.dust_map
    simulated = SETTINGS.tgas.source == "simulated"
    return SIMULATED_MAP if simulated else rules.retrieve_bayestar.output.map


def later_parallaxes(name):
    simulated = name == "tgas" and SETTINGS.tgas.source == "simulated"
    return CATALOGUES[name].later_parallaxes or (SIMULATED_SKY if simulated else None)


def wants_pdfs(name):
    return CATALOGUES[name].pdfs


def catalogue_table(wildcards):
    return given(users_table(wildcards.catalogue))


def catalogue_map(wildcards):
    return given(dust_map(wildcards.catalogue))


def later_table(wildcards):
    return given(later_parallaxes(wildcards.catalogue))


def later_columns(wildcards):
    if later_parallaxes(wildcards.catalogue) == SIMULATED_SKY:
        return {"parallax": "true_parallax"}
    return option(wildcards, "later_columns")


def tgas_rows(wildcards):
    simulated = SETTINGS.tgas.source == "simulated"
    return SIMULATED_SKY if simulated else rules.query_tgas.output.table


def observed_stars(wildcards):
    if wildcards.catalogue == "tgas" and not users_table("tgas"):
        return rules.select_tgas.output.stars
    return f"{DENOISE}/stars.parquet".format(**wildcards)


def corrected_stars(wildcards):
    if dust_map(wildcards.catalogue):
        return f"{DENOISE}/dereddened.parquet".format(**wildcards)
    return observed_stars(wildcards)


def shard_files(wildcards):
    """The number of shards is fixed beforehand, so that a dry run shows every job."""
    name = wildcards.catalogue
    if table := users_table(name):
        stars = os.path.getsize(table) / 100
    elif name == "hipparcos":
        stars = 118_000
    elif SETTINGS.tgas.source == "simulated":
        stars = SETTINGS.denoise.simulated_stars
    else:
        stars = 2_000_000
    by_size = math.ceil(stars / SETTINGS.denoise.stars_per_shard)
    count = CATALOGUES[name].shards or max(by_size, 1)
    pattern = rules.compute_posteriors.output.shard
    return expand(pattern, catalogue=name, shard=range(1, count + 1), shards=count)


def for_catalogues(files, condition=None):
    """`files` for each catalogue, or for those whose name meets `condition`."""
    return expand(files, catalogue=list(filter(condition, CATALOGUES)))


def anderson_figures():
    """The outputs of each figure, by name. Without a dust map there is no Figure 3."""
    return {
        name: figure(
            f"anderson_{number:02}_{name}", "Parallaxes", f"Figure {number:02}: {title}"
        )
        for number, (name, title) in enumerate(ANDERSON_FIGURES.items(), start=1)
        if name != "dust" or dust_map("tgas")
    }


def scores_file(wildcards):
    scored = later_parallaxes(wildcards.catalogue)
    return f"{DENOISE}/scores.csv".format(**wildcards) if scored else []
