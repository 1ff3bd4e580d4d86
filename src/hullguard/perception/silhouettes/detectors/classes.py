"""From the classes that a user names to the numbers that a model gives them."""

from collections.abc import Mapping, Sequence

from hullguard.errors import ModelError
from hullguard.room.validation import misspelling

Classes = Sequence[str | int]

# COCO's categories by their number. Eleven numbers, marked "-", are not used.
_COCO = (
    "-,person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,-,stop sign,"
    "parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,-,backpack,umbrella,-,-,handbag,"
    "tie,suitcase,frisbee,skis,snowboard,sports ball,kite,baseball bat,baseball glove,skateboard,surfboard,"
    "tennis racket,bottle,-,wine glass,cup,fork,knife,spoon,bowl,banana,apple,sandwich,orange,broccoli,carrot,"
    "hot dog,pizza,donut,cake,chair,couch,potted plant,bed,-,dining table,-,-,toilet,-,tv,laptop,mouse,remote,"
    "keyboard,cell phone,microwave,oven,toaster,sink,refrigerator,-,book,clock,vase,scissors,teddy bear,hair drier,"
    "toothbrush"
)


def coco_names(count: int) -> dict[int, str]:
    """Models number COCO with or without its gaps, and with or without a background; the count tells which."""
    gapped = _COCO.split(",")
    packed = [name for name in gapped if name != "-"]
    names = {80: packed, 81: ["-", *packed], 90: gapped[1:], 91: gapped}.get(count, [])
    return {number: name for number, name in enumerate(names) if name != "-"}


def class_numbers(wanted: Classes, names: Mapping[int, str], count: int, model: object) -> list[int]:
    """`names` are the model's own; where it has none, a model with COCO's number of classes is taken for COCO's."""
    known = {number: name.casefold() for number, name in (names or coco_names(count)).items() if number < count}
    numbers = set()
    for entry in wanted:
        if isinstance(entry, int):
            if not 0 <= entry < count:
                raise ModelError(f"{model}: has no class {entry}. Its classes are 0 to {count - 1}.")
            numbers.add(entry)
        elif matches := {number for number, name in known.items() if name == entry.casefold()}:
            numbers |= matches
        elif not known:
            raise ModelError(f"{model}: does not name its {count} classes. Give numbers, as in classes = [0].")
        else:
            meant = misspelling(entry, known.values(), cutoff=0.75)
            advice = f"Did you mean {meant!r}?" if meant else f"It knows: {', '.join(dict.fromkeys(known.values()))}."
            raise ModelError(f"{model}: has no class {entry!r}. {advice}")
    return sorted(numbers)
