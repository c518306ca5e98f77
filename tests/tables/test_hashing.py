import itertools

import numpy as np
import pyarrow as pa

from tailbound.tables.cells.hashing import hashes


def test_distinct_texts_have_distinct_and_even_hashes():
    words = ["", "a", "\0", "abcdefgh", "abcdefg", "é" * 4, "1", "0"]
    texts = sorted({"".join(each) for each in itertools.product(words, repeat=5)})
    hashed = hashes(pa.array(texts))
    assert len(set(hashed.tolist())) == len(texts) > 15_000
    # Five standard deviations.
    assert np.abs(np.unpackbits(hashed.view(np.uint8)).reshape(-1, 64).mean(axis=0) - 0.5).max() < 0.02


def test_a_hash_depends_on_the_identifier_alone():
    texts = ["user-123456789", "7", None, "-9000000000000000000", "007", "9999999999999999999"]
    hashed = hashes(pa.array(texts)).tolist()
    assert hashes(pa.array(["x", *texts[::-1]], pa.large_string())[1:]).tolist() == hashed[::-1]
    assert hashes(pa.array([7, None, -9 * 10**18])).tolist() == hashed[1:4]
    assert hashed[2] == 0
    assert len(set(hashed)) == len(texts)
