import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
import pytest
from helpers import need
from huggingface_hub import hf_hub_download
from numpy.testing import assert_allclose, assert_array_equal

from wordmover import Mover, WordMoverWarning
from wordmover._models.model import WordsInText
from wordmover._models.neural.files import find_files
from wordmover._models.neural.hub import DEFAULT
from wordmover._models.neural.pieces import Pieces

MINI = "sentence-transformers/all-MiniLM-L6-v2"
BERT = "google-bert/bert-base-uncased"
ROBERTA = "FacebookAI/roberta-base"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SENTENCE = 'The "unaffable" chef (aged 47) didn\'t re-season his crème brûlée, sadly.'
WORDS = ["cat", "unaffable", "c#", "1987", "dog", "antidisestablishmentarianism", *map(str, range(150))]


def passage(text, pattern=r"[\w']+"):
    return WordsInText(text, [match.span() for match in re.finditer(pattern, text)])


@lru_cache
def reference(name):
    need("transformers")
    from transformers import AutoModel, AutoTokenizer

    return AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval()


def reference_states(name, text, layer=-1):
    """Hidden states and character offsets, as transformers gives them."""
    tokenizer, model = reference(name)
    inputs = tokenizer(text, return_offsets_mapping=True, return_tensors="pt")
    offsets = inputs.pop("offset_mapping")[0].numpy()
    return model(**inputs, output_hidden_states=True).hidden_states[layer][0].detach().numpy(), offsets


@lru_cache
def tokenizer_and_pieces(name):
    need("transformers")  # it holds tokenizers at a version that gives offsets
    from tokenizers import Tokenizer

    path = hf_hub_download(name, "tokenizer.json")
    return Tokenizer.from_file(path), Pieces(Path(path))


def run_python(program, **environment):
    command = [sys.executable, "-c", program]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=120)


@pytest.fixture(params=["onnxruntime", "transformers"])
def runtime(request):
    """The options that give all-MiniLM-L6-v2 on each runtime."""
    if request.param == "transformers":
        need("transformers")
    return {} if request.param == "onnxruntime" else {"model": MINI, "layer": -1}


@pytest.fixture
def tiny(tmp_path):
    """A folder with a small BERT of random weights, which sees 20 pieces at once."""
    need("transformers")
    import torch
    from transformers import BertConfig, BertModel

    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    BertModel(BertConfig(**sizes, max_position_embeddings=24)).save_pretrained(tmp_path / "tiny")
    shutil.copy(find_files(DEFAULT, onnx=True).folder / "tokenizer.json", tmp_path / "tiny")
    return tmp_path / "tiny"


def test_word_vectors_follow_their_definition(load, cache, runtime):
    at_rest = reference_states(MINI, "")[0][0]
    states = [reference_states(MINI, word)[0] for word in WORDS[:4]]
    expected = [rows[0] - at_rest + 0.3 * rows.mean(axis=0) for rows in states]
    assert_allclose(load(**runtime).vectors(WORDS[:4]), expected, atol=1e-4)


@pytest.mark.parametrize(("ours", "theirs", "layer"), [(None, MINI, None), (MINI, MINI, 0), (BERT, BERT, -4)])
def test_vectors_in_context_follow_their_definition(load, ours, theirs, layer):
    states, offsets = reference_states(theirs, SENTENCE, -1 if layer is None else layer)
    spans = passage(SENTENCE).spans
    sums = np.array([states[(offsets[:, 1] > a) & (offsets[:, 0] < b)].sum(axis=0) for a, b in spans])
    mean = states.mean(axis=0)
    expected = sums + np.linalg.norm(sums, axis=1, keepdims=True) * mean / np.linalg.norm(mean)
    assert_allclose(load(ours, layer=layer).in_context([passage(SENTENCE)])[0], expected, atol=2e-4)


