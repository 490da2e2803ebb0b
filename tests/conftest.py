import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real stars, galaxies and service replies."""
    folder = os.environ.get("FIRSTRUNG_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real data: set FIRSTRUNG_DATA to the folder that holds it")
    return Path(folder).resolve()


@pytest.fixture
def run_firstrung(monkeypatch, capsys):
    """Run the command in this process; returns (exit status, stdout, stderr)."""
    from firstrung.cli import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["firstrung", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        if isinstance(stop.value.code, str):
            return 1, out, err + stop.value.code + "\n"
        return stop.value.code or 0, out, err

    return run
