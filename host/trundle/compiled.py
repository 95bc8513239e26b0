"""numba, for code that calls the core or the simulator."""

from pathlib import Path
from typing import Any

from trundle_core.native import Compiler, primitive

# One item of a numpy structured array. Compiled code reaches its fields as attributes.
Record = Any

# Reassociation is left out, so that sums come out as written.
compiled = Compiler(Path(__file__).parent, fastmath={"nnan", "ninf", "nsz", "arcp", "contract"})


@primitive
def stow(_value: Any, shelf: Any) -> Any:
    """Copy a value into an array, bit for bit. The caller keeps alive all that it refers to."""
    from numba import types

    def generate(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        builder.store(given[0], _place_on(context, builder, shelf, given))
        return context.get_dummy_value()

    return types.none, generate


@primitive
def fetch(like: Any, shelf: Any) -> Any:
    """What was stowed, which must be of the same type as `like`."""
    return like, lambda context, builder, _, given: builder.load(
        _place_on(context, builder, shelf, given)
    )


def _place_on(context: Any, builder: Any, shelf: Any, given: Any) -> Any:
    data = context.make_array(shelf)(context, builder, given[1]).data
    return builder.bitcast(data, given[0].type.as_pointer())


@primitive
def bare(arrays: Any) -> Any:
    """A tuple of arrays as their addresses, which are quicker to index, to pass and to compile."""
    from numba import types

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        each = (builder.extract_value(given[0], at) for at in range(len(arrays)))
        made = (
            context.make_array(kind)(context, builder, one)
            for kind, one in zip(arrays, each, strict=True)
        )
        return context.make_tuple(builder, signature.return_type, [one.data for one in made])

    return types.Tuple([types.CPointer(kind.dtype) for kind in arrays]), generate
