"""Sets of rows as the bits of machine words, for compiled code."""

from typing import TYPE_CHECKING

from numba import types
from numba.extending import intrinsic

if TYPE_CHECKING:
    from llvmlite.ir import IRBuilder

WORD_BITS = 64


@intrinsic
def count_ones(typing_context: object, word: types.Integer) -> tuple[object, object]:
    """The number of bits that are set in a 64-bit word, as one instruction."""

    def generate(context: object, builder: "IRBuilder", signature: object, arguments: list[object]) -> object:
        return builder.ctpop(arguments[0])

    return types.int64(word), generate
