"""Which arguments each call of a user's model takes."""

import dataclasses
from dataclasses import dataclass, field

from .dimensions import Sizes
from .variation import Change


@dataclass(frozen=True)
class Recipe:
    maker: str  # This is "inputs" or "inputs2".
    change: Change = Change.NONE
    sizes: Sizes = field(default_factory=dict)

    @property
    def is_given(self) -> bool:
        return not self.change and not self.sizes


class Schedule:
    """Calls at other sizes come last, so that a pipeline which cannot take them still has the others compared."""

    def __init__(self, makers: list[str], change: Change, calls: int = 0, sizes: tuple[Sizes, ...] = ()) -> None:
        """`calls` is the number at the given sizes."""
        self._makers, self._change = makers, change
        self.recipes = [self._at_given_sizes(call) for call in range(calls)]
        self.recipes += [Recipe("inputs", change, each) for each in sizes]

    def _at_given_sizes(self, call: int) -> Recipe:
        return Recipe(
            self._makers[call % len(self._makers)], self._change if call >= len(self._makers) else Change.NONE
        )

    def __getitem__(self, call: int) -> Recipe:
        return self.recipes[call] if call < len(self.recipes) else self._at_given_sizes(call)

    def retreat(self, call: int) -> None:
        """Eager has rejected the call's arguments. They move closer to the example, or go if they cannot."""
        recipe = self.recipes[call]
        if not recipe.change:
            del self.recipes[call]
            return
        for later, each in enumerate(self.recipes):
            # Data that eager rejects once it will most likely reject again, and each rejection costs a new start.
            if later == call or (later > call and not recipe.sizes and each.change >= recipe.change):
                self.recipes[later] = dataclasses.replace(each, change=Change(recipe.change - 1))
