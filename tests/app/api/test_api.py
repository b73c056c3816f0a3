"""The REST API of a running server, used as a script would."""

import csv
import http.client
import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import requests
from clients import Rest
from openapi_spec_validator import validate

from cofire.app.cli import main
from cofire.core.readers import native


@pytest.fixture
def call(server):
    def call(method, path, expected=200, **options):
        answer = requests.request(method, f"{server.url}/api/v1{path}", timeout=120, **options)
        assert answer.status_code == expected, answer.text
        return answer.json() if answer.content else None

    return call


def test_the_documented_script_gets_what_the_command_line_writes(server, small_recording, tmp_path):
    script = re.search(r"```python\n(.*?)```", (Path(__file__).parents[3] / "docs/api.md").read_text(), re.S)[1]
    native.write(small_recording, tmp_path / "recording.npz")
    subprocess.run(
        [sys.executable, "-c", script.replace("http://127.0.0.1:8050", server.url)], cwd=tmp_path, check=True
    )
    assert main(["fit", str(tmp_path / "recording.npz"), "--out", str(tmp_path / "local"), "--seed", "1"]) == 0
    for name in ("membership.csv", "summary.json"):
        assert (tmp_path / name).read_bytes() == (tmp_path / "local" / name).read_bytes()
    with np.load(tmp_path / "result.npz") as served, np.load(tmp_path / "local/result.npz") as local:
        np.testing.assert_equal(dict(served), dict(local))


def test_an_upload_resumes_after_its_connection_is_cut(server, call, small_recording, wait_until):
    native.write(small_recording, file := io.BytesIO())
    content = file.getvalue()
    upload = call("POST", "/uploads", 201, json={"name": "C:\\rig\\..\\day 1.npz", "size": len(content)})
    path = f"/uploads/{upload['id']}"
    call("PUT", path, data=content[:1000])

    cut = http.client.HTTPConnection("127.0.0.1", server.config.port)
    cut.request("PUT", f"/api/v1{path}?offset=1000", content[1000:1500], {"Content-Length": "1000"})
    cut.close()
    assert call("GET", path)["received"] == 1000
    assert "Only 1,000 of" in call("POST", "/recordings", 400, json={"upload": upload["id"]})["error"]
    assert "Continue from byte 1000" in call("PUT", f"{path}?offset=2000", 400, data=content[2000:])["error"]
    call("PUT", f"{path}?offset=1000", 400, data=content)  # more than was announced
    call("PUT", f"{path}?offset=500", data=content[500:])

    recording = call("POST", "/recordings", 201, json={"upload": upload["id"]})
    assert recording["name"] == "day 1"
    wait_until(lambda: call("GET", f"/recordings/{recording['id']}")["state"] == "ready")
    np.testing.assert_equal(
        server.services.recordings.load(server.actor, recording["id"]).counts, small_recording.counts
    )


def test_follow_cancel_delete_and_restore(server, call, small_recording, wait_until):
    settings = {"settings": {"draws": 100_000, "chains": 2}}
    run = call("POST", f"/recordings/{server.recording(small_recording)}/runs", 201, json=settings)
    path = f"/runs/{run['id']}"
    wait_until(lambda: any(call("GET", f"{path}/traces")["chains"]))
    assert "no result" in call("GET", f"{path}/files/result.npz", 400)["error"]
    assert call("POST", f"{path}/cancel")["state"] == "cancelled"
    whole = max(call("GET", f"{path}/traces")["chains"], key=len)
    assert max(call("GET", f"{path}/traces?start=3")["chains"], key=len)[:5] == whole[3:8]

    call("DELETE", path, 204)
    call("GET", path, 404)
    assert run["id"] in [item["id"] for item in call("GET", "/trash")]
    call("POST", f"/trash/{run['id']}/restore", 204)
    assert call("GET", path)["state"] == "cancelled"


def test_every_export_of_the_page_is_offered(server, call, small_recording):
    rest, recording = Rest(server), server.recording(small_recording)
    run = f"/runs/{server.run(recording, draws=100)}"
    starts = {
        "files/tables.xlsx": b"PK",
        "files/result.mat": b"MATLAB",
        "files/result.nc": b"\x89HDF",
        "files/clusters.csv": b"cluster,name",
        "figures/atlas.pdf": b"%PDF",
        "figures/scatter.csv?neuron=1&neuron=2": b"trial,bin",
    }
    for path, start in starts.items():
        assert rest.download(f"{run}/{path}").startswith(start)
    sizes = [
        int(row[1])
        for row in list(csv.reader(rest.download(f"{run}/files/decoding.csv?size=3").decode().splitlines()))[1:]
    ]
    assert max(sizes) == 3
    assert "Select two neurons" in call("GET", f"{run}/figures/scatter.svg", 404)["error"]
    assert "atlas" in call("GET", f"{run}/figures/atlas.jpg", 404)["error"]
    assert "result.mat" in call("GET", f"{run}/files/result.xls", 404)["error"]
    power = rest.wait(f"/jobs/{rest.post(f'/recordings/{recording}/jobs/power')['id']}")
    assert rest.download(f"/jobs/{power['id']}/figures/power.png").startswith(b"\x89PNG")


def test_the_overview_agrees_with_the_membership_table(server, call, small_recording):
    run = f"/runs/{server.run(server.recording(small_recording), draws=100)}"
    call("PUT", f"{run}/clusters/2", 204, json={"name": "Late"})
    overview = call("GET", f"{run}/overview")
    rows = list(csv.DictReader(Rest(server).download(f"{run}/files/membership.csv").decode().splitlines()))
    places = {neuron: (str(one["number"]), one["verdict"]) for one in overview["clusters"] for neuron in one["members"]}
    assert places == {row["neuron"]: (row["cluster"], row["verdict"]) for row in rows if row["status"] == "member"}
    assert overview["alone"] == [row["neuron"] for row in rows if row["status"] == "alone"]
    assert len(overview["finding"]) == 3 and overview["clusters"][1]["name"] == "Late"


def test_mistakes_are_told_in_a_sentence(server, call, small_recording):
    runs = f"/recordings/{server.recording(small_recording)}/runs"
    assert "settings.chains" in call("POST", runs, 400, json={"settings": {"chains": 0}})["error"]
    assert "setings" in call("POST", runs, 400, json={"setings": {}})["error"]
    assert "JSON" in call("POST", runs, 400, data=b"{")["error"]
    assert "limit is 50 GB" in call("POST", "/uploads", 400, json={"name": "a.nwb", "size": 10**15})["error"]
    assert "is empty" in call("POST", "/uploads", 400, json={"name": "a.csv", "size": 0})["error"]
    call("GET", "/runs/%00", 404)
    call("GET", "/no/such/route", 404)


def test_the_openapi_document_is_valid_and_shown(server, call):
    document = call("GET", "/openapi.json")
    validate(document)
    page = requests.get(f"{server.url}/api").text
    assert "/recordings/{recording_id}/runs" in document["paths"] and all(path in page for path in document["paths"])
