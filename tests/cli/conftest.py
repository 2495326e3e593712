import pytest

from loco_gym.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["train", *arguments])
        return stop.value.code, "".join(capsys.readouterr())

    return run
