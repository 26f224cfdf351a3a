"""The Polars engine."""

import polars as pl

from headrace.engines.engine import Stage
from headrace.engines.polars.relations import compile_stage

ERRORS: tuple[type[BaseException], ...] = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    OSError,
)


def run(stage: Stage) -> list[pl.DataFrame]:
    frames = compile_stage(stage)
    return pl.collect_all(
        [finish(stage.named(relation, frames[relation])) for relation, finish in stage.results]
    )
