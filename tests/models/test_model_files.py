"""The forms that a model's files come in, from a folder and from a hub. Each model is built here."""

import hashlib
import json
import os
import pickle
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import need
from numpy.testing import assert_allclose, assert_array_equal
from xxhash import xxh3_128, xxh3_128_hexdigest

from wordmover import Index, Mover, OptionError
from wordmover._models.loading import load_model
from wordmover._models.neural import cache as word_cache
from wordmover._models.neural.pieces import Pieces

need("onnx")
need("model2vec")

import onnx  # noqa: E402
from model2vec import StaticModel  # noqa: E402
from safetensors.numpy import save_file  # noqa: E402
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers  # noqa: E402

pytestmark = pytest.mark.usefixtures("cache")

PIECES = ["[UNK]", "a", "cat", "dog", "##s", "paris", "runs"]
TABLE = np.random.default_rng(0).standard_normal((len(PIECES), 5), np.float32)
COMMIT = "a" * 40


def tokenizer():
    made = Tokenizer(models.WordPiece({piece: row for row, piece in enumerate(PIECES)}, unk_token="[UNK]"))
    made.normalizer, made.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    return made


def write_onnx(folder, parts=(), ids=onnx.TensorProto.INT64, entry="onnx/model.onnx"):
    """A network that looks pieces up in TABLE, and adds zeros. `parts` name the files of those two."""
    (folder / entry).parent.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text('{"hidden_size": 5}')
    tokenizer().save(str(folder / "tokenizer.json"))
    tensors = [
        onnx.numpy_helper.from_array(TABLE, "table"),
        onnx.numpy_helper.from_array(np.zeros(5, np.float32), "zeros"),
    ]
    for tensor, part in zip(tensors, parts, strict=False):
        onnx.external_data_helper.set_external_data(tensor, part)
    make = onnx.helper
    graph = make.make_graph(
        [
            make.make_node("Gather", ["table", "input_ids"], ["rows"]),
            make.make_node("Add", ["rows", "zeros"], ["last_hidden_state"]),
        ],
        "lookup",
        [make.make_tensor_value_info(name, ids, ["n", "m"]) for name in ("input_ids", "attention_mask")],
        [make.make_tensor_value_info("last_hidden_state", onnx.TensorProto.FLOAT, ["n", "m", 5])],
        tensors,
    )
    onnx.save(make.make_model(graph, ir_version=8, opset_imports=[make.make_opsetid("", 17)]), folder / entry)
    return folder


def overwrite_last_number(path):
    path.write_bytes(path.read_bytes()[:-4] + np.float32(9).tobytes())


def reopen(source, recorded, device=None):
    return load_model(source, contextual=False, device=device, layer=None, threads=1, recorded=recorded)


def first_fingerprint(folder, *weights):
    """The fingerprint in the first stored indexes."""
    files = [folder / name for name in ("config.json", "tokenizer.json", *weights)]
    digest = xxh3_128_hexdigest(b"".join(xxh3_128(path.read_bytes()).digest() for path in files))
    return xxh3_128_hexdigest(f"{digest} None".encode()) + "-1"


@pytest.mark.parametrize("ids", [onnx.TensorProto.INT64, onnx.TensorProto.INT32])
def test_onnx_inputs_take_their_declared_type(load, tmp_path, ids):
    assert_array_equal(load(write_onnx(tmp_path, ids=ids)).vectors(["dog", "cat"]), TABLE[[3, 2]])


def test_a_network_that_cannot_run_is_named(load, tmp_path):
    write_onnx(tmp_path)
    settings = json.loads((tmp_path / "tokenizer.json").read_text())
    settings["model"]["vocab"]["cat"] = 99
    (tmp_path / "tokenizer.json").write_text(json.dumps(settings))
    with pytest.raises(ValueError, match=r"Cannot run .*model.onnx as a text encoder"):
        load(tmp_path).vectors(["cat"])


