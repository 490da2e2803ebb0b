# The input functions of galaxies.smk.


def galaxy_names(run):
    return list(RUNS[run].galaxies.chosen)


def galaxy_field(run, name):
    return RUNS[run].galaxies.chosen[name]


def galaxy_files(run, name):
    """A field's photometry, then its artificial stars if it has any."""
    if RUNS[run].galaxies.simulated:
        stem = f"{RESULTS}/galaxies/simulated/{name}"
        return [f"{stem}.parquet", f"{stem}.artificial.parquet"]
    field = galaxy_field(run, name)
    stars = given(field.table) or dataset(field.dataset)
    return [stars, *filter(None, [given(field.artificial_stars)])]


def galaxy_options(run, name, *keys):
    """How a field is read, and any further `keys`."""
    reading = {"columns", "colour_range", "extinction", "reddening"}
    return plain(galaxy_field(run, name).model_dump(include=reading.union(keys)))


def files_of_galaxy(wildcards):
    return galaxy_files(wildcards.run, wildcards.galaxy)


def bootstrap_minutes(wildcards):
    """The base of a fit's run time, which allows a second for each resampling."""
    return 5 + setting(wildcards.run, "galaxies.bootstrap") / 60
