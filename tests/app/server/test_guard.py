"""Every route and every Dash callback, walked as each kind of person."""

import inspect
import itertools
import json

import pytest
from dash import Dash, Input
from flask import Flask

from cofire.app.server import create_app
from cofire.app.server.guard import Rule, rule

PEOPLE = ("stranger", "link holder", "holder of another link", "member", "admin", "owner")
MEMBERS = {"member", "admin", "owner"}
OPEN = {"/healthz", "/login", "/logout", "/join/<secret>", "/link/<secret>", "/static/<name>", "/api"}
OPEN |= {"/api/v1/openapi.json"}
DASH_OWN = Rule("visitor", None, None)  # its index page, scripts and layout hold no one's data
NAMES = {"files": "summary.json", "figures": "coclustering.json", "live": "coclustering"}


def admitted(need, shared):
    """Written out apart from the server's own logic."""
    editors = MEMBERS if shared else {"owner"}
    return {
        "anyone": set(PEOPLE),
        "visitor": set(PEOPLE) - {"stranger"},
        "member": MEMBERS,
        "admin": {"admin"},
        "view": editors | {"link holder"},
        "edit": editors,
        "manage": {"owner"},
    }[need]


def routes(app):
    for url in app.url_map.iter_rules():
        view = app.view_functions[url.endpoint]
        is_dash = view.__module__.startswith("dash.") or url.endpoint.startswith("_dash_assets")
        for method in sorted(url.methods - {"HEAD", "OPTIONS"}):
            yield method, url, DASH_OWN if is_dash else getattr(view, "rule", None)


def callbacks(app):
    app.test_client().get("/healthz")  # Dash collects some callbacks at the first request
    return {key: entry for key, entry in app.extensions["dash"].callback_map.items() if "callback" in entry}


def without_rule(app):
    unruled = [
        entry["callback"].__name__ for entry in callbacks(app).values() if not hasattr(entry["callback"], "rule")
    ]
    return unruled + [url.rule for _, url, declared in routes(app) if not declared]


def test_everything_declares_a_rule(lab):
    assert not without_rule(lab.app)
    assert {url.rule for _, url, declared in routes(lab.app) if declared.need == "anyone"} == OPEN
    assert len(callbacks(lab.app)) > 10


def test_a_missing_rule_is_noticed():
    app = Flask(__name__)
    app.extensions["dash"] = dash = Dash(server=app, suppress_callback_exceptions=True)
    dash.layout = []
    app.get("/forgotten")(lambda: "")
    dash.callback(Input("button", "n_clicks"))(lambda clicks: None)
    assert {"/forgotten", "<lambda>"} <= set(without_rule(app))
    with pytest.raises(TypeError):
        rule("view", run="misspelt")(lambda run_id: None)


def walk(lab, who, shared, requests):
    """Each request is a label, a rule, and a function of a client and whether to press the buttons."""
    target, other = (lab.shared, lab.private) if shared else (lab.private, lab.shared)
    link = {"link holder": target.link, "holder of another link": other.link}.get(who)
    faults = []

    def theirs():
        return [
            row for rows in lab.rows("recordings", "runs") for row in rows if row[0] in (target.recording, target.run)
        ]

    before = theirs()
    for label, declared, send in requests(target):
        allowed = who in admitted(declared.need, shared)
        aimed = declared.run or declared.recording
        answer = send(lab.client(who, link), not (allowed and aimed and who != "owner"))
        refused = answer.status_code in (401, 403) or b"nothing here that you may see" in answer.data
        if not allowed and not refused:
            faults.append(f"{label} lets them in ({answer.status_code})")
        if allowed and aimed and refused:
            faults.append(f"{label} keeps them out ({answer.status_code})")
        if answer.status_code >= 500 and not label.startswith("POST /_dash"):  # that is sent with no callback here
            faults.append(f"{label} fails")
        if who not in admitted("view", shared) and target.secret.encode() in answer.data:
            faults.append(f"{label} shows the recording")
        if who != "owner" and target.link.encode() in answer.data:
            faults.append(f"{label} shows the link")
        if who not in admitted("edit", shared) and theirs() != before:
            faults.append(f"{label} changes the recording")
        answer.close()
        if not label.startswith("GET"):
            lab.reset()
    assert not faults


