import re

import pytest
from markupsafe import escape

from cofire.worker.store.tables import AttemptRow, KeyRow

NEW = {"password": "another long password", "again": "another long password"}
MARKUP = """=1+1 <img src=x onerror="alert(1)"> ' {{ 7*7 }}"""


def shown_secret(answer):
    return re.search(r'value="([^"]+)" class="secret"', answer.text)[1].removeprefix("http://localhost")


def sign_in(lab, name, password, path="/login", address="127.0.0.1"):
    client = lab.client("stranger")
    return client, client.post(path, data={"name": name, "password": password}, environ_base={"REMOTE_ADDR": address})


def signed_in(client, **options):
    return client.get("/api/v1/trash", **options).status_code == 200


def test_a_stranger_is_sent_to_sign_in_and_then_back(lab):
    login = lab.client("stranger").get("/runs/abc?tab=atlas", headers={"Accept": "text/html"}).location
    client, answer = sign_in(lab, " OWNER ", lab.password, login)
    assert answer.location == "/runs/abc?tab=atlas" and signed_in(client)
    assert "HttpOnly" in answer.headers["Set-Cookie"] and "SameSite=Lax" in answer.headers["Set-Cookie"]


@pytest.mark.parametrize(
    "target", ["//other.example", "https://other.example", "/%5Cother.example", "/%09/other.example"]
)
def test_signing_in_never_leads_to_another_site(lab, target):
    assert sign_in(lab, "owner", lab.password, f"/login?next={target}")[1].location == "/"


def test_signing_out_ends_the_session_for_a_copied_cookie_too(lab):
    client, copy = lab.client("owner"), lab.client("owner")
    client.post("/logout")
    assert not signed_in(client) and not signed_in(copy)


def test_wrong_passwords_are_throttled_without_shutting_out_the_owner_elsewhere(lab):
    assert [sign_in(lab, "owner", "wrong")[1].status_code for _ in range(6)] == [403] * 5 + [429]
    assert sign_in(lab, "owner", lab.password)[1].status_code == 429
    assert signed_in(sign_in(lab, "owner", lab.password, address="127.0.0.2")[0])
    with lab.services.store.write() as session:
        session.query(AttemptRow).update({"created": AttemptRow.created - 901})
    assert signed_in(sign_in(lab, "owner", lab.password)[0])


def test_an_invitation_works_once(lab):
    link = shown_secret(lab.client("admin").post("/people/invitations", data={"label": ""}))
    guest = lab.client("stranger")
    assert "is taken" in guest.post(link, data={"name": "Owner"} | NEW).text
    assert "at least 10" in guest.post(link, data={"name": "Guest", "password": "short", "again": "short"}).text
    assert "differ" in guest.post(link, data={"name": "Guest"} | NEW | {"again": "x"}).text
    guest.post(link, data={"name": "Guest"} | NEW)
    assert [one["id"] for one in guest.get("/api/v1/recordings").json] == [lab.shared.recording]
    assert guest.get("/people").status_code == 403
    assert lab.client("stranger").post(link, data={"name": "Second"} | NEW).status_code == 404


def test_an_invitation_expires_and_can_be_revoked(lab):
    people, admin = lab.services.people, lab.people["admin"]
    revoked, expired = people.invite(admin), people.invite(admin)
    lab.client("admin").post(f"/people/invitations/{people.invitations(admin)[0].id}/revoke")
    assert [lab.client("stranger").get(f"/join/{link}").status_code for link in (revoked, expired)] == [404, 200]
    with lab.services.store.write() as session:
        session.query(KeyRow).update({"expires": KeyRow.expires - 8 * 86400})
    assert lab.client("stranger").get(f"/join/{expired}").status_code == 404


def test_a_reset_or_a_changed_password_ends_other_sessions(lab):
    link = shown_secret(lab.client("admin").post("/people/reset", data={"name": "owner"}))
    client = lab.client("stranger")
    client.post(link, data={"name": "admin"} | NEW)
    assert "<strong>owner</strong>" in client.get("/account").text
    assert not signed_in(lab.client("owner")) and not signed_in(sign_in(lab, "owner", lab.password)[0])

    other = sign_in(lab, "owner", NEW["password"])[0]
    assert client.post("/account/password", data={"old": "wrong"} | NEW).status_code == 400 and signed_in(other)
    client.post("/account/password", data={"old": NEW["password"]} | NEW)
    assert signed_in(client) and not signed_in(other)


def test_a_token_acts_as_its_owner_until_revoked_or_disabled(lab):
    first, second = (shown_secret(lab.client("owner").post("/account/tokens", data={"label": "rig"})) for _ in range(2))

    def works(token):
        answer = lab.client("stranger").get(
            f"/api/v1/runs/{lab.private.run}", headers={"Authorization": f"Bearer {token}"}
        )
        return answer.status_code == 200

    key = lab.services.accounts.tokens(lab.people["owner"])[0]
    lab.client("member").post(f"/account/tokens/{key.id}/revoke")
    assert works(first) and works(second) and not works(first[:-1])
    assert first not in repr(lab.rows("keys")) and lab.password not in repr(lab.rows("users"))
    lab.client("owner").post(f"/account/tokens/{key.id}/revoke")
    assert not works(first) and works(second)

    lab.client("admin").post("/people/standing", data={"name": "owner", "disabled": "yes"})
    assert not works(second) and not signed_in(lab.client("owner"))
    assert not signed_in(sign_in(lab, "owner", lab.password)[0])
    assert lab.client("admin").post("/people/standing", data={"name": "admin", "admin": "no"}).status_code == 400


def test_sharing_can_be_taken_back_from_those_who_are_looking(lab):
    owner, member, run = lab.client("owner"), lab.client("member"), f"/api/v1/runs/{lab.private.run}"
    page, holder = f"/share/{lab.private.recording}?run={lab.private.run}", lab.client("stranger")
    assert holder.get(shown_secret(owner.get(page))).location == f"/runs/{lab.private.run}"
    owner.post(page, data={"sharing": "lab"})
    member.patch(run, json={"notes": "Seen by all"})
    assert [client.get(run).json["notes"] for client in (owner, member, holder)] == ["Seen by all"] * 3

    owner.post(page, data={"link": "revoke"})
    owner.post(page, data={"link": "make"})
    owner.post(page, data={"sharing": "private"})
    assert [client.get(run).status_code for client in (owner, member, holder)] == [200, 404, 401]


def test_names_stay_text_on_the_plain_pages(lab):
    services, owner, client = lab.services, lab.people["owner"], lab.client("stranger")
    client.post(f"/join/{services.people.invite(lab.people['admin'])}", data={"name": MARKUP} | NEW)
    services.people.invite(lab.people["admin"], MARKUP)
    services.accounts.create_token(owner, MARKUP)
    for target in (lab.private, lab.shared):
        services.recordings.rename(owner, target.recording, MARKUP)
    services.recordings.delete(owner, lab.shared.recording)
    pages = [client.get("/status"), lab.client("admin").get("/people"), sign_in(lab, MARKUP, "wrong")[1]]
    pages += map(lab.client("owner").get, ("/account", "/trash", f"/share/{lab.private.recording}"))
    for page in pages:
        assert escape(MARKUP) in page.text and "<img" not in page.text
