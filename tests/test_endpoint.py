"""The OpenAI-compatible client, against a real server and a mock that fails on purpose, both on loopback."""

import json
import logging
import os
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import urlopen

import pandas as pd
import pytest

from arasent import ArasentError, InputError
from arasent.cli import main
from arasent.models import endpoint
from arasent.models.endpoint import UNPARSED, EndpointClassifier
from arasent.models.language.connection import KEY_VARIABLE
from arasent.models.language.hosted_tuning import submit_job, wait_for_job, write_training_file
from arasent.neural.encoders import load_pretrained

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
KEY = "test-key-0123456789"


def completion(content, **message):
    return 200, {"choices": [{"index": 0, "message": {"role": "assistant", "content": content, **message}}]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, server = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(), self.server
        with server.lock:
            server.seen.append((self.path, self.headers, body))
            server.open += 1
            server.most = max(server.most, server.open)
            answer = server.script.pop(0) if server.script else completion("Positive.")
        time.sleep(1 if answer == "hang" else server.delay)
        with server.lock:
            server.open -= 1
        if answer != "hang":
            self.send_response(answer[0])
            for name, value in {"Content-Type": "application/json", "retry-after-ms": 1, "Location": "/moved"}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer[1] if isinstance(answer[1], bytes) else json.dumps(answer[1]).encode())

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mock(empty_cache, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        vars(server).update(script=[], seen=[], lock=threading.Lock(), open=0, most=0, delay=0)
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def classifier(mock, **options):
    return EndpointClassifier(mock.url, "a-model", **{"concurrency": 1} | options).fit()


def test_requests_are_bounded_estimated_and_made_once(mock, capsys):
    mock.delay, texts, model = 0.05, [f"تعليق {number % 12}" for number in range(24)], classifier(mock, concurrency=3)
    assert model.estimate(texts).requests == 12 and not mock.seen
    assert model.predict(texts).tolist() == model.predict(texts).tolist() == ["positive"] * 24
    assert (len(mock.seen), model.estimate(texts).requests) == (12, 0) and 1 < mock.most <= 3
    assert capsys.readouterr().err.count("12 requests, of about") == 1


@pytest.mark.parametrize("failure", [(429, {}), (500, {}), "hang"])
def test_a_passing_failure_is_retried(mock, failure):
    mock.script = [failure, completion("negative")]
    assert classifier(mock, timeout=0.3).predict(["سيء"]).tolist() == ["negative"] and len(mock.seen) == 2


def test_a_lasting_failure_stops_the_run_and_keeps_what_was_paid_for(mock):
    mock.script, texts = [completion("negative"), *[(500, {})] * 3], list("abcdef")
    with pytest.raises(ArasentError, match="InternalServerError"):
        classifier(mock, retries=2).predict(texts)
    assert len(mock.seen) == 4
    assert classifier(mock).predict(texts).tolist() == ["negative", *["positive"] * 5] and len(mock.seen) == 9


def cut_off(content):
    return 200, {"choices": [{"finish_reason": "length", "message": {"role": "assistant", "content": content}}]}


def rejection(message):
    return 400, {"error": {"message": message}}


def rate_limit(delay):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
    return 429, [{"error": {"code": 429, "message": "Quota exceeded for this model.", "details": details}}]


def sent_options(mock):
    bodies = [json.loads(body) for *_, body in mock.seen]
    return [{name: body[name] for name in body.keys() - {"model", "messages"}} for body in bodies]


@pytest.mark.parametrize("content", [None, "", "\n", "<think>\nThe writer seems"])
def test_a_reply_that_is_all_thinking_is_an_error_and_is_not_cached(mock, content):
    mock.script = [cut_off(content), completion("<think>It is not positive.</think>\n\nnegative")]
    with pytest.raises(ArasentError, match="reasoning model"):
        classifier(mock).predict(["a", "b"])
    assert classifier(mock).predict(["a"]).tolist() == ["negative"] and len(mock.seen) == 2


def test_rejected_options_are_adapted_once_for_the_whole_run(mock):
    mock.script = [
        rejection("Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        rejection("Unsupported value: 'temperature' does not support 0 with this model."),
    ]
    assert classifier(mock).predict(["a", "b"]).tolist() == ["positive"] * 2
    assert sent_options(mock) == [
        {"temperature": 0, "max_tokens": 16},
        {"temperature": 0, "max_completion_tokens": 2048},
        {"max_completion_tokens": 2048},
        {"max_completion_tokens": 2048},
    ]
    assert classifier(mock).estimate(["a", "b"]).requests == 0


def test_any_option_is_sent_and_a_rejection_that_we_cannot_mend_is_explained(mock):
    mock.script = [rejection("top_k is not an option here")]
    with pytest.raises(ArasentError, match="top_k is not an option here"):
        classifier(mock, options={"top_k": 1}).predict(["a"])
    assert sent_options(mock) == [{"top_k": 1}]
    with pytest.raises(InputError, match="dictionary"):
        classifier(mock, options="top_k=1")


def test_a_rate_limit_is_waited_out_for_as_long_as_it_asks(mock, monkeypatch, capsys):
    waits, stopped = [], threading.Event()
    stopped.wait = waits.append
    monkeypatch.setattr(endpoint, "Patience", partial(endpoint.Patience, stopped=stopped))
    mock.script = [rate_limit("37s"), rate_limit("300.5s")]
    assert classifier(mock).predict(["a"]).tolist() == ["positive"]
    assert waits == [37, 300.5] and len(mock.seen) == 3
    assert "Quota exceeded for this model." in capsys.readouterr().err


def test_a_lasting_rate_limit_keeps_the_services_message(mock):
    mock.script = [rate_limit("0.01s")] * 3
    with pytest.raises(ArasentError, match=r"RateLimitError: Quota exceeded for this model.*Lower concurrency"):
        classifier(mock, retries=2).predict(["a", "b"])
    assert len(mock.seen) == 3


def test_another_requests_failure_ends_a_wait(mock):
    mock.script = [rate_limit("3600s"), (404, {})]
    with pytest.raises(ArasentError, match="NotFoundError"):
        classifier(mock, concurrency=2).predict(["a", "b"])


def test_refusals_and_rambling_are_counted_and_never_guessed(mock, capsys):
    filtered = 400, {"error": {"code": "content_filter", "message": "filtered"}}
    mock.script = [completion(None, refusal="No."), filtered, completion("It is not positive"), (200, {"choices": []})]
    assert classifier(mock).predict(list("abcde")).tolist() == [*[UNPARSED] * 4, "positive"]
    assert "4 of 5 replies name no label" in capsys.readouterr().err


@pytest.mark.parametrize("answer", [(200, b"<html>"), (200, {"page": 1}), (307, {}), (404, {})])
def test_another_kind_of_server_is_an_error_and_a_redirect_is_not_followed(mock, answer):
    mock.script = [answer]
    with pytest.raises(ArasentError, match=r"[Cc]heck the address"):
        classifier(mock).predict(["a"])
    assert [path for path, *_ in mock.seen] == ["/v1/chat/completions"]


def test_the_key_reaches_the_server_and_nothing_else(mock, empty_cache, caplog, capsys, monkeypatch):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("OPENAI_ORG_ID", "another-services-account")
    mock.script = [completion(f"your key is {KEY}"), (401, {"error": {"message": f"{KEY} is wrong"}})]
    with pytest.raises(ArasentError, match=KEY_VARIABLE) as caught:
        (model := classifier(mock)).predict(["a", "b"])
    assert mock.seen[0][1]["Authorization"] == f"Bearer {KEY}" and "another" not in str(mock.seen[0][1])
    stored = [path.read_bytes().decode("latin-1") for path in empty_cache.rglob("*.pickle")]
    assert stored and KEY not in str(
        [*stored, caught.getrepr(style="native"), caplog.text, capsys.readouterr(), vars(model)]
    )


def test_openais_own_key_is_never_sent(mock, monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    classifier(mock).predict(["a"])
    assert KEY not in str(mock.seen[0][1])


@pytest.mark.parametrize("url", [None, "", "127.0.0.1:8000", "http://me:secret@127.0.0.1/v1"])
def test_there_is_no_default_endpoint(url):
    with pytest.raises(InputError, match="An endpoint is"):
        EndpointClassifier(url, "a-model").fit()


def test_a_job_is_uploaded_submitted_and_awaited(mock, tmp_path):
    file = write_training_file(["حلو", "وحش"], ["positive", "negative"], tmp_path / "train.jsonl")
    states = [{"status": "queued"}, {"status": "running"}, {"status": "succeeded", "fine_tuned_model": "ft:mine"}]
    mock.script = [(200, body) for body in ({"id": "file-1"}, {"id": "job-1"}, *states)]
    assert wait_for_job(mock.url, submit_job(mock.url, "a-model", file), pause=0) == "ft:mine"
    upload, job, *polls = mock.seen
    assert file.read_text() in upload[2] and json.loads(job[2]) == {
        "model": "a-model",
        "training_file": "file-1",
        "seed": 0,
    }
    assert [path for path, *_ in polls] == ["/v1/fine_tuning/jobs/job-1"] * 3


def test_a_job_is_never_created_twice_and_its_failure_is_explained(mock, tmp_path):
    file = write_training_file(["حلو", "وحش"], ["positive", "negative"], tmp_path / "train.jsonl")
    mock.script = [(200, {"id": "file-1"}), (500, {}), (200, {"status": "failed", "error": {"message": "too few"}})]
    with pytest.raises(ArasentError, match="InternalServerError"):
        submit_job(mock.url, "a-model", file)
    with pytest.raises(ArasentError, match="too few"):
        wait_for_job(mock.url, "job-1")


def test_an_endpoint_fills_in_the_papers_row(mock, tmp_path):
    hosted = ["-p", "endpoint", mock.url, "-p", "tuned_model", "ft:gpt-4o:mine", "-p", "protocols", "published"]
    hosted += ["-p", "endpoint_options", "reasoning_effort=low,seed=7", "-p", "endpoint_concurrency", "1"]
    mock.delay = 0.01
    assert main(["reproduce", "--only", "language_models", *hosted, "--out", str(tmp_path / "run")]) == 0
    card = pd.read_csv(tmp_path / "run/scorecard.csv").query("paper == 'code_switching' and item == 'table-4'")
    assert Counter(card.dropna(subset="claimed").verdict) == {"stand-in": 1, "not-run": 1}
    request = json.loads(mock.seen[0][2])
    assert (request["reasoning_effort"], request["seed"], mock.most) == ("low", 7, 1) and "max_tokens" not in request
    assert not [path for path in (tmp_path / "run").rglob("*.*") if KEY.encode() in path.read_bytes()]


@pytest.fixture
def server():
    load_pretrained("AutoModelForCausalLM", SMOL), load_pretrained("AutoTokenizer", SMOL)  # the server stays offline
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", "--host", "127.0.0.1", "--port", str(port)]
    options = ["--device", "cpu", "--dtype", "float32"]
    with subprocess.Popen([*command, *options], env=os.environ | {"HF_HUB_OFFLINE": "1"}) as process:
        try:
            for _ in range(240):
                assert process.poll() is None
                try:
                    urlopen(f"http://127.0.0.1:{port}/health").close()
                    break
                except OSError:
                    time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def test_a_real_server_gives_the_models_own_greedy_reply(server, empty_cache):
    model = EndpointClassifier(server, SMOL, timeout=300, options={"temperature": 0, "max_tokens": 4}).fit()
    texts = ["الفيلم amazing", "boring جدا"]
    replies, tokenizer = model.replies(texts), load_pretrained("AutoTokenizer", SMOL)
    messages = model.prompt_.messages(model.prompt_.question(texts[0]))
    tokens = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
    written = load_pretrained("AutoModelForCausalLM", SMOL).generate(**tokens, max_new_tokens=4, do_sample=False)
    assert (
        replies[0].strip()
        == tokenizer.decode(written[0, tokens["input_ids"].shape[1] :], skip_special_tokens=True).strip()
    )
    assert all(replies) and set(model.predict(texts)) <= {*model.classes_, UNPARSED}
