import gzip
import os
import pickle
import struct
import subprocess
import sys

import numpy as np
import pytest
from helpers import need
from numpy.testing import assert_allclose, assert_array_equal

from wordmover import Mover, WordMoverWarning
from wordmover._models.static import formats

pytestmark = pytest.mark.usefixtures("cache")


def record(word, *numbers):
    return word + b" " + np.array(numbers, "<f4").tobytes()


CAT, DOG = record(b"cat", 1, 2), record(b"dog", 3, -4.5)


@pytest.fixture
def write(tmp_path):
    def to_file(content, name="vectors"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return to_file


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "content",
    [
        b"2 2\ncat 1 2\ndog 3 -4.5\n",
        b"cat 1 2\ndog 3 -4.5",
        b"1987 0 1\ncat 1 2\ndog 3 -4.5\n",
        b"2 2 \r\ncat 1.0 2e0 \r\ndog +3 -4.5  \r\n",
        b"\xef\xbb\xbf2 2\ncat 1 2\ndog 3 -4.5\n",
        b"\xef\xbb\xbfcat 1 2\ndog 3 -4.5\n",
        b"\n2 2\n\ncat  1  2\n\n dog 3 -4.5\n\n",
        b"cat 1 2\n  5 5\ndog 3 -4.5\n",
        b"3 2\ncat 1 2\ndog 3 -4.5\ncat 9 9\n",
        b"2 2\n" + CAT + DOG,
        b"2 2\n" + CAT + b"\n" + DOG + b"\n",
        b"3 2\n" + CAT + DOG + record(b"cat", 9, 9),
    ],
)
def test_every_form_gives_the_same_vectors(load, write, content, pack):
    vectors = load(write(pack(content))).vectors(["dog", "cow", "cat"])
    assert vectors.dtype == np.float32
    assert_array_equal(vectors, [[3, -4.5], [np.nan, np.nan], [1, 2]])


@pytest.mark.parametrize("header", ["", "3 2\n"])
@pytest.mark.parametrize(
    "word", ["new york", "route 66", "a\xa0b", "\x85", "a\u2028b", "#", '"', "nan", "\x01"]
)
def test_only_space_and_line_feed_separate(load, write, header, word):
    model = load(write(f"{header}{word} 1 2\ncat 3 4\ndog 5 6\n".encode()))
    assert_array_equal(model.vectors([word, "cat"]), [[1, 2], [3, 4]])


def test_a_binary_vector_may_start_like_a_line_of_text(load, write):
    numbers = b"5\n ?\0\0\x80?"
    assert load(write(b"1 2\ncat " + numbers)).vectors(["cat"]).tobytes() == numbers


@pytest.mark.parametrize(
    "content", [b"2 2\nca\xc3 3 4\ncat 1 2\n", b"2 2\n" + record(b"cat\xc3", 3, 4) + CAT]
)
def test_words_cut_inside_a_character_are_counted_at_every_start(load, write, content):
    path = write(content)
    for _ in range(2):
        with pytest.warns(WordMoverWarning, match="1 word.* not valid UTF-8"):
            assert_array_equal(load(path).vectors(["cat"]), [[1, 2]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Just a sentence.\n", "not a vector file"),
        (b"cat\t1\t2\n", "separated by spaces"),
        ("cat 1 2\n".encode("utf-16"), "UTF-8"),
        (b"cat 1 2\rdog 3 4\r", "carriage return"),
        (b"cat 1 2\ndog 3\n", "line 2, of the word 'dog', ends in 1 numbers where 2"),
        (b"2 2\ncat 1\ndog 3 4\n", "line 2, of the word 'cat'"),
        (b"2 2\ncat 1 2\ndog 3,5 4\n", "line 3, of the word 'dog'"),
        (b"2 2\ncat 1 2 3\ndog 4 5 6\n", "header gives 2 dimensions and its lines have 3"),
        (b"cat 1 2\ndog nan 4\n", "'dog' holds NaN"),
        (b"cat 1 2\ndog 1e99 4\n", "'dog' holds NaN or infinity"),
        (b"2 2\n" + CAT + record(b"dog", np.nan, 1), "'dog' holds NaN"),
        (b"2 2\n" + CAT + DOG[:-1], "cut short or damaged at the word 'dog'"),
        (b"3 2\ncat 1 2\n", "promises 3 words and it holds 1"),
        (b"1 2\n" + CAT + DOG, "promises 1 words and it holds 2"),
        (b"1000000000000 2\n" + CAT, "promises 1,000,000,000,000 words"),
        (b"1 1000000000000\n" + CAT, "1,000,000,000,000 dimensions"),
        (b"0 300\n", "0 words"),
        (gzip.compress(b"cat 1 2\n" * 1000, mtime=0)[:-12], "gzip data is cut short"),
        (gzip.compress(b"cat 1 2\n", mtime=0)[:-8] + bytes(8), "gzip data is cut short or damaged"),
        pytest.param(
            b"1" * 5000 + b" 2\ncat 1 2\ndog 3 4\n", "line 1, of the word '111", id="endless header"
        ),
        (b"PK\x03\x04 1 2\n", "unpack"),
        (pickle.dumps({"cat": [1, 2]}), "pickle"),
    ],
)
def test_a_broken_file_is_named_with_its_cause(load, write, cache, content, cause):
    with pytest.raises(ValueError, match=f"broken.vec: .*{cause}"):
        load(write(content, "broken.vec"))
    assert not list(cache.glob("vectors/*/*"))


