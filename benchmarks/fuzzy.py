"""Matching 50,000 names with 50,000, beside the same search in bare RapidFuzz."""

import random

import polars as pl
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import Matcher

import headrace as hr
from benchmarks.timing import in_new_process, report

NAMES = 50_000
ROUNDS = 2
_SYLLABLES = [c + v + end for c in "bdfghjklmnprstv" for v in "aeiou" for end in ("", "n", "r")]


def write_names() -> None:
    """Seven in ten of the left names are a right name with one letter wrong."""
    chance = random.Random(1)

    def name() -> str:
        words = ("".join(chance.choices(_SYLLABLES, k=chance.randint(2, 4))) for _ in range(2))
        return " ".join(words).title()

    def mistyped(text: str) -> str:
        at = chance.randrange(len(text))
        return text[:at] + chance.choice("aeinrst") + text[at + 1 :]

    right = [name() for _ in range(NAMES)]
    left = [mistyped(n) if chance.random() < 0.7 else name() for n in chance.sample(right, NAMES)]
    for side, names in (("left", left), ("right", right)):
        pl.DataFrame({"name": names}).write_parquet(f"{side}.parquet")


def ours(matches: str) -> int:
    left, right = hr.read_file("left.parquet"), hr.read_file("right.parquet")
    pair = {"left": "name", "right": "name"}
    return left.fuzzy_match(right, [pair], matches=matches).collect().height


def bare(matches: str) -> int:
    left, right = (
        pl.read_parquet(f"{side}.parquet")["name"].str.to_lowercase().to_list()
        for side in ("left", "right")
    )
    matcher = Matcher(right, Levenshtein.normalized_similarity)
    if matches == "all":
        return len(matcher.within(left, score_cutoff=0.8, workers=-1).indices)
    return int((matcher.topk(left, score_cutoff=0.8, workers=-1).indices >= 0).sum())


def main() -> None:
    write_names()
    for matches in ("best", "all"):
        rounds = [[in_new_process(work, matches) for work in (ours, bare)] for _ in range(ROUNDS)]
        own, other = (min(runs) for runs in zip(*rounds, strict=True))
        times = {"Headrace": own[0], "RapidFuzz": other[0]}
        report(f"Fuzzy match, {matches} matches", times, own[0] / other[0], 1.5)
        verdict = "met" if own[1] < 1000 else "MISSED"
        print(f"    {own[1]:,.0f} MB (target 1,000: {verdict}), RapidFuzz {other[1]:,.0f} MB")
        print(f"    {own[2]:,} pairs, RapidFuzz {other[2]:,}")
