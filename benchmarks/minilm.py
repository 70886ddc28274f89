"""The default model as its makers use it, on whole sentences, and a model2vec table distilled from it."""

import os
from pathlib import Path

import numpy as np

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


class MiniLM:
    def __init__(self, folder):
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(Path(folder, "onnx/model.onnx"), options)
        self.tokenizer = Tokenizer.from_file(str(Path(folder, "tokenizer.json")))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(256)

    def mean_states(self, rows):
        """Batches are small and of one length, which is the fastest form on a CPU."""
        lengths, means = np.array(list(map(len, rows))), np.empty((len(rows), 384), np.float32)
        for length in np.unique(lengths):
            chosen, size = np.flatnonzero(lengths == length), max(1, 256 // length)
            for batch in np.split(chosen, range(size, len(chosen), size)):
                ids = np.array([rows[at] for at in batch], np.int64)
                feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
                means[batch] = self.session.run(["last_hidden_state"], feed)[0].mean(axis=1)
        return means

    def encode(self, texts):
        means = self.mean_states([each.ids for each in self.tokenizer.encode_batch(texts)])
        return means / np.linalg.norm(means, axis=1, keepdims=True)


def download():
    from huggingface_hub import snapshot_download

    revision, files = "751bff37182d3f1213fa05d7196b954e230abad9", ["tokenizer.json", "onnx/model.onnx"]
    return snapshot_download("Xenova/all-MiniLM-L6-v2", revision=revision, allow_patterns=files)


def distil(model, folder):
    """model2vec's recipe: embed each piece alone, keep 256 principal components, and weigh by Zipf's law."""
    from model2vec import StaticModel
    from sklearn.decomposition import PCA

    opening, closing = model.tokenizer.encode("").ids
    pieces = range(model.tokenizer.get_vocab_size())
    table = PCA(256, random_state=0).fit_transform(
        model.mean_states([[opening, at, closing] for at in pieces])
    )
    frequencies = 1 / np.arange(2, len(table) + 2)
    table *= 1e-4 / (1e-4 + frequencies[:, None] / frequencies.sum())
    StaticModel(table, model.tokenizer, normalize=True).save_pretrained(folder)