@pytest.mark.parametrize("binary", [False, True])
def test_many_blocks_agree_with_gensim(load, tmp_path, monkeypatch, binary):
    need("gensim")
    from gensim.models import KeyedVectors

    monkeypatch.setattr(formats, "BLOCK_BYTES", 1000)
    keyed, words = KeyedVectors(13), [f"wört{number}" for number in range(997)]
    keyed.add_vectors(words, np.random.default_rng(0).standard_normal((997, 13), np.float32))
    keyed.save_word2vec_format(str(tmp_path / "vectors"), binary=binary)
    model = load(tmp_path / "vectors")
    assert_array_equal(model.vectors(words), keyed.vectors)
    assert model.common_words(3, "en") == words[:3]
    assert model.reference()["fingerprint"] == load(keyed).export(tmp_path / "exported")


def test_fasttext_keeps_its_subwords(load, tmp_path, write):
    need("gensim")
    from gensim.models.fasttext import FastText, save_facebook_model

    trained = FastText([["the", "cat", "sat", "there"]] * 9, vector_size=7, bucket=101, workers=1, seed=0)
    save_facebook_model(trained, str(tmp_path / "model.bin"))
    load(trained.wv).export(tmp_path / "exported")
    words = ["cat", "cats", "naïve"]
    for source in (tmp_path / "model.bin", trained.wv, tmp_path / "exported"):
        model = load(source)
        assert model.has_subwords
        assert [word in model for word in words] == [True, False, False]
        assert_allclose(model.vectors(words), trained.wv[words], atol=1e-7)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(("shortest", "longest"), [(3, 6), (1, 2), (5, 5), (3, 0)])
def test_a_fasttext_file_gives_gensims_bits(load, tmp_path, write, pack, shortest, longest):
    need("gensim")
    from gensim.models import fasttext

    words = ["a", "the", "naïve", "猫が", "😀", "antidisestablishmentarianism"]
    options = {"vector_size": 7, "bucket": 101, "min_n": shortest, "max_n": longest, "workers": 1}
    fasttext.save_facebook_model(fasttext.FastText([words] * 9, **options), str(tmp_path / "model.bin"))
    theirs = fasttext.load_facebook_vectors(str(tmp_path / "model.bin"))
    ours = load(write(pack((tmp_path / "model.bin").read_bytes())))
    assert_array_equal(ours.vectors(words), theirs[words])
    assert ours.reference()["fingerprint"] == load(theirs).export(tmp_path / "exported")
    for word in ["größer", "猫😀é"] if longest else []:
        assert_allclose(ours.vectors([word])[0], theirs[word], atol=1e-7)


