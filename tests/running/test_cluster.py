import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import holoeval
from holoeval.records import Message, Request
from holoeval.running.cluster import Cluster, placement, shards
from tests.support.planted import cases, write_csv
from tests.support.tiny_models import save_tiny_model

OPTIONS = {"metrics": "accuracy,calibration,robustness", "shots": 1, "max_tokens": 4, "quiet": True}


def run_and_kill_a_worker(folder):
    """In a process of its own, since Ray reads its settings as it is imported."""
    collect, killed = Cluster._collect, []

    def kill_the_first_to_finish(cluster, call, worker, losses):
        import ray

        assert ray.util.get_node_ip_address() == "127.0.0.1"
        if not killed:
            # Frozen now and killed shortly, so that it dies holding the next batch.
            killed.append(ray.get(worker.ready.remote()))
            os.kill(killed[0], signal.SIGSTOP)
            threading.Timer(2, os.kill, (killed[0], signal.SIGKILL)).start()
        return collect(cluster, call, worker, losses)

    Cluster._collect = kill_the_first_to_finish
    model = {"tiny": f"hf/{folder / 'tiny'}"}
    results = holoeval.evaluate(
        folder / "cases.csv", model, ray="local", ray_workers=2, out=folder / "ray", **OPTIONS
    )
    (folder / "requests.json").write_text(json.dumps(results.to_dict()["requests"]))


@pytest.mark.skipif(sys.platform == "win32", reason="kills a worker with signals")
def test_a_real_cluster_that_loses_a_worker_gives_the_results_of_one_process(tmp_path):
    write_csv(tmp_path / "cases.csv", cases(8))
    model = {"tiny": f"hf/{save_tiny_model(tmp_path / 'tiny', max_position_embeddings=1024)}"}
    code = (
        f"from pathlib import Path; import {__name__} as t; t.run_and_kill_a_worker(Path({str(tmp_path)!r}))"
    )
    ran = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    assert ran.stderr.count("A Ray worker was lost") == 1
    alone = holoeval.evaluate(tmp_path / "cases.csv", model, out=tmp_path / "alone", **OPTIONS)
    assert json.loads((tmp_path / "requests.json").read_text()) == alone.to_dict()["requests"]
    spread, alone = (list(holoeval.load(tmp_path / name).items()) for name in ("ray", "alone"))
    assert [(r.prompt, r.reply, r.score) for r in spread] == [(r.prompt, r.reply, r.score) for r in alone]
    assert len({row.reply for row in spread}) > 1


def test_shards_keep_shared_prefixes_together_and_lose_nothing():
    requests = [Request((Message.of("user", f"{'abcd'[n % 4]} {n}"),)) for n in range(40)]
    cut = shards(requests, workers=2)
    assert sorted(position for shard in cut for position in shard) == list(range(40))
    assert [{requests[position].prompt[0] for position in shard} for shard in cut] == [
        {letter} for letter in "abcd"
    ]


@pytest.mark.parametrize(
    ("nodes", "wanted", "expected"),
    [
        ([{"CPU": 8}, {"CPU": 16}, {}], None, (2, {"num_cpus": 8})),
        ([{"CPU": 8}], 3, (3, {"num_cpus": 2})),
        ([{"CPU": 2}], 4, (4, {"num_cpus": 0.5})),
        ([{"CPU": 8, "GPU": 2}, {"CPU": 8, "GPU": 1}, {"CPU": 4}], None, (3, {"num_gpus": 1, "num_cpus": 0})),
        ([{"CPU": 8, "GPU": 1}], 2, (2, {"num_gpus": 0.5, "num_cpus": 0})),
    ],
)
def test_workers_fit_the_cluster(nodes, wanted, expected):
    assert placement(nodes, wanted) == expected
