# The input functions of sky.smk.

from firstrung.denoise.settings import Method
from firstrung.denoise.sky.inputs import batches, find_tables, stamp
from firstrung.denoise.sky.plan import Plan


@cache
def sky_batches():
    """Not found at load: a region's job would look at thousands of files for nothing."""
    sky = SETTINGS.denoise.sky
    try:
        tables = find_tables(sky.tables)
        for table in tables:
            check_input(table, Path(RESULTS))
    except InputError as error:
        raise WorkflowError(f"denoise.sky.tables: {error}") from None
    return batches(tables, sky.gigabytes_per_job * 1e9)


def sky_tables(wildcards):
    return [table for batch in sky_batches() for table in batch]


def batch_tables(wildcards):
    return [given(table) for table in sky_batches()[int(wildcards.batch)]]


def batch_stamps(wildcards):
    return plain(list(map(stamp, sky_batches()[int(wildcards.batch)])))


def of_batches(pattern):
    return lambda wildcards: expand(pattern, batch=range(len(sky_batches())))


def sky_options(*keys):
    return {key: plain(getattr(SETTINGS.denoise.sky, key)) for key in keys}


def sky_reading_options(wildcards):
    return sky_options(*READING, "zero_point")


def sky_fit_options(wildcards):
    return sky_options(*Method.model_fields) | {"seed": SETTINGS.seed}


@cache
def plan_at(path, time):
    return Plan.load(path)


def planned_regions():
    path = checkpoints.plan_regions.get().output.plan
    return plan_at(str(path), os.stat(path).st_mtime_ns).regions


def region_parts(wildcards):
    return list(planned_regions()[wildcards.region].parts)


def of_regions(patterns):
    return lambda wildcards: expand(patterns, region=planned_regions())
