"""Opening a local model: identity, limits and errors."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import weakref
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from holoeval.records import Image, InputError, Message, Request
from tests.support.tiny_models import TEMPLATE, answers, ask, assert_same, open_local, save_tiny_model

COMMIT = "1" * 40


@pytest.fixture
def folder(tiny_folder, tmp_path):
    return shutil.copytree(tiny_folder, tmp_path / "model")


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def run_python(code, **environment):
    opening = "from tests.support.tiny_models import *\n"
    root = Path(__file__).parents[3]
    return subprocess.run(
        [sys.executable, "-c", opening + code],
        cwd=root,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_cached_model_opens_offline_without_torch_and_runs_in_silence(folder, tmp_path, closed_port):
    repository = tmp_path / "hub" / "models--owner--tiny"
    shutil.copytree(folder, repository / "snapshots" / COMMIT)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(COMMIT)
    done = run_python(
        "import sys; model = open_local('owner/tiny'); print(model.identity, 'torch' in sys.modules)\n"
        "print(answers(model, [ask('x', max_tokens=2)])[0].usage.output_tokens)\n"
        "try: open_local('owner/other')\n"
        "except ValueError as error: print(error)",
        HF_HUB_CACHE=str(tmp_path / "hub"),
        HF_ENDPOINT=f"http://127.0.0.1:{closed_port}",
        NO_PROXY="127.0.0.1",
    )
    assert done.stderr == ""
    opened, written, missing = done.stdout.splitlines()
    assert (COMMIT in opened, opened.endswith("False"), written) == (True, True, "2")
    assert "not in the cache" in missing


def test_unknown_and_gated_models_are_told_apart(tmp_path):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(401)
            self.send_header("X-Error-Code", "GatedRepo" if "gated" in self.path else "RepoNotFound")
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        done = run_python(
            "for name in ('owner/gated', 'owner/unknown', 'not a/valid/name'):\n"
            "    try: open_local(name)\n"
            "    except ValueError as error: print(error)",
            HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}",
            HF_HOME=str(tmp_path),
            HF_HUB_OFFLINE="0",
            HF_TOKEN="",
            NO_PROXY="127.0.0.1",
        )
        hub.shutdown()
    gated, unknown, invalid = done.stdout.splitlines()
    assert "accept its terms" in gated
    assert "check the spelling" in unknown
    assert "check the spelling" in invalid
    assert done.stderr == ""


def test_a_missing_extra_is_named(tiny_folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match="'local' extra"):
        open_local(tiny_folder)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dtype": "int3"}, "--dtype"),
        ({"device": "tpu"}, "--device"),
        ({"device": "cuda:99"}, "no device 'cuda:99'"),
        ({"chat": True}, "no chat template"),
    ],
)
def test_bad_settings_are_refused_on_opening(tiny_folder, settings, message):
    with pytest.raises(InputError, match=message):
        open_local(tiny_folder, **settings)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "is not a folder"),
        (lambda folder: (folder / "config.json").unlink(), "no config.json"),
        (lambda folder: (folder / "config.json").write_text("{"), "did not load"),
        (lambda folder: (folder / "model.safetensors").write_text("torn"), "did not load"),
        (lambda folder: [path.unlink() for path in folder.glob("tokenizer*")], "tokenizer"),
        (lambda folder: edit(folder / "config.json", num_hidden_layers=3), "would be random"),
        (lambda folder: edit(folder / "config.json", architectures=["BertForMaskedLM"]), "writes no text"),
        (
            lambda folder: edit(folder / "config.json", model_type="own", auto_map={"AutoConfig": "a.B"}),
            "never runs",
        ),
    ],
)
def test_a_spoiled_folder_gives_one_line(folder, spoil, message):
    spoil(folder)
    with pytest.raises(InputError, match=message) as raised:
        answers(open_local(folder), [ask("x", "y")])
    assert "\n" not in str(raised.value)


def test_identity_follows_all_that_decides_replies(folder):
    first = open_local(folder).identity
    (folder / "results.json").write_text("{}")
    assert open_local(folder, label="other").identity == first
    identities = [first, open_local(folder, dtype="bf16").identity, open_local(folder, version="2").identity]
    identities.append(open_local(save_tiny_model(folder, seed=1)).identity)
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    chat, text = open_local(folder), open_local(folder, chat=False)
    assert (chat.chat, text.chat) == (True, False)
    assert len({*identities, chat.identity, text.identity}) == 6


def test_sizes_and_too_long_prompts_need_no_weights(folder):
    (folder / "model.safetensors").unlink()
    model = open_local(folder)
    results = answers(model, [ask("x" * 399, max_tokens=2), ask("x" * 399, "y", "yy")])
    assert [result.cause for result in results] == ["too_long"] * 2
    assert model.estimate_prompt_tokens(ask("cab")) == 2
    assert (model.architecture().layers, model.architecture().width) == (2, 32)
    assert model.describe().items() >= {"dtype": "float32", "device": "cpu", "chat_template": "none"}.items()
    with pytest.raises(InputError, match="--max-tokens"):
        answers(model, [ask("x", max_tokens=400)])


def test_a_request_may_fill_the_window_and_reasoning_stays_inside_it(tmp_path):
    model = open_local(save_tiny_model(tmp_path, "gpt2", template="{{ messages[0].content }}<think>"))
    (reply,) = answers(model, [ask("x" * 390, max_tokens=1, reasoning_allowance=50)])
    assert (reply.usage.prompt_tokens, reply.usage.output_tokens, reply.finish) == (397, 3, "length")


def test_the_models_own_end_tokens_count_and_its_sampling_settings_do_not(tiny, folder):
    request = ask("x", max_tokens=6, logprobs=True)
    (expected,) = answers(tiny, [request])
    edit(folder / "generation_config.json", do_sample=True, temperature=5.0, repetition_penalty=0.01)
    model = open_local(folder)
    assert_same(model.engine().plain.answer(model.job(0, request)), expected)
    edit(folder / "generation_config.json", eos_token_id=list(range(300)))
    (reply,) = answers(open_local(folder), [request])
    assert (reply.text, reply.finish) == ("", "stop")


def test_an_empty_option_fails_and_an_image_is_refused(tiny):
    assert "empty" in answers(tiny, [ask("x", "y", "")])[0].message
    with pytest.raises(InputError, match="images"):
        answers(tiny, [Request((Message("user", (Image("0", "image/png"),)),), max_tokens=1)])


def test_release_frees_the_weights_and_the_next_call_loads_them(tiny):
    (before,) = answers(tiny, [ask("x", "y")])
    network = weakref.ref(tiny.engine()._network)
    tiny.release()
    assert network() is None
    assert_same(answers(tiny, [ask("x", "y")])[0], before)