@pytest.mark.parametrize(
    ("name", "text", "pattern", "lowercases"),
    [
        (BERT, SENTENCE, r"[\w']+", True),
        (ROBERTA, SENTENCE, r"[\w']+", False),
        (MULTILINGUAL, SENTENCE, r"[\w']+", False),
        (MULTILINGUAL, "一个男人正在切黄瓜。", "一个|男人|正在|切|黄瓜", False),
    ],
)
def test_each_word_gets_the_pieces_at_its_offsets(name, text, pattern, lowercases):
    tokenizer, pieces = tokenizer_and_pieces(name)
    expected = tokenizer.encode(" " + text)
    ids, ranges = pieces.split(passage(text, pattern))
    assert pieces.lowercases == lowercases
    assert pieces.opening + ids + pieces.closing == expected.ids
    offsets = np.array(expected.offsets[1:-1]) - 1
    for (start, end), (first, last) in zip(passage(text, pattern).spans, ranges, strict=True):
        overlapping = np.flatnonzero((offsets[:, 1] > start) & (offsets[:, 0] < end))
        assert last == overlapping[-1] + 1
        # A piece that is only the space before a word belongs to that word.
        assert first == overlapping[0] or offsets[first, 1] == start


def test_batches_and_threads_change_no_bit(load, monkeypatch, runtime):
    monkeypatch.setenv("WORDMOVER_CACHE", os.devnull)
    one, three = load(**runtime), load(**runtime, threads=3)
    together = three.vectors(WORDS)
    for number in (0, 1, 5, 77, 155):
        assert_array_equal(one.vectors([WORDS[number]])[0], together[number])
    passages = [passage(f"The {word} sat on the mat.") for word in WORDS[:40]] + [passage(SENTENCE * 20)]
    together = three.in_context(passages)
    for number in (0, 1, 17, 39, 40):
        assert_array_equal(one.in_context([passages[number]])[0], together[number])


def test_unknown_words_have_no_vector(load):
    model, unknown = load(), [False, True, True, False]
    assert np.isnan(model.vectors(["cat", "😀", "\u200b", "[UNK]"])).all(axis=1).tolist() == unknown
    rows, empty = model.in_context([passage("great😀 😀 c\ud800", r"\w+|😀"), passage("...")])
    assert np.isnan(rows).all(axis=1).tolist() == unknown
    assert empty.shape == (0, 384)


def test_long_texts_are_windowed_never_cut():
    start = "the quick brown fox jumps over a dog " * 75
    assert Mover(contextual=True).distance(start + "today", start + "forever") > 0


@pytest.mark.parametrize("length", [20, 21, 35, 36, 97])
def test_each_piece_is_read_from_its_most_central_window(load, tiny, length):
    network, text = load(tiny)._network, list(range(2000, 2000 + length))
    starts = sorted({min(start, length - 20) for start in range(0, length, 15)})
    windows = dict(network.states([text[start : start + 20] for start in starts]))
    ((_, states),) = network.states([text])
    assert len(states) == length + 2
    for place in range(length):
        best = min(reversed(range(len(starts))), key=lambda n: abs(place - starts[n] - 9.5))
        assert_array_equal(states[1 + place], windows[best][1 + place - starts[best]])


def test_the_default_has_one_identity(load):
    default = load().reference()
    assert load(DEFAULT).reference() == load(default["location"]).reference() == default
    assert load(find_files(DEFAULT, onnx=True).folder).reference()["fingerprint"] == default["fingerprint"]
    assert pickle.loads(pickle.dumps(load())).reference() == default


def test_the_default_is_frozen():
    distance = Mover().distance(
        "Obama speaks to the media in Illinois", "The president greets the press in Chicago"
    )
    assert distance == pytest.approx(0.600664, abs=1e-5)


def test_the_fingerprint_follows_the_layer_and_the_weights(load, tiny):
    fingerprints = [load(tiny, layer=layer).reference()["fingerprint"] for layer in (None, -1, 1, 0, -2)]
    assert len(set(fingerprints[:3])) == len(set(fingerprints[3:])) == 1
    weights = tiny / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1] + b"\x01")
    assert len({*fingerprints, load(tiny).reference()["fingerprint"]}) == 3


def test_known_words_need_no_runtime_and_no_hub_client(load, cache):
    expected = load().vectors(["cat", "😀"]).tobytes().hex()
    done = run_python(
        "import sys; from wordmover import Mover;"
        "print(Mover()._recipe.model.vectors(['cat', '😀']).tobytes().hex());"
        "print({'onnxruntime', 'huggingface_hub', 'torch'} & set(sys.modules))"
    )
    assert done.stdout.split() == [expected, "set()"], done.stderr


def test_a_damaged_word_cache_is_harmless(load, cache):
    expected = load().vectors(["cat"])
    databases = list(cache.rglob("*.sqlite"))
    assert databases
    for path in databases:
        path.write_bytes(b"rubbish" * 1000)
    assert_array_equal(load().vectors(["cat"]), expected)


