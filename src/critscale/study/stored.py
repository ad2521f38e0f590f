"""Looking at a run folder, finished or not, without adding to it."""

from collections import Counter
from pathlib import Path
from typing import Any

from critscale.classifiers.one_parameter import Classifier
from critscale.data.store import RunFolder, in_use
from critscale.models.catalogue import as_model
from critscale.study import journal
from critscale.study.ledger import Ledger
from critscale.study.observables import moments, settled_tally
from critscale.study.readout import ClassifierLike, choose_readout, observables_for
from critscale.study.result import Result, result_of
from critscale.study.study import analyse_ledger, inconclusive
from critscale.systems.catalogue import from_identity
from critscale.systems.magnet import Magnet


def analyze_run(path: Path, classifier: ClassifierLike, kernel: str | None) -> Result:
    """By default with the classifier and the kernel that the run last used."""
    folder = RunFolder(path)
    system = Magnet(from_identity(folder.header["system"], folder.header["identity"]), as_model(folder.header["model"]))
    scaling = system.scaling
    last: dict[str, Any] = folder.plan[-1] if folder.plan else {"classifier": None, "kernel": "smooth"}
    classifier = classifier or (last["classifier"] and Classifier.from_json(last["classifier"]))
    readout = choose_readout(classifier, kernel or last["kernel"], scaling)
    window, ledger = journal.stored_window(folder), Ledger(system.sites, only_mixed=scaling.may_jump)
    planned = journal.stored_tasks(folder)
    done = [task for task in planned if task in folder.places]
    for task in done or folder.places:
        observables = observables_for(readout, window, task.size, system.sites(task.size)) if window else moments
        ledger.add(task.size, settled_tally(folder.load(task), observables, task, scaling))
    if done:
        analysis = analyse_ledger(ledger, scaling, readout if window else None, system.identity())
    else:
        analysis = inconclusive(ledger, scaling)
    run = {key: folder.header[key] for key in ("system", "model", "seed")} | {"reweighted": True}
    return result_of(
        analysis, system.label, window, ledger.summary(), notes=[], warnings=folder.damage_warnings(), run=run
    )


def status(run: str | Path) -> dict[str, Any]:
    """What a run folder holds. It checks every file against its checksum, and fits nothing."""
    folder = RunFolder(Path(run))
    planned = journal.stored_tasks(folder)
    chains: Counter[int] = Counter()
    samples: Counter[int] = Counter()
    for task in folder.places:
        chains[task.size] += task.chains
        samples[task.size] += task.chains * task.samples
    return {
        **{key: folder.header[key] for key in ("system", "model", "seed")},
        "running": in_use(Path(run)),
        "seconds": round(folder.seconds, 1),
        "bytes": folder.bytes,
        "rounds": len(folder.plan),
        "tasks_planned": len(planned),
        "tasks_done": sum(task in folder.places for task in planned),
        "samples": [{"size": size, "chains": chains[size], "samples": samples[size]} for size in sorted(chains)],
        "damaged": folder.damaged,
    }