@pytest.mark.parametrize(("who", "shared"), list(itertools.product(PEOPLE, (False, True))))
def test_routes(lab, who, shared):
    def requests(target):
        ids = {"recording_id": target.recording, "run_id": target.run, "job_id": target.job, "item_id": target.run}
        ids |= {"number": 1, "role": "events"}
        for method, url, declared in routes(lab.app):
            if url.rule.startswith("/_dash-component-suites"):
                path = "/_dash-component-suites/dash/html/dash_html_components.min.js"
            else:
                name = next((name for part, name in NAMES.items() if f"/{part}/" in url.rule), "x")
                path = url.build({key: ids.get(key, name) for key in url.arguments})[1]
            fields = {"upload": "x"} if method == "PUT" and "<role>" in url.rule else {}
            body = {"json": fields} if path.startswith("/api/") else {"data": {"sharing": "lab"}}
            yield (
                f"{method} {url.rule}",
                declared,
                lambda client, _, m=method, p=path, b=body: client.open(p, method=m, **b),
            )

    walk(lab, who, shared, requests)


def callback_request(key, entry, target, path, press):
    declared = entry["callback"].rule
    dependencies = [*entry["inputs"], *entry["state"]]
    named = dict(zip(inspect.signature(entry["callback"]).parameters, dependencies, strict=False))
    holder = named.get(declared.run or declared.recording)

    def concrete(component):
        """None stands for a pattern that matches many components."""
        if isinstance(component, str) and not component.startswith("{"):
            return component
        parts = json.loads(component) if isinstance(component, str) else component
        parts = {name: json.loads(v.to_json()) if hasattr(v, "to_json") else v for name, v in parts.items()}
        return None if ["ALL"] in parts.values() else {k: "x" if isinstance(v, list) else v for k, v in parts.items()}

    def given(dependency):
        component, prop = concrete(dependency["id"]), dependency["property"]
        value = {"n_clicks": int(press), "tick": 1, "pathname": path}.get(prop)
        if dependency is holder:
            value = target.run if declared.run else target.recording
        elif component in ("run-id", "recording-id"):
            value = target.run if component == "run-id" else target.recording
        return {"id": component, "property": prop, "value": value} if component else []

    def wanted(output):
        component = concrete(output.component_id)
        return {"id": component, "property": output.component_property} if component else []

    outputs = entry["output"]
    return {
        "output": key,
        "outputs": list(map(wanted, outputs)) if isinstance(outputs, list) else wanted(outputs),
        "inputs": list(map(given, entry["inputs"])),
        "state": list(map(given, entry["state"])),
        "changedPropIds": [f"{one['id']}.{one['property']}" for one in entry["inputs"]][-1:],
    }


@pytest.mark.parametrize(("who", "shared"), list(itertools.product(PEOPLE, (False, True))))
def test_callbacks(lab, who, shared):
    def requests(target):
        for key, entry in callbacks(lab.app).items():
            is_router = any(one["property"] == "pathname" for one in entry["inputs"])
            for path in ["/", f"/recordings/{target.recording}", f"/runs/{target.run}"] if is_router else [""]:

                def send(client, press, arguments=(key, entry, target, path)):
                    return client.post("/_dash-update-component", json=callback_request(*arguments, press))

                yield (
                    f"{entry['callback'].__module__}.{entry['callback'].__name__} {path}",
                    entry["callback"].rule,
                    send,
                )

    walk(lab, who, shared, requests)


def test_the_walk_reaches_real_pages(lab):
    key, entry = next(pair for pair in callbacks(lab.app).items() if pair[1]["callback"].__name__ == "route")
    request = callback_request(key, entry, lab.private, f"/runs/{lab.private.run}", True)
    for client in (lab.client("owner"), lab.client("stranger", lab.private.link)):
        assert "Zq7private notes" in client.post("/_dash-update-component", json=request).text


def test_a_server_without_accounts_hears_only_its_own_pages(services):
    client, demo = create_app(services).test_client(), "/api/v1/recordings/demo"
    for host in ("localhost:8050", "127.0.0.1:8050", "[::1]:8050"):
        assert client.get("/api/v1/runs", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200
    for host in ("other.example", "localhost.other.example:8050", "127.0.0.1.other.example", ""):
        assert client.get("/", headers={"Host": host}).status_code == 403
    for headers in ({"Origin": "http://other.example"}, {"Origin": "null"}, {"Origin": "http://localhost:9"}):
        assert client.get("/api/v1/runs", headers=headers).status_code == 403
        assert client.post(demo, headers=headers).status_code == 403
    assert client.post(demo, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert client.get("/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200  # a link that was followed
    assert client.get("/api/v1/recordings").json == []


def test_another_site_cannot_use_a_members_cookie(lab):
    answer = lab.client("owner").delete(f"/api/v1/runs/{lab.private.run}", headers={"Origin": "https://other.example"})
    assert answer.status_code == 403
    assert lab.client("owner").get(f"/api/v1/runs/{lab.private.run}").status_code == 200
