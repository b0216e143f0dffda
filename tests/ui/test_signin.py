"""Signing in at an OpenID Connect provider on loopback, and what each user can then reach."""

from pathlib import Path

import httpx2
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

SECRET = "the-secret-of-the-page"
USERS = {
    "nurse": {"email": "Nurse@Ward.example", "email_verified": True},
    "planner": {"email": "planner@town.example", "groups": ["planning"]},
    "stranger": {"email": "stranger@elsewhere.example", "email_verified": True},
    "unverified": {"email": "someone@ward.example", "email_verified": False},
}


@pytest.fixture
def address(serve, monkeypatch):
    from oidc_provider_mock import User, run_server_in_thread

    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")  # The provider's own demand for https.
    users = [User(sub=sub, claims=claims) for sub, claims in USERS.items()]
    with run_server_in_thread(user_claims=users, require_nonce=True) as provider:
        yield serve(
            issuer=f"http://localhost:{provider.server_port}",
            client_id="page",
            client_secret=SECRET,
            allow=["@ward.example", "group:planning"],
        )


@pytest.fixture
def sign_in(visit, address):
    def press_at_the_provider(button):
        user = visit(address)
        user.page.goto(address)
        user.page.get_by_role("link", name="Sign in").click()
        user.page.get_by_role("button", name=button, exact=True).first.click()
        return user

    return press_at_the_provider


def test_two_users_at_once_see_only_their_own_runs(sign_in, address, hold, tmp_path):
    nurse, planner = sign_in("nurse"), sign_in("planner")
    expect(nurse.page.get_by_text("Nurse@Ward.example")).to_be_visible()
    _, released = hold(lambda call: call.role == "generator")
    hers = nurse.propose("Improve this", "Bed 4 is free.").get_attribute("data-run")
    nurse.press("Run")
    planner.propose("Improve this", "Lot 9 is zoned.")
    planner.press("Run")
    nurse.stage("live")
    planner.stage("live")

    def reach_for_her_run():
        for path in ("panel/{}", "download/run/{}/result", "download/run/{}/report"):
            assert planner.page.request.get(f"{address}/{path.format(hers)}").status == 404

    reach_for_her_run()
    released.set()
    expect(nurse.stage("ended").locator(".ca-text")).to_contain_text("Bed 4")
    expect(planner.stage("ended").locator(".ca-text")).to_contain_text("Lot 9")
    reach_for_her_run()
    planner.tab.locator(".actions [name=run]").evaluate("(field, id) => field.value = id", hers)
    planner.press("Delete")
    expect(planner.alert).to_contain_text("There is no such run")
    for user in (nurse, planner):
        user.go_to("Past runs")
        expect(user.tab.get_by_role("button", name="passed")).to_have_count(1)
    assert "Bed 4" not in planner.page.content()

    result = f"{address}/download/run/{hers}/result"
    copied = {cookie["name"]: cookie["value"] for cookie in nurse.page.context.cookies(address)}
    assert httpx2.get(result, cookies=copied, trust_env=False).text.startswith("Bed 4")
    nurse.page.get_by_role("button", name="Sign out").click()
    expect(nurse.page.get_by_role("link", name="Sign in")).to_be_visible()
    assert httpx2.get(result, cookies=copied, trust_env=False).status_code == 401
    stores = list(Path(tmp_path, "store", "runs.db-users").glob("*.db*"))
    assert len([file for file in stores if file.suffix == ".db"]) == 2
    assert not any(SECRET.encode() in file.read_bytes() for file in stores if file.is_file())


def test_those_who_are_not_on_the_list_stay_outside(sign_in, address):
    for button, told in [
        ("stranger", "stranger@elsewhere.example may not use this page"),
        ("unverified", "someone@ward.example may not use this page"),
        ("Deny", "The sign-in was refused"),
    ]:
        user = sign_in(button)
        expect(user.page.get_by_role("alert")).to_contain_text(told)
        event = user.page.request.post(
            f"{address}/gradio_api/run/predict", data={"fn_index": 0}, headers={"origin": address}
        )
        assert event.status == 401
