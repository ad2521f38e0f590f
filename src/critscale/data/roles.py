"""What a column or an array holds: its role."""

import re
from collections.abc import Sequence

from critscale.errors import CritscaleError

SKIP, SPINS = "_", "spins"
ROLES = ("L", "N", "T", "beta", "x", "m", "abs_m", "e", "M", "E", "y", "err", SPINS, SKIP)
MAGNETISATIONS = ("m", "M", "abs_m")
OUR_MARK = "critscale_version"
"""An array that only the files of `sample` have."""
SITE_COUNT = "site_count"
"""In those files, the number of spins of a lattice, which its side does not tell."""

_NAMES = {
    "L": "l lx size side length linearsize systemsize latticesize",
    "N": "n nodes sites nspins nsites",
    "T": "t temp temps temperature temperatures kt",
    "beta": "beta betas β inversetemperature",
    "x": "x p",
    "m": "m mag magnetization magnetisation magnetizations magnetisations magnetizationperspin",
    "abs_m": "absm |m| mabs absmag absmagnetization absmagnetisation",
    "e": "e energy energies energyperspin",
    "y": "y",
    "err": "err error errors dy yerr sigma stderr sem se",
    SPINS: "spins spin configs configurations configuration states lattices",
}
_ROLE_OF = {name: role for role, names in _NAMES.items() for name in names.split()}
_SPIN_NAME = re.compile(r"(spins?|site|s|x)?\d+")

Columns = str | Sequence[str] | None


def simplified(name: object) -> str:
    """Without case, spacing, punctuation or a unit in brackets."""
    return re.sub(r"\s+[(\[].*[)\]]$|[\s_\-()<>'\"]", "", str(name).strip().casefold())


def role_of(name: object) -> str:
    """The role that a header names. Case is ignored, so totals are told from values per spin by their size."""
    plain = simplified(name)
    return SPINS if _SPIN_NAME.fullmatch(plain) else _ROLE_OF.get(plain, SKIP)


def parse_roles(columns: Columns) -> list[str] | None:
    if columns is None:
        return None
    words = [word.strip() for word in (columns.split(",") if isinstance(columns, str) else columns)]
    roles = [word if word in ROLES else role_of(word) for word in words]
    for word, role in zip(words, roles, strict=True):
        if role == SKIP and word != SKIP:
            raise CritscaleError(f"{word!r} is not a column's role; choose from {', '.join(ROLES)}.")
        if role != SKIP and roles.count(role) > 1:
            raise CritscaleError(f"The role {role} is given twice; skip one of the columns with _.")
    return roles
