"""Who may be inside which body. Bodies merge and split, and the people in them neither appear nor vanish by that.

Each person is a token. Every body that comes out of another inherits its tokens, and loses one only when some other
body is plainly that person. So a covered patient stays a person when the nurse leaves, and her trolley does not.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from hullguard.mapping import parameters


class Certainty(IntEnum):
    SOMEBODY = 0  # may be there
    SEEN = 1  # by the person witness, perhaps as a part of someone else
    APART = 2  # and well apart from any other body


@dataclass(eq=False)
class Custody:
    tokens: dict[int, Certainty] = field(default_factory=dict)
    own: int | None = None  # the one that this body last showed itself to be
    recognised_maps: int = 0  # in which the person witness saw it
    alone_m: tuple[float, float] = (0.0, 0.0)  # how far it has come in plan with no person beside it
    single_m: float = 0.0  # how far it has just walked, recognised and no larger than one person

    @property
    def holds_a_person(self) -> bool:
        return any(its >= Certainty.SEEN for its in self.tokens.values())

    def inherit(self, earlier: Sequence[dict[int, Certainty]]) -> None:
        self.tokens = dict(sorted((pair for tokens in earlier for pair in tokens.items()), key=lambda pair: pair[1]))


def claim(claimants: Sequence[tuple[Custody, Certainty]], others: Sequence[Custody], fresh: Iterator[int]) -> None:
    """Each claimant is plainly one person, recognised or not. It takes one token from all the other bodies."""
    taken: dict[int, Custody] = {}
    for custody, certainty in sorted(claimants, key=lambda pair: pair[0].own not in pair[0].tokens):
        # The newest is the likeliest to be a newcomer's, and the least likely to be a patient's.
        free = sorted((its for its in custody.tokens if its not in taken), key=lambda its: (its != custody.own, -its))
        custody.own = token = free[0] if free else next(fresh)
        if custody.single_m >= parameters.SINGLE_WALK_M:
            # Parts of one body are taken for people now and then, and their tokens must not add up for ever.
            custody.tokens = {number: its for number, its in custody.tokens.items() if its is Certainty.APART}
        custody.tokens[token], taken[token] = max(certainty, custody.tokens.get(token, certainty)), custody
    for custody in (*others, *taken.values()):
        custody.tokens = {token: its for token, its in custody.tokens.items() if taken.get(token, custody) is custody}
        if custody.own is not None and custody.own not in custody.tokens:
            custody.own, custody.recognised_maps, custody.alone_m = None, 0, (0.0, 0.0)
