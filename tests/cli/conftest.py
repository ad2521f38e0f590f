import signal
import sys

import pytest

from critscale.cli.main import main


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """The command's exit status, output and error output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["critscale", *" ".join(arguments).split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return command