def test_a_model_that_cannot_be_had_says_so(tmp_path, cache):
    done = run_python("import wordmover; wordmover.Mover()", HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1")
    assert f"OSError: Cannot download the default model, {DEFAULT}" in done.stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_uses_the_model_and_exits(runtime):
    done = run_python(
        f"""
import os, sys, wordmover
from wordmover._models.model import WordsInText
model = wordmover.Mover(**{runtime}, threads=2)._recipe.model
passages = [WordsInText("a cat", [(2, 5)]), WordsInText("a dog sat", [(2, 5)])]
embed = lambda: model.in_context(passages)[0].tobytes()
before = embed()
if not os.fork():
    sys.exit(embed() != before)
print(os.wait()[1])
"""
    )
    assert done.stdout == "0\n", done.stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_just_after_the_workers_end_inherits_no_lock(runtime):
    done = run_python(
        f"""
import os, signal, wordmover
from wordmover._models.model import WordsInText
model = wordmover.Mover(**{runtime}, threads=2)._recipe.model
passages = [WordsInText("a cat", [(2, 5)]), WordsInText("a dog sat", [(2, 5)])]
embed = lambda: model.in_context(passages)[0].tobytes()
for _ in range(30):
    before = embed()
    if not os.fork():
        signal.alarm(60)  # so that a child that hangs is not left behind
        os._exit(embed() != before)
    print(os.wait()[1])
"""
    )
    assert done.stdout == "0\n" * 30, done.stderr


def test_options_that_cannot_be_honoured(load, tiny):
    with pytest.raises(ValueError, match=f"safetensors.*{MINI}"):
        load(find_files(DEFAULT, onnx=True).folder, layer=3)
    with pytest.raises(ValueError, match=r"from 0 .* to 1"):
        load(tiny, layer=2)
    with pytest.raises(ValueError, match="Cannot use the device 'abacus'"):
        load(tiny, device="abacus").in_context([passage("cat")])


def test_pickled_weights_are_never_loaded(load, tiny):
    (tiny / "model.safetensors").rename(tiny / "pytorch_model.bin")
    with pytest.raises(ValueError, match="never loaded"):
        load(tiny)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}},
            "never run",
        ),
        ({"num_hidden_layers": 2}, "weights lack encoder.layer.1"),
    ],
)
def test_own_code_and_missing_weights_are_refused(load, tiny, change, cause):
    config = tiny / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    (tiny / "own.py").write_text(f"open({str(tiny / 'ran')!r}, 'w')")
    with pytest.raises(ValueError, match=cause):
        load(tiny).in_context([passage("cat")])
    assert not (tiny / "ran").exists()


@pytest.mark.parametrize("architecture", ["GPT2Model", "GPT2LMHeadModel"])
def test_a_decoder_earns_a_warning(load, tiny, architecture):
    import transformers

    config = transformers.GPT2Config(n_embd=8, n_layer=1, n_head=1)
    getattr(transformers, architecture)(config).save_pretrained(tiny)
    with pytest.warns(WordMoverWarning, match="tiny is a decoder"):
        assert np.isfinite(load(tiny).vectors(["cat"])).all()


@pytest.mark.parametrize("architecture", ["T5EncoderModel", "T5ForConditionalGeneration"])
def test_t5_runs_its_encoder(load, tiny, cache, architecture):
    import torch
    import transformers

    config = transformers.T5Config(d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=1)
    model = getattr(transformers, architecture)(config).eval()
    model.save_pretrained(tiny)
    ((_, states),) = load(tiny)._network.states([[4937]])
    expected = model.encoder(torch.tensor([[101, 4937, 102]])).last_hidden_state[0]
    assert_allclose(states, expected.detach().numpy(), atol=1e-5)


def test_overlapping_calls_restore_pytorchs_threads(load, tiny):
    import torch

    network, before = load(tiny)._network, torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        with ThreadPoolExecutor(1) as other, ThreadPoolExecutor(1) as later:
            first, second = network.states([[2000]]), network.states([[2001]])
            next(first)
            other.submit(next, second).result()
            list(first)
            other.submit(list, second).result()
            elsewhere = [pool.submit(torch.get_num_threads).result() for pool in (other, later)]
        assert [torch.get_num_threads(), *elsewhere] == [3, 3, 3]
    finally:
        torch.set_num_threads(before)
