import gzip
import os
import sys

import httpx2
import pytest
from website import Page, die, flood, hang, redirect, trickle

from context_agent import InputError
from context_agent._support.errors import ConnectionFault
from context_agent.sources import web
from context_agent.sources.reading import read_source

HTML = {"Content-Type": "text/html"}
ARTICLE = """<head><meta charset="utf-8"><title>Doses</title><style>p {}</style></head>
<nav>Home</nav><script>track()</script><h2>Café</h2>
<p>Under 10<sup>9</sup>, see <a href="/x">the table</a>.</p><p hidden>Old</p>
<table><tr><th>Age</th><th>mg</th></tr><tr><td>6</td><td>250</td></tr></table>""".encode()
READABLE = (
    "Doses\n\n## Café\n\nUnder 10^9, see the table.\n\n| Age | mg |\n| --- | --- |\n| 6 | 250 |"
)


async def test_a_page_is_its_readable_text_served_or_saved(site, read_file):
    site.pages |= {"/old": redirect("/new"), "/new": Page(ARTICLE, headers=HTML)}
    for source in (await read_source(f"{site.url}/old"), await read_file("a.HTM", ARTICLE)):
        assert (source.text, "pictures" in source.left_out) == (READABLE, True)


async def test_values_keep_their_columns_without_end_tags_and_below_a_merged_cell(read_file):
    page = b"<table><tr><th>Work<th>Fee<tr><td rowspan=2>Deck<td>40<tr><td>55<tr><td>Shed<td>9"
    rows = (await read_file("a.html", page)).text.splitlines()
    assert rows[2:] == ["| Deck | 40 |", "| ↑ | 55 |", "| Shed | 9 |"]


@pytest.mark.parametrize(
    ("page", "ending"),
    [
        ("<table><tr><th>a|b<th>c<tr><td>1<td>2", "| a\\|b | c |\n| --- | --- |\n| 1 | 2 |"),
        ("<table><tr><th>am<th>pm<tr><td colspan=2>5 mg", "| 5 mg | ← |"),
        ("<table><tr><td>a<td rowspan=2>b<tr><td>c", "| a | b |\n| --- | --- |\n| c | ↑ |"),
        ("<ol type=a><li>One<li value=4>Four<ul><li>Dot</ul></ol>", "a. One\nd. Four\n   - Dot"),
        ("<ol reversed type=I><li>Two<li>One</ol>", "II. Two\nI. One"),
        ('<p>In <strike>30</strike><b style="display: none">7</b>14 days', "In ~~30~~14 days"),
    ],
)
async def test_a_page_reads_as_a_browser_shows_it(read_file, page, ending):
    assert (await read_file("a.html", page.encode())).text.endswith(ending)


async def test_a_page_with_a_main_part_says_that_the_rest_is_left_out(read_file):
    source = await read_file("a.html", b"<title>Fees</title><main>Pay</main><p>Advert")
    assert (source.text, "all but the main part" in source.left_out) == ("Fees\n\nPay", True)


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("", "cp1252"), ("iso-8859-1", "cp1252"), ("iso-8859-1", "utf-8"), ("cp1250", "cp1250")],
)
async def test_a_page_reads_the_same_under_any_usual_label(read_file, label, encoding):
    page = f'<meta charset="{label}"><p>The café takes “€5” a day.'.encode(encoding)
    assert (await read_file("a.html", page)).text == "The café takes “€5” a day."


@pytest.mark.parametrize("charset", ["utf-8", "shift_jis", "utf-16"])
async def test_text_is_read_in_the_charset_that_the_server_names(site, charset):
    headers = {"Content-Type": f"text/plain; charset={charset}"}
    site.pages["/"] = Page("用量は5です\r\n".encode(charset), headers=headers)
    assert (await read_source(site.url)).text == "用量は5です\n"


async def test_a_query_is_sent_and_never_shown(site):
    site.pages["/a?keyword=fees&design=2"] = b"text"
    assert (await read_source(f"{site.url}/a?keyword=fees&design=2")).name == f"{site.url}/a?…"


@pytest.mark.parametrize(
    ("page", "said"),
    [
        (Page(status=404), "answered 404"),
        (die, "Cannot reach"),
        (flood, "more than 20 MB"),
        (Page(gzip.compress(b" " * 21_000_000, 1), headers={"Content-Encoding": "gzip"}), "20 MB"),
        (Page(b"not gzip", headers={"Content-Encoding": "gzip"}), "DecodingError"),
        (Page(b"a b " * 600_000), "limit of 2 MB"),
        (redirect("/"), "redirects more than 5 times"),
        (Page(b""), "is empty"),
        (Page(b"\x89PNG\r\n\x1a\n\0\0\0\r"), "is not text"),
        (Page(b"<script>draw()</script>", headers=HTML), "may need JavaScript"),
        (Page(b"<div>" * 1500 + b"a", headers=HTML), "nested too deeply"),
    ],
)
async def test_a_failing_server_costs_one_clear_error(site, page, said):
    site.pages["/"] = page
    with pytest.raises(InputError, match=said):
        await read_source(site.url)


@pytest.mark.parametrize("page", [hang, trickle])
async def test_a_server_that_never_finishes_is_left(site, monkeypatch, page):
    monkeypatch.setattr(web, "MAX_SECONDS", 0.1)
    site.pages["/"] = page
    with pytest.raises(InputError, match=r"did not answer within 0\.1 s"):
        await read_source(site.url)


@pytest.mark.parametrize("url", ["file:///notes.txt", "http://", "https://me:secret@/a"])
async def test_only_a_full_web_address_is_fetched(url):
    with pytest.raises(InputError, match=r"^A URL must be a full address"):
        await read_source(url)


async def test_a_page_without_the_extra_names_it(read_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "context_agent.sources.html", None)
    with pytest.raises(InputError, match="needs the 'documents' extra"):
        await read_file("a.html", ARTICLE)


@pytest.fixture
def asked():
    return []


@pytest.fixture
async def redirecting(asked):
    """A client with no network, to which every host answers with a redirect to its `to`."""

    def answer(request):
        asked.append(request.url.host)
        return httpx2.Response(302, headers={"Location": request.url.params["to"]})

    async with httpx2.AsyncClient(transport=httpx2.MockTransport(answer)) as client:
        yield client


async def test_a_remote_page_cannot_redirect_to_this_machine(redirecting, asked):
    with pytest.raises(ConnectionFault, match="is not followed"):
        await web.get(redirecting, httpx2.URL("https://a.example/?to=http://127.0.0.1/"))
    assert asked == ["a.example"]


async def test_local_only_holds_through_a_redirect(redirecting, asked):
    os.environ["CONTEXT_AGENT_LOCAL_ONLY"] = "1"
    with pytest.raises(InputError, match="CONTEXT_AGENT_LOCAL_ONLY"):
        await web.get(redirecting, httpx2.URL("http://127.0.0.1/?to=https://a.example/"))
    assert asked == ["127.0.0.1"]


async def test_staying_on_a_server_means_staying_encrypted(redirecting, asked):
    with pytest.raises(ConnectionFault, match="is not followed"):
        await web.get(redirecting, httpx2.URL("https://a.example/?to=http://a.example/"), stay=True)
    assert asked == ["a.example"]
