import sys

import pytest

from context_agent.cli.page import main
from context_agent.ui.settings import PageSettings

SIGN_IN = "--issuer https://id.example --client-id page --allow @ward.example"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--host 0.0.0.0", "users must sign in. Give --issuer, --client-id, --allow, --url"),
        ("--host ::", "users must sign in"),
        ("--url https://page.example", "Give --issuer, --client-id, --allow."),
        (
            "--issuer https://id.example --client-id page",
            "Sign-in is only partly set up. Give --allow.",
        ),
        (f"{SIGN_IN} --url http://page.example", "Begin --url with https://"),
        (f"{SIGN_IN} --url https://page.example/ours", "Give --url with no path"),
        (SIGN_IN.replace("https", "http"), "Begin --issuer with https://"),
        (f"{SIGN_IN} --allow ward.example", "'ward.example' is not an email"),
        (
            f"{SIGN_IN} -m openai:a --store postgresql://",
            "each user gets a SQLite file. Give --store",
        ),
    ],
)
def test_the_page_does_not_start_where_anyone_could_enter(flags, message, cli, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["context-agent-ui", *flags.split()])
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == 2
    assert message in " ".join(capsys.readouterr().err.split())


def test_it_listens_on_loopback_by_default():
    assert PageSettings.of().address(7860) == "http://127.0.0.1:7860"


@pytest.mark.parametrize(
    ("claims", "enters"),
    [
        ({"email": "Head@Town.example", "email_verified": True}, True),
        ({"email": "clerk@town.example", "email_verified": True}, False),
        ({"email": "a@ward.example", "email_verified": "true"}, True),
        ({"email": "a@ward.example", "email_verified": "false"}, False),
        ({"email": "a@ward.example"}, False),
        ({"email": "a@backward.example", "email_verified": True}, False),
        ({"email": "a@ward.example@else.example", "email_verified": True}, False),
        ({"email": "group:night", "email_verified": True}, False),
        ({"groups": ["day", "night"]}, True),
        ({"sub": "7"}, True),
    ],
)
def test_who_is_on_the_list(claims, enters):
    from context_agent.ui.signin import is_allowed

    allow = PageSettings.of(allow="head@town.example, @ward.example, group:night, sub:7").allow
    assert is_allowed({"sub": "1"} | claims, allow) is enters