@pytest.mark.parametrize("entry", ["onnx/model.onnx", "model.onnx"])
@pytest.mark.parametrize(
    "parts", [["model.onnx.data"], ["model.onnx_data", "model.onnx_data_1"], ["table", "z" * 200]]
)
def test_external_weights_are_fingerprinted_and_must_all_be_there(load, tmp_path, entry, parts):
    folder = write_onnx(tmp_path / "model", parts, entry=entry)
    last = (folder / entry).parent / parts[-1]
    before = load(folder)
    assert_array_equal(before.vectors(["runs"]), TABLE[[6]])
    overwrite_last_number(last)
    after = load(folder)
    assert not after.fits(before.reference())
    assert after.vectors(["runs"])[0, -1] > TABLE[6, -1] + 5
    last.unlink()
    with pytest.raises(ValueError, match=f"incomplete: .* needs .*{parts[-1]}"):
        load(folder)


def test_external_weights_stay_inside_the_folder(load, tmp_path):
    path = write_onnx(tmp_path / "model", ["abcdefg"]) / "onnx/model.onnx"
    path.write_bytes(path.read_bytes().replace(b"abcdefg", b"../../x"))
    with pytest.raises(ValueError, match="outside its folder"):
        load(tmp_path / "model")


def test_overwritten_weights_are_seen_where_ctime_is_the_creation_time(load, tmp_path, monkeypatch):
    data = write_onnx(tmp_path / "model", ["model.onnx_data"]) / "onnx/model.onnx_data"
    data.write_bytes(data.read_bytes() + bytes(100_000))
    os.utime(data, (1e9, 1e9))
    real = Path.stat

    def as_on_windows(path, **options):
        status = real(path, **options)
        fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
        return SimpleNamespace(**fields | {"st_ctime_ns": 0, "st_ctime": 0})

    monkeypatch.setattr(Path, "stat", as_on_windows)
    before = load(tmp_path / "model").reference()
    overwrite_last_number(data)
    assert not load(tmp_path / "model").fits(before)


@pytest.mark.parametrize(
    ("parts", "covered"),
    [([], []), (["model.onnx_data"], ["onnx/model.onnx_data"]), (["model.onnx.data"], [])],
)
def test_the_first_fingerprints_stay_valid(tmp_path, parts, covered):
    folder = write_onnx(tmp_path / "model", parts)
    recorded = {"fingerprint": first_fingerprint(folder, "onnx/model.onnx", *covered)}
    assert reopen(folder, recorded).fits(recorded)
    (folder / "config.json").write_text('{"hidden_size":5}')
    assert not reopen(folder, recorded).fits(recorded)


