# The input functions of sample.smk.


def choose(key, **options):
    """An input function that follows the option which the config `key` names."""
    return lambda w: resolved(options[setting(run_of(w), key)], w)


def per_giant(base, each):
    """A resource that grows with the size of the simulated sky."""
    return lambda w: base + each * setting(w.run, "giants.simulation.n_giants")


def raw(name, real):
    """An input function for a simulated catalogue, or else for the `real` one."""
    simulated = of_run(f"sky/{name}.parquet")
    return choose("giants.source", simulated=simulated, archives=real)


def users_file(key):
    return lambda wildcards: given(setting(run_of(wildcards), key))


def apass_matches(wildcards):
    giants = RUNS[wildcards.run].giants
    on_disk = giants.source == "simulated" or giants.files.apass
    path = f"{'sample' if on_disk else 'downloads'}/apass_matches.parquet"
    return of_run(path, unless="giants.files.matches")(wildcards)


def real_sfd_maps(run):
    own = RUNS[run].giants.files.sfd
    return [*map(given, own)] if own else rules.retrieve_sfd.output.maps


def sfd_maps(wildcards):
    if RUNS[wildcards.run].giants.source == "simulated":
        maps = (f"sky/SFD_dust_4096_{pole}.fits" for pole in ("ngp", "sgp"))
        return [of_run(path)(wildcards) for path in maps]
    return real_sfd_maps(wildcards.run)


def for_raw_stars(path):
    """An input function for a stage that a selected table has been through already."""
    selected = dict.fromkeys(["li2022", "li2023", "table"], [])
    return choose("giants.source", simulated=path, archives=path, **selected)
