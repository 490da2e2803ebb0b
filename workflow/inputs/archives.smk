# The functions behind rules/archives.smk.


def dataset(path):
    """The checked copy of a published file, by its path in the data folder."""
    if path not in DATASETS:
        raise WorkflowError(f"{path} is not a known data set: {', '.join(DATASETS)}")
    return f"{RESULTS}/downloads/{path}"