def fasttext_file(size=2, buckets=3, longest=4, words=2, labels=0, quantised=False, number=1.0):
    settings = struct.pack("<14id", 793712314, 12, size, 5, 5, 1, 5, 1, 2, 1, buckets, 3, longest, 100, 1e-4)
    entries = b"".join(word + struct.pack("<xqb", 5, 0) for word in (b"cat", b"dog"))
    table = struct.pack("<?2q10f", quantised, words + buckets, size, *[number] * 10)
    return settings + struct.pack("<3i2q", words + labels, words, labels, 10, -1) + entries + table


def test_a_fasttext_file_cut_anywhere_is_refused(load, write):
    whole = fasttext_file()
    assert_array_equal(load(write(whole)).vectors(["dog", "cow"]), np.ones((2, 2)))
    for length in range(4, len(whole)):
        with pytest.raises(ValueError, match=r"cut.bin: this fastText model is cut short"):
            load(write(whole[:length], "cut.bin"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"labels": 1}, "supervised"),
        ({"quantised": True}, "quantised"),
        ({"size": -1}, "-1 dimensions"),
        ({"words": 2**31 - 1}, "cut short"),
        ({"buckets": 2**31 - 1, "size": 100_000}, "lacks at least"),
        ({"longest": -1}, "n-grams from 3 to -1"),
        ({"number": np.nan}, "NaN"),
        ({"number": 3e38}, "a number past"),
    ],
)
def test_a_fasttext_header_is_not_trusted(load, write, change, cause):
    with pytest.raises(ValueError, match=cause):
        load(write(fasttext_file(**change)))


def test_the_cache_is_reused_until_the_file_changes(load, write, cache):
    path = write(b"cat 1 2\n")
    old, times = load(path), path.stat()
    (stored,) = cache.glob("vectors/*/*/vectors")
    written = stored.stat().st_mtime_ns
    assert load(path).reference() == old.reference()
    assert stored.stat().st_mtime_ns == written
    pickled = pickle.dumps(old)
    assert_array_equal(pickle.loads(pickled).vectors(["cat"]), [[1, 2]])

    write(b"cat 3 4\n")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert_array_equal(load(path).vectors(["cat"]), [[3, 4]])
    assert_array_equal(old.vectors(["cat"]), [[1, 2]])
    assert len(list(cache.glob("vectors/*/*"))) == 1
    with pytest.raises(ValueError, match="has changed"):
        pickle.loads(pickled)


def test_a_moved_file_keeps_its_fingerprint(load, write):
    here, there = (load(write(b"cat 1 2\n", name)).reference() for name in ("here", "there"))
    assert here["fingerprint"] == there["fingerprint"]
    assert here["location"] != there["location"]


@pytest.mark.parametrize("name", ["vectors", "words", "hashes", "wordmover-vectors.json"])
def test_a_damaged_cache_is_filled_again(load, write, cache, name):
    path = write(b"cat 1 2\n")
    load(path)
    next(cache.glob(f"vectors/*/*/{name}")).write_bytes(b"{")
    assert_array_equal(load(path).vectors(["cat"]), [[1, 2]])


def test_a_cache_that_cannot_be_written_only_costs_time(load, write, cache):
    cache.write_text("a file where the folder should be")
    with pytest.warns(WordMoverWarning, match="WORDMOVER_CACHE"):
        assert_array_equal(load(write(b"cat 1 2\n")).vectors(["cat"]), [[1, 2]])


def test_two_processes_fill_one_cache(write, cache):
    path = write(b"100000 2\n" + b"".join(record(b"w%d" % number, number, 1) for number in range(100_000)))
    program = (
        "import sys; from wordmover import Mover; print(flush=True); input();"
        "print(Mover(sys.argv[1])._recipe.model.vectors(['w99999']).tolist())"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    children = [subprocess.Popen([sys.executable, "-c", program, path], **pipes) for _ in range(2)]
    for child in children:
        child.stdout.readline()
    for child in children:
        print(file=child.stdin, flush=True)
    assert [child.communicate()[0] for child in children] == ["[[99999.0, 1.0]]\n"] * 2
    assert len(list(cache.glob("vectors/*/*"))) == 1


def test_a_mover_takes_the_path(write):
    path = write(b"a 3 0\nb 0 4\n")
    assert Mover(str(path), metric="wmd", normalize=False).distance("a", "b") == 5
