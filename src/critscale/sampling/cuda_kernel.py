"""Wolff's update on an NVIDIA GPU, one chain to a block of threads, in CuPy's subset of Python.

A chain's spins are bits, in its block's shared memory where they fit. A cluster grows one shell at a time, with
a thread for each site of the shell. Random numbers are a function of the chain, the cluster and the bond, so
the order in which threads arrive does not matter, and a seed repeats exactly.
"""

import warnings
from typing import Any

from cupyx import jit
from numpy import float64, uint32, uint64

with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)  # CuPy calls its compiler experimental
    kernel, device_function = jit.rawkernel(), jit.rawkernel(device=True)


@device_function
def _philox(counter: Any, key: Any) -> Any:
    """Philox-2x32-10 (Salmon et al. 2011), on the two halves of a 64-bit counter."""
    left = uint32(counter >> uint64(32))
    right = uint32(counter)
    for _ in jit.range(10, unroll=True):
        product = uint64(left) * uint64(0xD256D193)
        left = uint32(product >> uint64(32)) ^ key ^ right
        right = uint32(product)
        key += uint32(0x9E3779B9)
    return (uint64(left) << uint64(32)) | uint64(right)


@device_function
def _spin(bits: Any, base: Any, site: Any) -> Any:
    return (bits[base + (site >> uint32(5))] >> (site & uint32(31))) & uint32(1)


@device_function
def _turn(bits: Any, base: Any, site: Any, old: Any) -> Any:
    """Set a site's spin to the opposite of `old`, and tell whether this thread was the one that changed it."""
    bit = uint32(1) << (site & uint32(31))
    before = uint32(0)
    if old:
        before = ~jit.atomic_and(bits, base + (site >> uint32(5)), ~bit)
    else:
        before = jit.atomic_or(bits, base + (site >> uint32(5)), bit)
    return (before & bit) == uint32(0)


@device_function
def _flip_cluster(
    bits: Any, base: Any, counts: Any, queues: Any, starts: Any, rows: Any, neighbours: Any, bonds: Any,
    limits: Any, weighted: Any, sites: Any, stream: Any,
) -> Any:  # fmt: skip
    """Returns the cluster's size. `stream` is 64 random bits: the cluster's key, and its counters' upper half."""
    thread = uint32(jit.threadIdx.x)
    queue = uint32(jit.blockIdx.x) * sites
    key = uint32(stream)
    upper = (stream >> uint64(32)) << uint64(32)
    seed = uint32(((_philox(upper | uint64(0xFFFFFFFF), key) >> uint64(32)) * uint64(sites)) >> uint64(32))
    old = _spin(bits, base, seed)
    common_limit = limits[0]
    jit.syncthreads()
    if thread == uint32(0):
        _turn(bits, base, seed, old)
        queues[queue] = seed
        counts[0] = uint32(1)
    jit.syncthreads()
    head = uint32(0)
    tail = uint32(1)
    while head < tail:
        for place in range(head + thread, tail, uint32(jit.blockDim.x)):
            row = rows + queues[queue + place]
            stop = starts[row + uint32(1)]
            for pair in range(starts[row], stop, uint32(2)):
                first = neighbours[bonds + pair]
                second = neighbours[bonds + pair + uint32(1)]  # rows end in spare entries
                uniforms = _philox(upper | uint64(pair), key)
                for half in jit.range(uint32(2), unroll=True):
                    other = second if half else first
                    limit = limits[bonds + pair + half] if weighted else common_limit
                    is_open = pair + half < stop and uint32(uniforms >> uint64(uint32(32) * half)) < limit
                    if is_open and _spin(bits, base, other) == old and _turn(bits, base, other, old):
                        queues[queue + jit.atomic_add(counts, 0, uint32(1))] = other
        jit.syncthreads()
        head = tail
        tail = counts[0]
        jit.syncthreads()
    return tail


@device_function
def _measure(
    bits: Any, base: Any, starts: Any, rows: Any, neighbours: Any, bonds: Any, couplings: Any, weighted: Any,
    sites: Any, totals: Any, slot: Any,
) -> Any:  # fmt: skip
    """Each warp writes its up spins and its broken bonds' J to its own slot, so the sums have a fixed order."""
    thread = uint32(jit.threadIdx.x)
    up = uint32(0)
    broken = uint32(0)
    weight = float64(0)
    for site in range(thread, sites, uint32(jit.blockDim.x)):
        spin = _spin(bits, base, site)
        up += spin
        for bond in range(bonds + starts[rows + site], bonds + starts[rows + site + uint32(1)]):
            differs = spin ^ _spin(bits, base, neighbours[bond])
            if weighted:
                weight += couplings[bond] * float64(differs)
            else:
                broken += differs
    weight += float64(broken)
    for step in jit.range(5, unroll=True):
        up += jit.shfl_down_sync(0xFFFFFFFF, up, uint32(16) >> uint32(step), width=32)
        weight += jit.shfl_down_sync(0xFFFFFFFF, weight, uint32(16) >> uint32(step), width=32)
    if (thread & uint32(31)) == uint32(0):
        place = uint32(2) * (slot * (uint32(jit.blockDim.x) >> uint32(5)) + (thread >> uint32(5)))
        totals[place] = float64(up)
        totals[place + uint32(1)] = weight / float64(2)
    return up


@kernel
def wolff(
    spins: Any, queues: Any, starts: Any, neighbours: Any, graph_of: Any, first_bonds: Any, limits: Any,
    couplings: Any, weighted: Any, keys: Any, counters: Any, clusters: Any, flips: Any, totals: Any, sites: Any,
    count: Any, in_shared: Any,
) -> None:  # fmt: skip
    """Measure each chain `count` times, each time after `clusters[chain]` clusters."""
    shared = jit.shared_memory(uint32, None)  # the queue's end, then the spins
    one = uint32(1)
    chain = uint32(jit.blockIdx.x)
    words = (sites + uint32(31)) >> uint32(5)
    own = chain * words
    rows = graph_of[chain] * (sites + one)
    bonds = first_bonds[graph_of[chain]]
    key = keys[chain]
    counter = counters[chain]
    flipped = uint64(0)
    if in_shared:
        for word in range(uint32(jit.threadIdx.x), words, uint32(jit.blockDim.x)):
            shared[one + word] = spins[own + word]
    jit.syncthreads()
    for slot in range(chain * count, (chain + one) * count):
        for _ in range(clusters[chain]):
            counter += uint64(1)
            stream = _philox(counter, key)
            if in_shared:
                flipped += uint64(
                    _flip_cluster(
                        shared,
                        one,
                        shared,
                        queues,
                        starts,
                        rows,
                        neighbours,
                        bonds,
                        limits,
                        weighted,
                        sites,
                        stream,
                    )
                )
            else:
                flipped += uint64(
                    _flip_cluster(
                        spins,
                        own,
                        shared,
                        queues,
                        starts,
                        rows,
                        neighbours,
                        bonds,
                        limits,
                        weighted,
                        sites,
                        stream,
                    )
                )
        if in_shared:
            _measure(shared, one, starts, rows, neighbours, bonds, couplings, weighted, sites, totals, slot)
        else:
            _measure(spins, own, starts, rows, neighbours, bonds, couplings, weighted, sites, totals, slot)
    jit.syncthreads()
    if in_shared:
        for word in range(uint32(jit.threadIdx.x), words, uint32(jit.blockDim.x)):
            spins[own + word] = shared[one + word]
    if jit.threadIdx.x == uint32(0):
        counters[chain] = counter
        flips[chain] = flipped
