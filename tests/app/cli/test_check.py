import pytest

from cofire.app.cli import main
from cofire.core.readers import native
from cofire.core.simulate import Experiment, simulate


@pytest.fixture
def file(tmp_path):
    experiment = Experiment(neurons=12, directions=4, repeats=12, bins=2, sizes=(5, 4), coupling=0.6)
    native.write(simulate(experiment, 1).recording, tmp_path / "day.npz")
    return str(tmp_path / "day.npz")


@pytest.mark.parametrize(
    ("words", "said", "table"),
    [
        ("tuning --angles 0,90,180,270 --draws 20", "the angles given", "clusters"),
        ("surrogate --draws 20", "pairs_called", "comparison"),
        ("predictive --draws 20", "Fano factors", "fano"),
        ("held-out --models factor,factor:clusters=1 --folds 2", "factor:clusters=1", "scores"),
    ],
)
def test_a_check_prints_its_finding_and_writes_its_tables(file, tmp_path, capsys, words, said, table):
    assert main(["check", *words.split(), file, "--out", str(tmp_path / "out")]) == 0
    assert said in capsys.readouterr().out
    assert (tmp_path / "out" / f"{table}.csv").read_text().count("\n") > 2


@pytest.mark.parametrize(
    ("words", "said"), [("interactions", "neurons: Field required"), ("held-out --folds many", "folds: Input should")]
)
def test_a_mistake_is_named(file, capsys, words, said):
    assert main(["check", *words.split(), file]) == 2
    assert said in capsys.readouterr().err
