import h5py
import numpy as np
import pandas as pd
import pytest

import critscale
from critscale import CritscaleError
from critscale.io import arrays, read
from critscale.io.series import read_series

SIDE, TEMPERATURES = 6, (2.1, 2.3)
T = np.repeat(TEMPERATURES, 12)
SPINS = np.random.default_rng(1).choice(np.array([-1, 1], np.int8), (len(T), SIDE**2))
M = SPINS.mean(axis=1)


def npz_flat(folder):
    np.savez(folder / "ising_6.npz", spins=SPINS, temperatures=T.astype(np.float32), M=SPINS.sum(axis=1), Tc=2.269)
    return folder / "ising_{L}.npz", {}


def npz_images(folder):
    np.savez_compressed(folder / "any.npz", X=(SPINS.reshape(-1, SIDE, SIDE) + 1) // 2, T=T, y=T > 2.2)
    return folder / "any.npz", {}


def npz_by_name(folder):
    np.savez(folder / "all.npz", **{f"L6_T{t}": SPINS[t == T] for t in TEMPERATURES})
    return folder / "all.npz", {}


def csv_of_spins(folder):
    pd.DataFrame(SPINS).add_prefix("spin_").assign(Temperature=T, label=T > 2.2).to_csv(folder / "a.csv", index=False)
    return folder / "a.csv", {}


def text_of_bits(folder):
    for t in TEMPERATURES:
        np.savetxt(folder / f"conf_{t}.txt", SPINS[t == T] > 0, fmt="%d", newline=" \n")
    return folder / "conf_{T}.txt", {}


def temperatures_apart(folder):
    np.savetxt(folder / "x6.txt", SPINS > 0, fmt="%d")
    np.savetxt(folder / "t6.txt", T)
    return folder / "x{L}.txt", {"temperatures": folder / "t{L}.txt"}


def one_npy_each(folder):
    for number, (t, spins) in enumerate(zip(T, SPINS, strict=True)):
        np.save(folder / f"T{t}_{number}.npy", spins.reshape(SIDE, SIDE))
    return folder, {}


def hdf5_groups(folder):
    with h5py.File(folder / "a.h5", "w") as file:
        file.attrs["L"] = SIDE
        for t in TEMPERATURES:
            file.create_group(f"run {t}").attrs["beta"] = 1 / t
            file[f"run {t}/configurations"] = SPINS[t == T]
    return folder / "a.h5", {}


def totals_against_beta(folder):
    np.savetxt(folder / "a.dat", np.column_stack([np.full(len(T), 36), 1 / T, SPINS.sum(axis=1), T]))
    return folder / "a.dat", {"columns": "N,beta,M", "dim": 2}


def totals_called_m(folder):
    return pd.DataFrame({"l": SIDE, "Temp": T, "m": SPINS.sum(axis=1)}), {"dim": 2}


def mapping(folder):
    return {(SIDE, t): SPINS[t == T] for t in TEMPERATURES}, {}


@pytest.mark.parametrize(
    "layout",
    [npz_flat, npz_images, npz_by_name, csv_of_spins, text_of_bits, temperatures_apart, one_npy_each, hdf5_groups,
     totals_against_beta, totals_called_m, mapping],
)  # fmt: skip
def test_every_layout_gives_the_same_samples_in_small_chunks(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(arrays, "CELLS_PER_CHUNK", 250)
    data, options = layout(tmp_path)
    dataset = read_series(data, **options)
    assert dataset.dimension == 2
    assert list(dataset.points) == [(SIDE, t) for t in TEMPERATURES]
    assert np.allclose(np.hstack([chain.m[0] for chains in dataset.points.values() for chain in chains]), M)


def test_what_sample_writes_is_read_back(tmp_path):
    series = critscale.sample("honeycomb", size=4, temperature=1.5, samples=50, spins=True, seed=1)
    series.save(tmp_path / "a.npz")
    ((chain,),) = read_series(tmp_path / "a.npz").points.values()
    assert (chain.size, chain.sites, chain.temperature) == (4, 32, 1.5)
    assert np.allclose(chain.e, series.e)


@pytest.mark.parametrize(
    ("named", "message"),
    [
        ({"spins": np.array([{}, {}]), "T": T[:2]}, "pickled"),
        ({"spins": np.where(np.arange(36) == 7, 0, SPINS), "T": T}, "configuration 1 has the spin"),
        ({"spins": SPINS, "T": T[1:]}, "differ in length"),
        ({"spins": SPINS}, "Nothing gives the temperature"),
        ({"spins": np.ones((24, 64)), "T": T}, "several ways"),
        ({"m": np.r_[M[:-1], np.nan], "T": T, "N": 36}, "row 24 is nan"),
        ({"m": M, "T": T, "L": 6}, "--dim"),
    ],
)
def test_bad_arrays_are_refused_with_their_cause(tmp_path, named, message):
    np.savez(tmp_path / "a.npz", **named)
    with pytest.raises(CritscaleError, match=message):
        read_series(tmp_path / "a.npz")


def test_truncated_and_oversized_files_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "T2.npy"
    np.save(path, SPINS)
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(CritscaleError, match="cut short"):
        read_series(path)
    np.save(path, SPINS)
    monkeypatch.setattr(read, "MOST_ROWS", 10)
    with pytest.raises(CritscaleError, match="the limit is"):
        read_series(path)


@pytest.mark.parametrize(
    "m", [np.r_[M[:5], 1.02, M[6:]], np.r_[M[:5], 900, M[6:]], np.r_[M[:5], np.full(len(M) - 5, 36 / 25)]]
)
def test_magnetisations_beyond_one_that_are_no_totals_are_refused_with_their_row(m):
    with pytest.raises(CritscaleError, match=f"data frame has m = {m[5]:g} in data row 6"):
        read_series(pd.DataFrame({"L": SIDE, "T": T, "m": m}), dim=2)


def test_totals_of_disordered_vectors_are_recognised():
    totals = np.abs(np.exp(2j * np.pi * np.random.default_rng(1).random(SPINS.shape)).sum(axis=1))
    assert read_series(pd.DataFrame({"L": SIDE, "T": T, "m": totals}), dim=2, model="xy").totals
