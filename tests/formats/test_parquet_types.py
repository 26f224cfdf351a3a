import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import headrace as hr


def test_128_bit_integers_that_fit_are_read(engine):
    pl.DataFrame({"n": [5, -1]}, {"n": pl.Int128}).write_parquet("wide.parquet")
    assert hr.read_file("wide.parquet").collect(engine)["n"].to_list() == [5, -1]


def test_a_type_that_cannot_be_read_is_not_called_damage():
    pq.write_table(pa.table({"at": pa.array([0], pa.timestamp("us", "+05:30"))}), "at.parquet")
    (problem,) = hr.read_file("at.parquet").check()
    assert "time zones given as an offset" in problem.message
