# The functions behind rules/denoise_figures.smk.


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
