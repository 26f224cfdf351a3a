"""The example flows, against the same sums in plain Python."""

import csv
import shutil
from collections import defaultdict
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import pytest

import headrace as hr
from examples.generate import generate

EXAMPLES = Path(__file__).parents[2] / "examples"


def read(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8").splitlines()))


def by_id(name):
    return {row["id"]: row for row in read(f"data/{name}.csv")}


def cents(amount):
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


@pytest.fixture
def shipped(tmp_path):
    """Copies the examples here, and gives each shipped line with its order and its net price."""
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("out"))
    orders = by_id("orders")
    lines = [line | orders[line["order_id"]] for line in read("data/order_lines.csv")]
    for line in lines:
        line["price"] = Decimal(line["unit_price"]) * (100 - int(line["discount_pct"])) / 100
    return [line for line in lines if line["status"] == "shipped"]


def test_the_data_is_what_the_seed_gives(tmp_path):
    generate(tmp_path)
    files = [{f.name: f.read_bytes() for f in d.iterdir()} for d in (tmp_path, EXAMPLES / "data")]
    assert files[0] == files[1]


def test_revenue_by_region_and_channel(shipped, engine):
    customers, revenue, orders = by_id("customers"), defaultdict(Decimal), defaultdict(set)
    for line in shipped:
        group = customers[line["customer_id"]]["region"], line["channel"]
        revenue[group] += cents(int(line["quantity"]) * line["price"])
        orders[group].add(line["order_id"])
    hr.load_flow("revenue.yaml").run(engine=engine)
    assert [tuple(row.values()) for row in read("out/revenue.csv")] == [
        (*group, str(revenue[group]), str(len(orders[group])))
        for group in sorted(revenue, key=revenue.get, reverse=True)
    ]


def test_margin_by_category_and_month(shipped, engine):
    products, prices = by_id("products"), read("data/price_lists.csv")
    margins = defaultdict(lambda: defaultdict(Decimal))
    for line in shipped:
        own = (row for row in prices if row["product_id"] == line["product_id"])
        cost = [row["cost"] for row in own if row["valid_from"] <= line["ordered"]][-1]
        margin = cents(int(line["quantity"]) * (line["price"] - Decimal(cost)))
        margins[line["ordered"][:7]][products[line["product_id"]]["category"]] += margin
    hr.load_flow("margin.yaml").run(engine=engine)
    assert read("out/margin.csv") == [
        {"month": month} | {category: str(total) for category, total in totals.items()}
        for month, totals in sorted(margins.items())
    ]
