"""Put llama.cpp's server and SmolLM2's model file under .tools/, for `pytest -m llama_server`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOOLS = Path(__file__).resolve().parent.parent / ".tools"
MODEL_FILE = TOOLS / "smollm2.gguf"


def install_server() -> None:
    prefix = TOOLS / "llama"
    if (prefix / "bin" / "llama-server").exists() or shutil.which("llama-server"):
        return
    if not shutil.which("micromamba"):
        sys.exit("Neither llama-server nor micromamba is on PATH: install one of them.")
    package = "llama.cpp=*=cpu*" if sys.platform == "linux" else "llama.cpp"
    subprocess.run(
        ["micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", package], check=True
    )


def read_json(name: str) -> dict:
    return json.loads(Path(hf_hub_download(MODEL, name)).read_text(encoding="utf-8"))


def add_shape(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_file_type(gguf.LlamaFileType.ALL_F32)


def add_tokenizer(writer: gguf.GGUFWriter, config: dict) -> None:
    tokenizer = read_json("tokenizer.json")
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read_json("tokenizer_config.json")["chat_template"])


def interleave_halves(weights: np.ndarray, heads: int) -> np.ndarray:
    """Transformers rotates each head's first half against its second; llama.cpp rotates adjacent rows."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_weights(writer: gguf.GGUFWriter, config: dict) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        weights = tensor.float().numpy()
        if ".q_proj." in name:
            weights = interleave_halves(weights, config["num_attention_heads"])
        elif ".k_proj." in name:
            weights = interleave_halves(weights, config["num_key_value_heads"])
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), weights)


def write_model_file() -> None:
    if MODEL_FILE.exists():
        return
    config = read_json("config.json")
    unfinished = MODEL_FILE.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, config)
    add_weights(writer, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(MODEL_FILE)


if __name__ == "__main__":
    TOOLS.mkdir(exist_ok=True)
    install_server()
    write_model_file()
