"""The HTML page, in headless Chromium. It needs `pine-conform` and `chromium` on the PATH."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

Result = dict[str, object]
MARKUP = '</script><img src=x onerror="document.title=1">'
LARGE = "repeated/lua-item"


def result(case: str, status: str, covers: str, level: str = "must", **more: object) -> Result:
    made: Result = {"case": case, "storage": "row", "level": level, "status": status, "title": f"Title of {case}"}
    if status in ("fail", "known"):
        diff = f"-right\n+wrong in {case}\n" + " more\n" * 300
        made |= {"failure": {"summary": f"{case} is wrong", "diff": diff}, "reproduce": f"pine-conform run {case}"}
    return made | {"covers": covers.split()} | more


GO = [
    result("sort/a", "fail", "SORT-1"),
    result("sort/b-with-a-very-long-name/and-another-long-part", "fail", "SORT-1"),
    result("sort/c", "stale", "SORT-1"),
    result("sort/d", "pass", "SORT-1"),
    result("value/big", "known", "VALUE-3", causes=["int64-rounded"]),
    result("value/polite", "fail", "VALUE-3 LUA-36", "should"),
]
JAVA = [result(str(one["case"]), "pass", "SORT-1") | {"covers": one["covers"], "level": one["level"]} for one in GO]


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])


class Reader:
    """A browser tab, and a folder for the page that it shows."""

    def __init__(self, page: Page, folder: Path) -> None:
        self.page, self.folder, self.panel = page, folder, page.get_by_role("dialog")

    def open(self, address: str = "", error: str | None = None, **engines: list[Result]) -> Page:
        for name, results in engines.items():
            report = {"format": 1, "engine": name, "profile": "nullable", "results": results, "error": error}
            (self.folder / name).write_text(json.dumps(report))
        subprocess.run(["pine-conform", "report", *engines, "--html", "page.html"], cwd=self.folder, check=True)
        self.page.goto("about:blank")
        self.page.goto((self.folder / "page.html").as_uri() + address)
        return self.page

    def cause(self, name: str) -> Locator:
        return self.page.get_by_role("link", name=name).first

    def cell(self, requirement: str) -> Locator:
        return self.page.get_by_role("row", name=requirement).get_by_role("link").first


@pytest.fixture
def reader(browser: Browser, tmp_path: Path) -> Iterator[Reader]:
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page = context.new_page()
    errors: list[str] = []
    page.on("pageerror", lambda error: errors.append(str(error)))
    yield Reader(page, tmp_path)
    context.close()
    assert errors == []


def test_a_run_with_a_baseline_opens_on_its_causes(reader: Reader) -> None:
    page = reader.open(go=[one for one in GO if one["status"] in ("known", "pass")])
    expect(reader.cause("int64-rounded")).to_contain_text("1 case, mustGo and C++ read")
    expect(page.get_by_role("table")).to_have_count(0)


def test_a_run_with_no_failure_opens_on_its_requirements(reader: Reader) -> None:
    expect(reader.open(java=JAVA).get_by_role("row", name="SORT-1")).to_contain_text("4 pass")


def test_a_cause_opens_to_its_own_case_with_its_requirement_and_diff(reader: Reader) -> None:
    reader.open(go=GO)
    reader.cause("int64-rounded").click()
    for part in ["+wrong in value/big", "VALUE-3 An int64 keeps all 64 bits", "Cause: int64-rounded"]:
        expect(reader.panel).to_contain_text(part)


def test_a_cell_opens_to_the_case_that_was_searched_for_and_leads_to_the_others(reader: Reader) -> None:
    page = reader.open("#view=requirements", go=GO)
    reader.cell("SORT-1").click()
    reader.panel.get_by_text("4 cases of SORT-1").click()
    reader.panel.get_by_text("sort/c").click()
    expect(reader.panel.get_by_role("heading").first).to_have_text("Title of sort/c")
    page.keyboard.press("Escape")
    page.get_by_label("Search").fill("sort/b")
    reader.cell("SORT-1").click()
    expect(reader.panel).to_contain_text("+wrong in sort/b")


def test_a_generated_case_is_shown(reader: Reader) -> None:
    reader.open(f"#on=go&case={LARGE}", go=[result(LARGE, "fail", "LUA-6")])
    for part in ['"transform_by_lua"', f"pine-conform show {LARGE}"]:
        expect(reader.panel).to_contain_text(part)


def test_each_number_counts_the_status_beside_it_and_follows_the_filters(reader: Reader) -> None:
    page = reader.open("#view=requirements", go=GO)
    card = page.get_by_role("listitem")
    expect(reader.cell("SORT-1")).to_contain_text("2 fail 1 stale 1 pass")
    expect(card).to_contain_text("3 fail 1 stale 1 known 1 pass")
    page.get_by_label("Level").select_option("must")
    page.get_by_label("Status").select_option("fail")
    expect(page.get_by_role("rowheader")).to_have_count(1)
    expect(reader.cell("SORT-1").locator(".count")).to_have_text(["2 fail"])
    expect(card.locator(".count")).to_have_text(["2 fail"])
    page.get_by_role("link", name="Causes").click()
    expect(page.locator("summary")).to_have_text(["Failures on go 2 cases"])


def test_before_and_after_say_what_broke_and_what_was_fixed(reader: Reader) -> None:
    page = reader.open(before=[*JAVA[:4], GO[4]], after=[*GO[:4], JAVA[4]])
    expect(page.locator("#changes")).to_contain_text("2 cases broke and 1 was fixed")
    expect(page.locator("details[open] > summary")).to_have_text(["Broke 2 cases", "Fixed 1 case"])
    reader.cause("int64-rounded").click()
    expect(reader.panel.get_by_role("link")).to_have_text(["before known", "after pass"])


def test_an_address_names_its_case_and_engine_whatever_the_columns(reader: Reader) -> None:
    page = reader.open(go=GO, java=JAVA)
    reader.cause("int64-rounded").click()
    address = page.evaluate("location.hash")
    reader.open(address, java=JAVA, go=GO)
    expect(reader.panel).to_contain_text("+wrong in value/big")
    reader.open(address, java=JAVA)
    expect(reader.panel).to_contain_text("no result for value/big on go")


def test_reload_and_back_keep_the_place(reader: Reader) -> None:
    page = reader.open(go=GO)
    page.get_by_label("Search").press_sequentially("sort/")
    page.get_by_label("Level").select_option("must")
    reader.cause("SORT-1").click()
    page.reload()
    expect(reader.panel).to_contain_text("+wrong in sort/a")
    page.go_back()
    expect(reader.panel).to_be_hidden()
    expect(page.get_by_label("Search")).to_have_value("sort/")
    expect(page.get_by_label("Level")).to_have_value("must")
    page.go_back()
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value("")
    expect(reader.cause("int64-rounded")).to_be_visible()


def test_the_keyboard_alone_copies_a_command(reader: Reader) -> None:
    page = reader.open(go=GO)
    for name in ["SORT-1", "Copy"]:
        for _ in range(12):
            if page.evaluate("document.activeElement.textContent").startswith(name):
                break
            page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(reader.panel).to_be_visible()
    expect(reader.panel.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "pine-conform run sort/a"
    page.keyboard.press("Escape")
    expect(reader.cause("SORT-1")).to_be_focused()
    page.keyboard.press("Enter")
    expect(reader.panel).to_be_visible()


def test_a_phone_needs_no_scrolling_for_the_command_and_keeps_names_whole(reader: Reader) -> None:
    reader.page.set_viewport_size({"width": 360, "height": 640})
    for view in ["causes", "requirements"]:
        page = reader.open(f"#view={view}&text=sort/b", go=GO, java=JAVA, cpp=JAVA, python=JAVA)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    reader.cell("SORT-1").click()
    expect(reader.panel.get_by_role("button", name="Copy")).to_be_in_viewport()
    assert reader.panel.evaluate("panel => panel.scrollWidth") == 360
    heights = reader.panel.locator(".id span").evaluate_all("parts => parts.map(part => part.offsetHeight)")
    assert len(heights) == 3 and len(set(heights)) == 1


def test_dark_mode_is_dark(reader: Reader) -> None:
    body = reader.open(go=GO).locator("body")
    expect(body).to_have_css("background-color", "rgb(247, 248, 250)")
    reader.page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", "rgb(16, 19, 24)")


def test_the_error_of_a_run_is_shown_and_outside_text_stays_text(reader: Reader) -> None:
    page = reader.open(error=f"it died: {MARKUP}", go=[result(MARKUP, "fail", "SORT-1", reason=MARKUP)])
    expect(page.get_by_role("listitem")).to_contain_text(f"it died: {MARKUP}")
    reader.cause("SORT-1").click()
    expect(reader.panel).to_contain_text(f"+wrong in {MARKUP}")
    expect(page.locator("img")).to_have_count(0)