@pytest.fixture
def bert(tmp_path):
    need("transformers")
    import torch
    from transformers import BertConfig, BertModel

    torch.manual_seed(0)
    write_onnx(tmp_path / "both")
    sizes = {"hidden_size": 5, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    return BertModel(BertConfig(**sizes, vocab_size=len(PIECES)))


def test_a_record_brings_back_the_weights_that_a_device_chose(load, tmp_path, bert):
    bert.save_pretrained(folder := tmp_path / "both")
    on_device, plain = load(folder, device="cpu:0"), load(folder)
    assert [model.reference()["weights"] for model in (on_device, plain)] == ["safetensors", "onnx"]
    for recorded in on_device.reference(), {"fingerprint": first_fingerprint(folder, "model.safetensors")}:
        model = pickle.loads(pickle.dumps(reopen(folder, recorded)))
        assert model.reference() == on_device.reference()
        assert model.fits(recorded)
    with pytest.raises(OptionError, match="built with ONNX weights"):
        reopen(folder, plain.reference(), device="cpu:0")


def test_an_index_built_on_a_device_opens_without_one(tmp_path, bert):
    bert.save_pretrained(folder := tmp_path / "both")
    built = Index.build(["cat runs", "dog"], Mover(folder, device="cpu:0"), path=tmp_path / "index")
    assert Index.open(tmp_path / "index").search("cat") == built.search("cat")


def test_every_shard_must_be_there(load, tmp_path, bert):
    bert.save_pretrained(folder := tmp_path / "both", max_shard_size=2000)
    assert np.isfinite(load(folder, layer=-1).vectors(["cat"])).all()
    last = max(folder.glob("model-*.safetensors"))
    last.unlink()
    with pytest.raises(ValueError, match=f"incomplete: .* needs {last.name}"):
        load(folder, layer=-1)


def test_the_word_cache_keeps_the_newest_words_within_its_size(cache, monkeypatch):
    assert word_cache._MOST_BYTES > 330_000 * 2200  # two vectors of the default model fill a page
    monkeypatch.setattr(word_cache, "_MOST_BYTES", limit := 2_000_000)
    for batch in range(50):
        words = [f"word-{batch}-{number}" for number in range(50)]
        word_cache.remember("model", dict.fromkeys(words, bytes(1536)))
        assert len(word_cache.recall("model", words)) == 50
        assert (cache / "models/model.sqlite").stat().st_size <= limit
    kept = word_cache.recall("model", (f"word-{b}-{n}" for b in range(50) for n in range(50)))
    assert len(kept) > 0.85 * limit / 2200
    assert "word-0-0" not in kept


@pytest.mark.parametrize(
    "options",
    [
        {"vectors": TABLE},
        {"vectors": TABLE.astype(np.float16), "weights": np.linspace(0.1, 2, 7)},
        {
            "vectors": (TABLE[:3] * 40).astype(np.int8),
            "token_mapping": np.arange(7) % 3,
            "weights": np.ones(7),
        },
    ],
)
def test_a_model2vec_folder_gives_the_sums_of_its_pieces(load, tmp_path, options):
    theirs = StaticModel(tokenizer=tokenizer(), **options)
    theirs.save_pretrained(tmp_path / "model")
    vectors = pickle.loads(pickle.dumps(load(tmp_path / "model"))).vectors(["Dog", "cats", "zebra"])
    assert_allclose(vectors[:2], theirs.encode(["Dog", "cats"]) * [[1], [2]], rtol=2e-3, atol=1e-3)
    assert np.isnan(vectors[2]).all()


def test_a_model2vec_folder_serves_a_stored_index(tmp_path):
    StaticModel(TABLE, tokenizer()).save_pretrained(folder := tmp_path / "model")
    Index.build(["a cat", "dogs"], Mover(folder)).save(tmp_path / "index")
    (hit,) = Index.open(tmp_path / "index").search("Dogs", k=1)
    assert (hit.text, hit.distance) == ("dogs", 0)
    with pytest.raises(OptionError, match="needs a transformer"):
        Mover(folder, contextual=True)
    (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:-1])
    with pytest.raises(ValueError, match="cut short or damaged"):
        Mover(folder)


class Hub(BaseHTTPRequestHandler):
    """As much of Hugging Face's protocol as its client needs, for the folders under `server.root`."""

    def do_GET(self):
        path = self.path.partition("?")[0].split("/")[1:]
        is_api = path[0] == "api"
        _, name, *rest = path[2:] if is_api else path
        folder = self.server.root / name
        if not folder.is_dir():
            return self.answer(401, b"{}", {"X-Error-Code": "RepoNotFound"})
        files = {each.relative_to(folder).as_posix(): each for each in folder.rglob("*") if each.is_file()}
        hashes = {file: hashlib.sha1(each.read_bytes()).hexdigest() for file, each in files.items()}
        if is_api:
            tree = [
                {
                    "type": "file",
                    "path": file,
                    "rfilename": file,
                    "oid": hashes[file],
                    "size": each.stat().st_size,
                }
                for file, each in files.items()
            ]
            about = {"id": f"org/{name}", "sha": COMMIT, "siblings": tree}
            return self.answer(200, json.dumps(tree if rest[:1] == ["tree"] else about).encode(), {})
        if name == "gated":
            return self.answer(401, b"{}", {"X-Error-Code": "GatedRepo"})
        file = "/".join(rest[2:])
        self.server.fetched.add(f"{name}/{file}")
        return self.answer(200, files[file].read_bytes(), {"ETag": hashes[file], "X-Repo-Commit": COMMIT})

    do_HEAD = do_GET

    def answer(self, status, body, headers):
        self.send_response(status)
        for header in (headers | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    """A hub of our own. Its `load` gives each model's vector for "cat", or its error, from a new process."""
    program = """
import json, os, sys, wordmover
sys.modules.update(dict.fromkeys(os.environ.get("ABSENT", "").split()))
for name in sys.argv[1:]:
    try:
        print(json.dumps(wordmover.Mover("org/" + name)._recipe.model.vectors(["cat"])[0].tolist()))
    except (OSError, ValueError, ImportError) as error:
        print(json.dumps(str(error)))
"""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        kept = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        ours = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path / "home")}
        ours |= {"no_proxy": "127.0.0.1", "HF_HUB_DISABLE_TELEMETRY": "1"}

        def load(*names, **settings):
            command = [sys.executable, "-c", program, *names]
            output = subprocess.check_output(command, env=kept | ours | settings, timeout=120)
            return list(map(json.loads, output.splitlines()))

        server.root, server.fetched, server.load = tmp_path / "hub", set(), load
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_a_download_fetches_every_part_and_nothing_else(hub, tmp_path, cache):
    parts = ["model.onnx.data", "model.onnx_data_1"]
    write_onnx(hub.root / "parts", parts)
    StaticModel(TABLE, tokenizer()).save_pretrained(write_onnx(hub.root / "table"))
    for name in "model.safetensors", "onnx/model_fp16.onnx":
        (hub.root / "parts" / name).write_text("not needed")
    expected = [TABLE[2].tolist()] * 2
    assert hub.load("parts", "table") == expected
    assert hub.fetched == {
        *(f"{name}/{file}.json" for name in ("parts", "table") for file in ("config", "tokenizer")),
        *(f"parts/onnx/{file}" for file in ("model.onnx", *parts)),
        "table/model.safetensors",
    }
    next((tmp_path / "home").rglob(parts[1])).unlink()  # as if the download had been interrupted
    assert hub.load("parts") == expected[:1]
    shutil.rmtree(cache)
    assert hub.load("parts", "table", HF_HUB_OFFLINE="1") == expected


