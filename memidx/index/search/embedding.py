"""A local ONNX model that turns a text into a vector. Needs the extra `memidx[semantic]`."""

import json
import os
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from memidx.errors import SettingsError
from memidx.index.search.ranking import Weights
from memidx.texts import t

# The smaller and quicker form first.
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_TOKENS = 256
_MOST_UNKNOWN = 0.2
_CHARS = 16 * _TOKENS


class Model:
    """An embedding model and its tokenizer, loaded from a folder."""

    def __init__(self, folder: str) -> None:
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        if not os.path.isdir(folder):
            raise FileNotFoundError(t("search.no_folder", path=folder))
        weights = _weights_in(folder)
        if weights is None:
            raise FileNotFoundError(t("search.no_onnx", names=", ".join(_WEIGHTS)))
        options = onnxruntime.SessionOptions()
        # Texts are short: a thread for each does better than sharing one out.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        tokenizer = Tokenizer.from_file(os.path.join(folder, _TOKENIZER))
        tokenizer.padding, tokenizer.truncation = None, Truncation(_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._unknown = self._tokenizer.token_to_id("[UNK]") or self._tokenizer.token_to_id("<unk>") or -1
        self._first_token_only = False
        if os.path.exists(pooling := os.path.join(folder, _POOLING)):
            with open(pooling, "rb") as file:
                self._first_token_only = bool(json.load(file).get("pooling_mode_cls_token"))
        probe = self.embed("What tells one model from another is what it makes of a text.")
        self.width = len(probe)
        self.identity = blake2b(probe.tobytes(), digest_size=16).digest()

    def can_read(self, text: str) -> bool:
        """Tell whether the model knows most of the words. An English one only adds noise to Chinese."""
        tokens = self._tokens(text)
        return tokens.count(self._unknown) < len(tokens) * _MOST_UNKNOWN

    def _tokens(self, text: str) -> list[int]:
        return self._tokenizer.encode(text[:_CHARS].encode(errors="replace").decode()).ids

    def embed(self, text: str) -> Weights:
        """Return the text's unit-length embedding.

        Texts are not batched, since a quantised model's answer would then depend on the others.
        """
        ids = np.array([self._tokens(text)], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = np.atleast_2d(self._session.run(None, {name: given[name] for name in self._inputs})[0][0])
        pooled = output[0] if self._first_token_only else output.mean(axis=0)
        vector: Weights = (pooled / (np.linalg.norm(pooled) or 1)).astype(np.float32)
        return vector


@lru_cache(maxsize=1)
def load_model(name: str, home: str) -> Model:
    """Load the model in a folder (which may be relative to `home`) or on the hub. Raises SettingsError."""
    try:
        folder = os.path.join(home, os.path.expanduser(name))
        is_folder = os.path.isdir(folder) or os.path.isabs(name) or name.startswith((".", "~"))
        return Model(folder if is_folder else _fetch(name))
    except ImportError as error:
        raise SettingsError(t("search.needs_extra")) from error
    except Exception as error:  # the three libraries' errors have no other base in common
        raise SettingsError(
            t("search.bad_model", name=name, cause=str(error).strip().split("\n")[0])
        ) from error


def _weights_in(folder: str) -> str | None:
    """Return the path of the preferred ONNX file in the folder, or None."""
    return next(filter(os.path.isfile, (os.path.join(folder, name) for name in _WEIGHTS)), None)


def _fetch(name: str) -> str:
    """Return the model's folder in the hub's cache, downloading it only if it is not there yet."""
    from huggingface_hub import list_repo_files, snapshot_download, try_to_load_from_cache

    if isinstance(tokenizer := try_to_load_from_cache(name, _TOKENIZER), str):
        folder = os.path.dirname(tokenizer)
        if _weights_in(folder):
            return folder
    offered = list_repo_files(name)
    weights = [file for file in _WEIGHTS if file in offered][:1]
    return str(snapshot_download(name, allow_patterns=[*weights, _TOKENIZER, _POOLING]))
