"""The texts of a hierarchy's terms as sparse vectors, so that any label can be likened to them."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
from scipy import sparse

from hypembed.support.arrays import Array, Integers
from hypembed.support.names import Names

Matrix: TypeAlias = "sparse.csr_array[np.float32]"

_COLUMNS = 2**20
_WORD = re.compile(r"[^\W_]+")
_INNER_CAPITAL = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")


def words_of(text: str) -> list[str]:
    return _WORD.findall(_INNER_CAPITAL.sub(" ", text).casefold())


def title_of(names: Names, row: int) -> str:
    """A term with no label goes by its name."""
    return names.label(row) or str(names[row])


def unit_rows(matrix: Matrix) -> Matrix:
    lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1))
    scales = 1 / np.maximum(lengths, np.float32(1e-6))
    values = matrix.data * np.repeat(scales, np.diff(matrix.indptr))
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


class Vocabulary:
    """Vectors of length 1 over a text's pieces, in which a rare piece weighs more.

    The pieces are runs of three and four letters, or else words and pairs of words. They are
    hashed, so one that no term has still counts against a likeness.

    Attributes:
        texts: A row for each of the texts that it was made from.
    """

    def __init__(self, texts: Sequence[str], pieces: Literal["letters", "words"]) -> None:
        self._pieces = pieces
        present = self._present(texts)
        counts = np.bincount(present.indices, minlength=_COLUMNS)
        self._weights = np.log((len(texts) + 2) / (counts + 1)).astype(np.float32)
        self.texts = self._weighted(present)

    def vectors(self, texts: Sequence[str]) -> Matrix:
        return self._weighted(self._present(texts))

    def _present(self, texts: Sequence[str]) -> Matrix:
        from sklearn.feature_extraction import FeatureHasher

        split = _letter_runs if self._pieces == "letters" else _words_and_pairs
        hasher = FeatureHasher(_COLUMNS, input_type="string", alternate_sign=False)
        return sparse.csr_array(hasher.transform(split(words_of(text)) for text in texts))

    def _weighted(self, present: Matrix) -> Matrix:
        parts = self._weights[present.indices], present.indices, present.indptr
        return unit_rows(sparse.csr_array(parts, shape=present.shape))


def _letter_runs(words: list[str]) -> list[str]:
    padded = [f" {word} " for word in words]
    return [
        word[start : start + size]
        for word in padded
        for size in (3, 4)
        for start in range(len(word) - size + 1)
    ]


def _words_and_pairs(words: list[str]) -> list[str]:
    # The first and the last word pair with the ends, since they often say what kind of term it is.
    pairs = zip(["^", *words], [*words, "$"], strict=True)
    return [*words, *map(" ".join, pairs)] if words else []


class Wording:
    """Each term's title, followed by its synonyms.

    Attributes:
        starts: The position of each term's title among `texts`, and then their number.
    """

    def __init__(self, names: Names) -> None:
        synonyms = names.synonyms or [()] * len(names)
        groups = [(title_of(names, row), *own) for row, own in enumerate(synonyms)]
        self.texts = [text for group in groups for text in group]
        self.starts: Integers = np.cumsum([0, *map(len, groups)])
        self.letters = Vocabulary(self.texts, "letters")
        self.words = Vocabulary(self.texts, "words")
        self._letter_columns = sparse.csr_array(self.letters.texts.T)
        self._squared_columns = self._letter_columns.power(2)
        self._word_columns = sparse.csr_array(self.words.texts.T)

    def texts_of(self, row: int) -> list[str]:
        return self.texts[self.starts[row] : self.starts[row + 1]]

    def likeness(self, letters: Matrix, words: Matrix) -> tuple[Array, Array, Array, Array]:
        """Four tables with a row for each label and a column for each term.

        They hold the cosine of the letters with its title, the same with its best text, that of
        the words with its best text, and the most of any of its texts that lies within the label.
        """
        cosines = (letters @ self._letter_columns).toarray()
        return (
            cosines[:, self.starts[:-1]],
            self._best(cosines),
            self._best((words @ self._word_columns).toarray()),
            self._best((letters.sign() @ self._squared_columns).toarray()),
        )

    def _best(self, by_text: Array) -> Array:
        return np.maximum.reduceat(by_text, self.starts[:-1], axis=1)
