# The input functions of galaxies.smk.

from firstrung.tip.galaxy.settings import FieldSettings


def galaxy_names(run):
    return list(RUNS[run].galaxies.chosen)


def galaxy_field(run, name):
    return RUNS[run].galaxies.chosen[name]


def field_files(field):
    """A field's photometry, then its artificial stars if it has any."""
    if not field.table and not field.dataset:
        stem = f"{RESULTS}/galaxies/simulated/{field.name}"
        return [f"{stem}.parquet", f"{stem}.artificial.parquet"]
    stars = given(field.table) or dataset(field.dataset)
    return [stars, given(field.artificial_stars)] if field.artificial_stars else [stars]


def field_options(field):
    return plain(field.model_dump(include=set(FieldSettings.model_fields)))


def dolphot_columns(fields):
    """The file that lies beside each table of DOLPHOT's, and describes it."""
    beside = (f"{f.table.removesuffix('.gz')}.columns" for f in fields if f.table)
    return [given(path) for path in beside if os.path.isfile(path)]


def dust_maps_for(fields):
    needed = any(field.dust_position for field in fields)
    return real_sfd_maps(BASELINE) if needed else []


def field_of_galaxy(wildcards):
    return galaxy_field(wildcards.run, wildcards.galaxy)


def files_of_galaxy(wildcards):
    field = field_of_galaxy(wildcards)
    return [field_files(field), dolphot_columns([field]), dust_maps_for([field])]


def bootstrap_minutes(wildcards):
    """The base of a fit's run time, which allows a second for each resampling."""
    return 5 + setting(wildcards.run, "galaxies.bootstrap") / 60
