"""How alike texts are, from 0 to 1, for many texts at once."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz import distance, fuzz, process

Places = NDArray[np.int64]
Scores = NDArray[np.float64]

# Texts are compared this many with that many at a time. That bounds the memory even if all are
# alike, and the wait for a cancel.
BLOCK = 2048
_CHUNK = 3072
# Scores are rounded, so that 0.7999999999 is not turned away by a threshold of 0.8.
_DIGITS = 6
_MARGIN = 10**-_DIGITS

# Each with the score that it gives to equal texts.
_SCORERS: dict[str, tuple[Callable[..., float], int]] = {
    "levenshtein": (distance.Levenshtein.normalized_similarity, 1),
    "damerau_levenshtein": (distance.DamerauLevenshtein.normalized_similarity, 1),
    "indel": (distance.Indel.normalized_similarity, 1),
    "hamming": (distance.Hamming.normalized_similarity, 1),
    "jaro": (distance.Jaro.normalized_similarity, 1),
    "jaro_winkler": (distance.JaroWinkler.normalized_similarity, 1),
    "token_sort": (fuzz.token_sort_ratio, 100),
    "token_set": (fuzz.token_set_ratio, 100),
    "partial": (fuzz.partial_ratio, 100),
}
# Only the accents of Latin, Greek and Cyrillic: in other scripts a mark can be a whole vowel.
_ACCENTS = re.compile("[\u0300-\u036f]")
_STROKED = str.maketrans("øØłŁđĐħĦ\u0131", "oOlLdDhHi")


def folded(texts: pl.Series, ignored: Collection[str]) -> pl.Series:
    """The texts as they are compared. One with nothing left to compare is null."""

    def fold(text: str) -> str:
        text = text.casefold() if "case" in ignored else text
        if "accents" in ignored:
            text = _ACCENTS.sub("", unicodedata.normalize("NFD", text)).translate(_STROKED)
        return unicodedata.normalize("NFC", text)

    distinct = texts.drop_nulls().unique()
    new = pl.Series([fold(text) for text in distinct.to_list()], dtype=pl.String)
    if "punctuation" in ignored:
        new = new.str.replace_all(r"\p{P}", "")
    if "spaces" in ignored:
        new = new.str.replace_all(r"\s+", " ").str.strip_chars()
    new = new.set(new.str.strip_chars() == "", None)
    return texts.replace(distinct, new)


class Likeness:
    """An algorithm, and the least score that is a match."""

    def __init__(self, algorithm: str, threshold: float) -> None:
        self.scorer, self._scale = _SCORERS[algorithm]
        self.threshold = threshold
        cutoff = max(threshold - _MARGIN, 0) * self._scale
        self.options: dict[str, Any] = {"score_cutoff": cutoff, "workers": -1}

    def scores(self, raw: NDArray[Any]) -> Scores:
        """RapidFuzz's scores as ours, with -1 for no match."""
        scores = np.round(raw / self._scale, _DIGITS)
        return np.where(scores >= self.threshold, scores, -1.0)

    def pairwise(self, a: Collection[str], b: Collection[str]) -> Scores:
        return self.scores(
            process.cpdist(a, b, scorer=self.scorer, dtype=np.float64, **self.options)
        )

    def among(self, texts: Collection[str]) -> Scores:
        """Each text against each."""
        found = process.Matcher(texts, self.scorer).within(**self.options)
        scores = np.full((len(texts), len(texts)), -1.0)
        scores[found.query_indices, found.indices] = self.scores(found.scores)
        return scores


class Choices:
    """Texts to search among, a block of queries at a time."""

    def __init__(self, likeness: Likeness, texts: list[str]) -> None:
        self._likeness = likeness
        self._chunks: list[process.Matcher] = []
        self.extend(texts)

    def extend(self, texts: list[str]) -> None:
        texts = [*self._chunks.pop().choices, *texts] if self._chunks else texts
        self._chunks += [
            process.Matcher(texts[start : start + _CHUNK], self._likeness.scorer)
            for start in range(0, len(texts), _CHUNK)
        ]

    def matches(self, queries: list[str]) -> Iterator[tuple[Places, Places, Scores]]:
        """Every query and choice that match, some at a time."""
        for number, chunk in enumerate(self._chunks):
            found = chunk.within(queries, **self._likeness.options)
            scores = self._likeness.scores(found.scores)
            kept = scores >= 0
            yield found.query_indices[kept], found.indices[kept] + number * _CHUNK, scores[kept]

    def best(self, queries: list[str]) -> tuple[Places, Scores]:
        """For each query the first of its best choices, and the score; or -1 and -1."""
        places, best = np.full(len(queries), -1), np.full(len(queries), -1.0)
        for number, chunk in enumerate(self._chunks):
            found = chunk.topk(queries, 1, **self._likeness.options)
            scores = self._likeness.scores(found.scores[:, 0])
            better = (scores > best) & (found.indices[:, 0] >= 0)
            places[better] = found.indices[better, 0] + number * _CHUNK
            best[better] = scores[better]
        return places, best
