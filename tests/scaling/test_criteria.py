"""The one test of whether a critical point may be quoted, and the advice that comes with a refusal."""

import re
from dataclasses import replace

import pytest
from typer.main import get_command

from critscale.cli.main import app
from critscale.scaling.advice import _REMEDIES, Asker, Remark
from critscale.scaling.criteria import Evidence, objection
from critscale.stats.estimate import Estimate

SOUND = Evidence(
    Estimate(2.0, 0.01), (1.5, 2.5), p_value=0.2, below=8, above=8, height=0.9, drift=Estimate(0.05, 0.01),
    largest_miss=1.5, disagreement=1.5, sharpening=Estimate(1.0, 0.1),
)  # fmt: skip
FAULTS = [
    ({"place": Estimate(1.4, 0.01)}, "outside the range", "at and below T = 1.5"),
    ({"place": Estimate(2.6, 0.01)}, "outside the range", "at and above T = 2.5"),
    ({"height": 0.999}, "all sizes are ordered alike", "larger sizes"),
    ({"height": 0.02}, "all sizes are disordered alike", "larger sizes"),
    ({"p_value": 1e-12}, "no scaling form fits", "equilibrium"),
    ({"below": 1, "above": 1}, "signal is too weak", "for longer between T = 1.5 and 2.5"),
    ({"below": 1, "above": 1, "place": Estimate(2.0, 0.01, 0.1)}, "signal is too weak", "Add sizes"),
    ({"below": 1}, "do not clearly part below", "for longer between T = 1.5 and 2.1"),
    ({"above": 1}, "do not clearly part above", "for longer between T = 1.9 and 2.5"),
    ({"below": 1, "place": Estimate(1.52, 0.01)}, "do not clearly part below", "every size at and below T = 1.5"),
    ({"above": 1, "place": Estimate(2.48, 0.01)}, "do not clearly part above", "every size at and above T = 2.5"),
    ({"largest_miss": 9}, "the largest contradict", "larger sizes"),
    ({"drift": Estimate(-2.0, 0.1)}, "largest sizes do not cross", "larger sizes"),
    ({"disagreement": 9}, "9 errors apart", "Check --dim"),
    ({"sharpening": Estimate(0.2, 0.2)}, "does not clearly grow with size", "for longer"),
]
COMMANDS = {
    Asker.STUDY: "tc",
    Asker.STUDY_OF_SIZES: "tc",
    Asker.RUN: "analyze",
    Asker.SAMPLES: "analyze",
    Asker.TABLE: "collapse",
}


@pytest.mark.parametrize(
    "evidence", [SOUND, Evidence(SOUND.place, SOUND.covered), replace(SOUND, drift=Estimate(2, 1))]
)
def test_sound_evidence_meets_no_objection(evidence):
    assert objection(evidence) is None


@pytest.mark.parametrize(("fault", "reason", "remedy"), FAULTS)
def test_each_fault_is_refused_with_its_reason_and_a_remedy_that_leads_toward_the_answer(fault, reason, remedy):
    problem = objection(replace(SOUND, **fault))
    assert reason in problem.text
    assert remedy in problem.worded(Asker.SAMPLES).removeprefix(problem.text)
    assert all(len(problem.worded(asker)) > len(problem.text) for asker in Asker)


def test_a_refusal_uses_the_tables_own_control_parameter():
    text = objection(replace(SOUND, below=1), "p").worded(Asker.TABLE, "p")
    assert "near p = 2" in text
    assert "T =" not in text


@pytest.mark.parametrize("asker", Asker)
def test_advice_names_only_the_options_of_the_command_that_it_speaks_of(asker):
    commands, named = get_command(app).commands, set()
    for need in _REMEDIES[asker]:
        advice = Remark("", need, (1.0, 2.0)).worded(asker)
        other = re.search(r"critscale (\w+)", advice)
        own = {name for option in commands[other[1] if other else COMMANDS[asker]].params for name in option.opts}
        options = set(re.findall(r"--[a-z-]+", advice))
        assert options <= own, advice
        named |= options
    assert named
