"""Usage: convert.py OUTPUT.gguf

Writes SmolLM2-135M-Instruct with only its first layer and one attention head. That model talks nonsense, but it is
fast, and the server's tokenizer, slots, cache, usage and errors stay real.
"""

import json
import struct
import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# llama-server caps a slot at the length that the model claims, and the true 8,192 is below the tests' window.
CONTEXT_LENGTH = 32_768


def read_tensors(path):
    """The tensors of a bfloat16 safetensors file as float32, without the layers after the first."""
    data = path.read_bytes()
    (size,) = struct.unpack_from("<Q", data)
    for name, entry in json.loads(data[8 : 8 + size]).items():
        if name == "__metadata__" or (".layers." in name and ".layers.0." not in name):
            continue
        assert entry["dtype"] == "BF16", f"{name} is {entry['dtype']}"
        start, end = entry["data_offsets"]
        halves = np.frombuffer(data, "<u2", (end - start) // 2, 8 + size + start)
        yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def first_head(part, weights, size):
    """What the first attention head uses of a tensor."""
    if part in ("q_proj", "k_proj"):
        # llama.cpp rotates neighbouring rows, where the original pairs the head's two halves.
        return weights[:size].reshape(2, size // 2, -1).swapaxes(0, 1).reshape(size, -1)
    if part == "v_proj":
        return weights[:size]
    return weights[:, :size] if part == "o_proj" else weights


def add_tokenizer(writer, config, tokenizer):
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def convert(source, output):
    config = json.loads((source / "config.json").read_bytes())
    head_size = config["hidden_size"] // config["num_attention_heads"]
    writer = gguf.GGUFWriter(output, "llama")
    writer.add_block_count(1)
    writer.add_context_length(CONTEXT_LENGTH)
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(1)
    writer.add_head_count_kv(1)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    add_tokenizer(writer, config, json.loads((source / "tokenizer.json").read_bytes()))

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, 1)
    for name, weights in read_tensors(source / "model.safetensors"):
        kept = first_head(name.split(".")[-2], weights, head_size)
        stored = np.ascontiguousarray(kept, np.float32 if kept.ndim == 1 else np.float16)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        snapshot_download(MODEL, allow_patterns=["config.json", "tokenizer.json", "model.safetensors"], local_dir=folder)
        convert(Path(folder), sys.argv[1])
