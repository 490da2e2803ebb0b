# The input functions of distances.smk.

from firstrung.config.field_table import file_name

DISTANT_FIELDS = SETTINGS.galaxies.by_galaxy
# Each galaxy's name, by the form that it takes in its files' names.
DISTANT = {file_name(name): name for name in DISTANT_FIELDS}
MILKY_WAY = (
    f"{RESULTS}/tip/calibration.json"
    if SETTINGS.galaxies.zero_point == "milky-way"
    else []
)


def fields_of_distant(wildcards):
    return DISTANT_FIELDS[DISTANT[wildcards.distant]]


def tables_of_distant(wildcards):
    return flatten([field_files(field) for field in fields_of_distant(wildcards)])


def files_of_distant(wildcards):
    fields = fields_of_distant(wildcards)
    return [
        tables_of_distant(wildcards),
        dolphot_columns(fields),
        dust_maps_for(fields),
    ]


def listed_fields(wildcards):
    """Each field's name, the places of its files among the tables, and its settings."""
    listed, count = [], 0
    for field in fields_of_distant(wildcards):
        places = [count + number for number in range(len(field_files(field)))]
        listed.append([field.name, places, field_options(field)])
        count += len(places)
    return listed
