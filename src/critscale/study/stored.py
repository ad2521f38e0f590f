"""Looking at a run folder, finished or not, without adding to it."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from critscale.errors import CritscaleError
from critscale.io.lock import in_use
from critscale.io.store import RunFolder
from critscale.models.catalogue import as_model
from critscale.scaling.advice import Asker
from critscale.stats.tally import Observables
from critscale.study import journal
from critscale.study.ledger import Ledger
from critscale.study.observables import moments, settled_tally
from critscale.study.readout import ClassifierLike, choose_readout, observables_for
from critscale.study.result import Origin, Result, result_of
from critscale.study.study import analyse_ledger, inconclusive
from critscale.systems.catalogue import from_identity
from critscale.systems.magnet import Magnet


def magnet_of(folder: RunFolder) -> Magnet:
    header = folder.header
    return Magnet(from_identity(header["system"], header["identity"]), as_model(header["model"]))


def ledger_of(
    folder: RunFolder, system: Magnet, observables: Callable[[int], Observables], outputs_of: str | None = None
) -> Ledger:
    """The planned samples, or if there are none the search's. `outputs_of` is a network's fingerprint."""
    ledger = Ledger(system.sites, only_mixed=system.scaling.may_jump)
    done = [task for task in journal.stored_tasks(folder) if folder.holds(task, outputs_of)]
    for task in done or folder.places:
        samples = folder.load(task, with_outputs=bool(outputs_of and done))
        ledger.add(task.size, settled_tally(samples, observables(task.size), task, system.scaling))
    return ledger


def analyze_run(path: Path, classifier: ClassifierLike, kernel: str | None) -> Result:
    """By default with the classifier and the kernel that the run last used."""
    folder = RunFolder(path)
    system = magnet_of(folder)
    last, last_kernel = journal.recorded_readout(folder.plan[-1]) if folder.plan else (None, None)
    kernel = kernel or (None if classifier else last_kernel)
    readout = choose_readout(classifier or last, kernel, system.scaling, system.model)
    fingerprint = readout.readers.fingerprint if readout and readout.readers else None
    if classifier and readout and readout.readers and not (fingerprint and fingerprint in folder.outputs_of.values()):
        raise CritscaleError(f"{path} keeps no configurations for this classifier to read; give it to critscale tc.")
    window = journal.stored_window(folder)

    def observables(size: int) -> Observables:
        return observables_for(readout, window, size, system.sites(size)) if window else moments

    ledger = ledger_of(folder, system, observables, fingerprint)
    if any(folder.holds(task, fingerprint) for task in journal.stored_tasks(folder)):
        analysis = analyse_ledger(ledger, system.scaling, readout if window else None, system.identity())
    else:
        analysis = inconclusive(ledger, system.scaling)
    run = {key: folder.header[key] for key in ("system", "model", "seed")} | {"reweighted": True}
    origin = Origin(
        system.label, Asker.RUN, ledger.summary(), run, system.base.notes(), folder.damage_warnings(), system.shape
    )
    return result_of(analysis, origin, readout, window)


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
