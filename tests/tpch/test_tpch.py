"""TPC-H queries drawn as flows, against DuckDB running them as SQL."""

from pathlib import Path

import duckdb
import pytest

import headrace as hr
from benchmarks.data import tpch
from tests.tables import same

NET = "l_extendedprice * (1 - l_discount)"
LINES = "customer join orders on c_custkey = o_custkey join lineitem on l_orderkey = o_orderkey"
QUERIES = {
    "q1": f"""select l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum({NET}),
        sum({NET} * (1 + l_tax)), avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
        from lineitem where l_shipdate <= '1998-09-02' group by all order by 1, 2""",
    "q3": f"""select l_orderkey, o_orderdate, o_shippriority, sum({NET}) from {LINES}
        where c_mktsegment = 'BUILDING' and o_orderdate < '1995-03-15'
        and l_shipdate > '1995-03-15' group by all order by 4 desc, 2 limit 10""",
    "q4": """select o_orderpriority, count(*) from orders
        where o_orderdate >= '1993-07-01' and o_orderdate < '1993-10-01' and exists
        (from lineitem where l_orderkey = o_orderkey and l_commitdate < l_receiptdate)
        group by all order by 1""",
    "q5": f"""select n_name, sum({NET}) from {LINES}, supplier, nation, region
        where l_suppkey = s_suppkey and c_nationkey = s_nationkey and s_nationkey = n_nationkey
        and n_regionkey = r_regionkey and r_name = 'ASIA' and year(o_orderdate) = 1994
        group by all order by 2 desc""",
    "q6": """select sum(l_extendedprice * l_discount) from lineitem
        where year(l_shipdate) = 1994 and l_discount between 0.05 and 0.07 and l_quantity < 24""",
    "q13": """select n, count(*) from (select c_custkey, count(o_orderkey) n from customer
        left join orders on c_custkey = o_custkey and o_comment not like '%special%requests%'
        group by all) group by all order by 2 desc, 1 desc""",
    "q18": f"""select c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity)
        from {LINES} group by all having sum(l_quantity) > 300 order by 5 desc, 4 limit 100""",
    "q21": """select s_name, count(*) from supplier, lineitem a, orders, nation
        where s_suppkey = l_suppkey and o_orderkey = l_orderkey and s_nationkey = n_nationkey
        and o_orderstatus = 'F' and n_name = 'SAUDI ARABIA' and l_receiptdate > l_commitdate
        and exists (from lineitem b where b.l_orderkey = a.l_orderkey
            and b.l_suppkey <> a.l_suppkey)
        and not exists (from lineitem c where c.l_orderkey = a.l_orderkey
            and c.l_suppkey <> a.l_suppkey and c.l_receiptdate > c.l_commitdate)
        group by all order by 2 desc, 1 limit 100""",
}


@pytest.fixture(scope="module", params=[0.02, pytest.param(1, marks=pytest.mark.full)])
def folder(request, tmp_path_factory):
    return tpch(tmp_path_factory.mktemp("tpch"), request.param)


@pytest.mark.parametrize("query", QUERIES)
def test_a_flow_gives_the_rows_of_its_sql(query, folder, engine):
    with duckdb.connect() as database:
        for file in folder.glob("*.parquet"):
            database.read_parquet(str(file)).create_view(file.stem)
        expected = database.sql(QUERIES[query]).fetchall()
    flow = hr.load_flow(Path(__file__).with_name("queries.yaml"))
    assert expected
    assert same(flow.collect(query, {"folder": str(folder)}, engine).rows(), expected)
