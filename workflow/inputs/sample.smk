# The functions behind rules/sample.smk.


def per_giant(base, each):
    """A resource that grows with the size of the simulated sky."""
    return lambda w: base + each * setting(w.run, "giants.simulation.n_giants")


def raw(name, real):
    """An input function for a simulated catalogue, or else for its `real` model."""
    simulated = upstream(rules.simulate_sky, name)
    return choose("giants.source", simulated=simulated, archives=real)


def users_file(key):
    return lambda wildcards: given(setting(run_of(wildcards), key))


def apass_matches(wildcards):
    giants = RUNS[wildcards.run].giants
    on_disk = giants.source == "simulated" or giants.files.apass
    return (local_matches if on_disk else cds_matches)(wildcards)


def sfd_maps(wildcards):
    giants = RUNS[wildcards.run].giants
    if giants.source == "simulated":
        return [
            upstream(rules.simulate_sky, pole)(wildcards) for pole in ("north", "south")
        ]
    return [*map(given, giants.files.sfd or rules.retrieve_sfd.output.maps)]


def for_raw_stars(path):
    """An input function for a stage that a selected table has been through already."""
    selected = dict.fromkeys(["li2022", "li2023", "table"], [])
    return choose("giants.source", simulated=path, archives=path, **selected)
