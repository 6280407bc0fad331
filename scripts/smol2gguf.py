"""Convert SmolLM2 from Hugging Face's bf16 safetensors to an 8-bit GGUF file, without torch.

Usage: smol2gguf.py REPO OUT.gguf. Needs the packages gguf and huggingface_hub.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download

SETTINGS = ("config", "tokenizer", "tokenizer_config")
Q8 = gguf.GGMLQuantizationType.Q8_0


def write_architecture(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def write_tokenizer(writer, tokenizer, chat_template):
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat_template)


def read_tensors(path):
    raw = np.memmap(path, np.uint8, "r")
    body = 8 + int(raw[:8].view("<u8")[0])
    header = json.loads(raw[8:body].tobytes())
    header.pop("__metadata__", None)
    for key, entry in header.items():
        if entry["dtype"] != "BF16":
            sys.exit(f"{key} is {entry['dtype']}, but only BF16 can be converted.")
        start, end = (body + offset for offset in entry["data_offsets"])
        bits = np.asarray(raw[start:end]).view("<u2").astype(np.uint32) << 16
        yield key, bits.view(np.float32).reshape(entry["shape"])


def write_tensors(writer, config, path):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for key, tensor in read_tensors(path):
        if "q_proj" in key or "k_proj" in key:  # llama.cpp interleaves the halves of a rotary head.
            heads = config["num_attention_heads" if "q_proj" in key else "num_key_value_heads"]
            tensor = tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        name = names.get_name(key, try_suffixes=(".weight",))
        if tensor.ndim == 1:
            writer.add_tensor(name, tensor)
        else:
            writer.add_tensor(name, gguf.quantize(tensor, Q8), raw_dtype=Q8)


def convert(repo, out):
    files = ["model.safetensors", *(f"{name}.json" for name in SETTINGS)]
    folder = Path(snapshot_download(repo, allow_patterns=files))
    config, tokenizer, chat = (json.loads((folder / f"{name}.json").read_bytes()) for name in SETTINGS)
    writer = gguf.GGUFWriter(out, "llama")
    writer.add_name(repo)
    write_architecture(writer, config)
    write_tokenizer(writer, tokenizer, chat["chat_template"])
    write_tensors(writer, config, folder / "model.safetensors")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(*sys.argv[1:])
