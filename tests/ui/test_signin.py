"""Signing in at an OpenID Connect provider on loopback, and what each user can then reach."""

import json
import shutil
import subprocess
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


@pytest.fixture(scope="module")
def provider_script(tmp_path_factory):
    assert shutil.which("npm"), "These tests need Node and npm."
    folder = tmp_path_factory.mktemp("provider")
    install = "npm install --no-package-lock --no-audit --no-fund --ignore-scripts --prefix ."
    subprocess.run([*install.split(), "oidc-provider@8.8.1"], cwd=folder, check=True)
    return shutil.copy(Path(__file__).with_name("provider.mjs"), folder)


@pytest.fixture
def address(serve, provider_script):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["node", provider_script], **pipes) as node:
        client = {"client_id": "page", "client_secret": SECRET}
        issuer = node.stdout.readline().strip()
        address = serve(issuer=issuer, allow=["@ward.example", "group:planning"], **client)
        client["redirect_uris"] = [f"{address}/signed-in"]
        print(json.dumps({"client": client, "accounts": USERS}), file=node.stdin, flush=True)
        assert node.stdout.readline() == "ready\n"
        yield address


@pytest.fixture
def sign_in(visit, address):
    def at_the_provider(login):
        user = visit(address)
        user.page.goto(address)
        user.page.get_by_role("link", name="Sign in").click()
        if login is None:
            user.page.get_by_role("link", name="Cancel").click()
            return user
        user.page.get_by_placeholder("Enter any login").fill(login)
        user.page.get_by_placeholder("and password").fill("any")
        user.page.get_by_role("button", name="Sign-in").click()
        user.page.get_by_role("button", name="Continue").click()
        return user

    return at_the_provider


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
    nurse.page.get_by_role("link", name="Sign in").click()
    # The provider still knows her, but the next person at this computer must give a password.
    expect(nurse.page.get_by_placeholder("and password")).to_be_visible()
    assert httpx2.get(result, cookies=copied, trust_env=False).status_code == 401
    stores = list(Path(tmp_path, "store", "runs.db-users").glob("*.db*"))
    assert len([file for file in stores if file.suffix == ".db"]) == 2
    assert not any(SECRET.encode() in file.read_bytes() for file in stores if file.is_file())


def test_those_who_are_not_on_the_list_stay_outside(sign_in, address):
    for login, told in [
        ("stranger", "stranger@elsewhere.example may not use this page"),
        ("unverified", "someone@ward.example may not use this page"),
        (None, "The sign-in was refused"),
    ]:
        user = sign_in(login)
        expect(user.page.get_by_role("alert")).to_contain_text(told)
        event = user.page.request.post(
            f"{address}/gradio_api/run/predict", data={"fn_index": 0}, headers={"origin": address}
        )
        assert event.status == 401
