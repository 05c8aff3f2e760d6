"""Draw figures in the pool."""

from collections.abc import Callable, Iterator, Mapping
from operator import call

from joblib import Parallel, delayed


def draw(figures: Mapping[str, Callable[[], bytes]], *, workers: int = 1) -> Iterator[tuple[str, bytes]]:
    """Each figure's name and image. The pool starts drawing at once, while the caller gets on with something else."""
    pool = Parallel(workers, return_as="generator", pre_dispatch="all")
    images = pool(delayed(call)(figure) for figure in figures.values())
    return zip(figures, images, strict=True)