def test_what_cannot_be_used_is_refused_before_the_download(hub):
    write_onnx(hub.root / "gated")
    (write_onnx(hub.root / "slow") / "tokenizer.json").rename(hub.root / "slow/vocab.txt")
    (write_onnx(hub.root / "pickled") / "onnx/model.onnx").rename(hub.root / "pickled/pytorch_model.bin")
    gated, private, slow, pickled = hub.load("gated", "private", "slow", "pickled")
    assert "gated model" in gated
    assert all("log in with" in message and "connection" not in message for message in (gated, private))
    assert "it has no tokenizer.json." in slow
    assert "it has no ONNX or safetensors weights." in pickled
    assert not hub.fetched


def test_weights_that_need_pytorch_are_not_downloaded_without_it(hub):
    (write_onnx(hub.root / "large") / "onnx/model.onnx").rename(hub.root / "large/model.safetensors")
    assert ".[transformers]" in hub.load("large", ABSENT="torch")[0]
    assert "large/model.safetensors" not in hub.fetched


def test_a_special_token_that_a_unigram_model_spells_is_text(tmp_path):
    vocabulary = [(piece, -1.0) for piece in ("<unk>", "<s>", "</s>", "▁", "<", ">", "/", "s", "a")]
    unigram = Tokenizer(models.Unigram(vocabulary, 0))
    unigram.pre_tokenizer = pre_tokenizers.Metaspace()
    unigram.add_special_tokens(["<unk>", "<s>", "</s>"])
    unigram.save(str(tmp_path / "tokenizer.json"))
    pieces = Pieces(tmp_path / "tokenizer.json").of_word("a<s>a</s>")
    assert "".join(vocabulary[each][0] for each in pieces).replace("▁", "") == "a<s>a</s>"
    assert not {1, 2} & set(pieces)


@pytest.mark.parametrize("place", ["", "0_StaticEmbedding"])
def test_a_static_model_of_sentence_transformers_has_no_config(load, hub, place):
    (folder := hub.root / "static" / place).mkdir(parents=True)
    tokenizer().save(str(folder / "tokenizer.json"))
    save_file({"embedding.weight": TABLE}, folder / "model.safetensors")
    assert hub.load("static") == load(hub.root / "static").vectors(["cat"]).tolist() == [TABLE[2].tolist()]


def test_a_silent_hub_is_given_up_on(hub):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        (message,) = hub.load("model", HF_ENDPOINT=f"http://127.0.0.1:{silent.getsockname()[1]}")
    assert "Timeout" in message
