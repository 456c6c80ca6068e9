"""Direction overrides, which make a client draw "eerf" as "free".

Each stretch that a right-to-left override governs is turned round where it stands, and so is Hebrew
or Arabic behind a left-to-right one. Unicode's full algorithm (UAX #9) may also swap neighbouring
stretches, which changes only the order of words.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from spamweir.compiled import kernel

OVERRIDE = "\N{RIGHT-TO-LEFT OVERRIDE}"

LRO, RLO = 0x202D, ord(OVERRIDE)
EMBEDDINGS, END_OF_EMBEDDING = (0x202A, 0x202B, LRO, RLO), 0x202C
ISOLATES, END_OF_ISOLATE = (0x2066, 0x2067, 0x2068), 0x2069
LINE_ENDS = tuple(map(ord, "\n\r\x1c\x1d\x1e\x85\u2029"))
RIGHT_TO_LEFT = 0x590, 0x900  # the blocks of Hebrew, Arabic and their neighbours

Places = NDArray[np.int32]


class Reach(IntEnum):
    """How far an override that is still open reaches. Clients differ."""

    LINE = 0  # to the end of its line, as Unicode has it
    TEXT = 1  # past line ends, as in HTML, where they are spaces
    NONE = 2  # the client removes overrides


def has_override(text: str) -> bool:
    return OVERRIDE in text or chr(LRO) in text


def display_order(codes: NDArray[np.uint32], reach: Reach = Reach.LINE) -> Places:
    """The places of `codes`, in the order in which a reader meets them on the screen."""
    if reach == Reach.NONE:
        return np.arange(len(codes), dtype=np.int32)
    return _order(codes, _scope_stops(codes, reach == Reach.LINE))


@kernel
def _scope_stops(codes: NDArray[np.uint32], ends_with_line: bool) -> Places:
    """For each character that opens a scope, where that stops. For any other, 0."""
    stops, opened = np.zeros(len(codes), np.int32), np.empty(len(codes), np.int32)
    depth = isolates = 0
    for place, code in enumerate(codes):
        if code in EMBEDDINGS or code in ISOLATES:
            opened[depth], stops[place] = place, len(codes)
            depth, isolates = depth + 1, isolates + (code in ISOLATES)
            continue
        left_open = depth
        if code == END_OF_EMBEDDING and depth and codes[opened[depth - 1]] in EMBEDDINGS:
            left_open -= 1
        elif code == END_OF_ISOLATE and isolates:
            left_open, isolates = left_open - 1, isolates - 1
            while codes[opened[left_open]] not in ISOLATES:
                left_open -= 1
        elif ends_with_line and code in LINE_ENDS:
            left_open = isolates = 0
        while depth > left_open:
            depth -= 1
            stops[opened[depth]] = place
    return stops


@kernel
def _order(codes: NDArray[np.uint32], stops: Places) -> Places:
    """Within a scope, the character at `place` is drawn at `offset + step * place`."""
    order = np.empty(len(codes), np.int32)
    offset, step, stop = 0, 1, len(codes)
    outer = [(offset, step, stop)]
    for place in range(len(codes)):
        while place == stop:
            offset, step, stop = outer.pop()
        order[offset + step * place] = place
        if stops[place] > place + 1:
            outer.append((offset, step, stop))
            stop = int(np.int64(stops[place]))
            if _reverses(codes, place) != (step < 0):
                offset, step = offset + step * (place + stop), -step
    return order


@kernel
def _reverses(codes: NDArray[np.uint32], opener: int) -> bool:
    """Whether the scope that opens here is read from its last character to its first."""
    if codes[opener] != LRO:
        return bool(codes[opener] == RLO)
    for code in codes[opener + 1 :]:
        if code in EMBEDDINGS or code == END_OF_EMBEDDING or code in LINE_ENDS:
            break
        if RIGHT_TO_LEFT[0] <= code < RIGHT_TO_LEFT[1]:
            return True
    return False
