"""Who may be inside which body. Bodies merge and split, and the people in them neither appear nor vanish by that.

Each person is a token. Every body that comes out of another inherits its tokens, and loses one only when some other
body is plainly that person. So a covered patient stays a person when the nurse leaves, and her trolley does not.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hullguard.mapping import parameters


@dataclass(eq=False)
class Custody:
    tokens: dict[int, bool] = field(default_factory=dict)  # each with whether the person witness ever saw them
    own: int | None = None  # the one that this body last showed itself to be
    recognised_maps: int = 0  # in which the person witness saw it
    alone_m: tuple[float, float] = (0.0, 0.0)  # how far it has come in plan with no person beside it
    single_m: float = 0.0  # how far it has just walked, recognised and no larger than one person

    @property
    def holds_a_person(self) -> bool:
        return any(self.tokens.values())

    def inherit(self, earlier: Sequence[dict[int, bool]]) -> None:
        self.tokens = {token: any(its.get(token) for its in earlier) for tokens in earlier for token in tokens}


def claim(claimants: Sequence[tuple[Custody, bool]], others: Sequence[Custody], fresh: Iterator[int]) -> None:
    """Each claimant is plainly one person, recognised or not. It takes one token from all the other bodies."""
    taken: dict[int, Custody] = {}
    for custody, recognised in sorted(claimants, key=lambda pair: pair[0].own not in pair[0].tokens):
        free = sorted((token for token in custody.tokens if token not in taken), key=lambda token: token != custody.own)
        custody.own = token = free[0] if free else next(fresh)
        custody.tokens[token] = recognised or custody.tokens.get(token, False)
        if custody.single_m >= parameters.SINGLE_WALK_M:
            custody.tokens = {token: True}
        taken[token] = custody
    for custody in (*others, *taken.values()):
        custody.tokens = {token: seen for token, seen in custody.tokens.items() if taken.get(token, custody) is custody}
        if custody.own is not None and custody.own not in custody.tokens:
            custody.own, custody.recognised_maps, custody.alone_m = None, 0, (0.0, 0.0)
