import re
from pathlib import Path

import pytest
from browser import chromium
from conftest import build, catena, figures, run, simulate
from imax_c import PLUS_ONE, PUT, program

CONV = ["conv", "--input", "1x18x122x122", "--weights", "16x18x3x3"]


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_page(browser):
    """Opens r.html offline. No test may see an error, a dialog or a request for anything else."""
    troubles = []
    context = browser.new_context(offline=True)

    def open_it():
        page = context.new_page()
        for event in ("pageerror", "console", "dialog"):
            page.on(event, troubles.append)
        page.on("request", lambda request: request.url.endswith("/r.html") or troubles.append(request))
        page.goto(Path("r.html").resolve().as_uri())
        return page

    yield open_it
    context.close()
    assert troubles == []


def numbers(text):
    return [int(digits.replace(",", "")) for digits in re.findall(r"\d[\d,]*", text)]


def test_the_page_gives_the_verdict_the_figures_and_a_next_step_that_helps(open_page):
    result = figures(*CONV, "--report", "r.html")
    page = open_page()
    assert re.search(r"ms on imax2, bound by execution; the result agrees with the CPU's", page.inner_text("#verdict"))
    shown = {row.split()[0]: numbers(row)[0] for row in page.locator("#phases tr").all_inner_texts()}
    assert shown == result["cycles"]
    advised = figures(*CONV, "--timing-only", *page.locator("#steps code").first.inner_text().split())
    assert advised["cycles"]["total"] < 0.8 * result["cycles"]["total"]
    page.hover("#roofline circle")
    assert f"{result['macs'] / result['cycles']['total']:.3g} a cycle" in page.inner_text("#tip")

    def background():
        return numbers(page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]

    assert background() > 240
    page.emulate_media(color_scheme="dark")
    assert background() < 40
    page.click("#theme")
    assert background() > 240


def test_the_timeline_and_the_array_work_by_keyboard_alone(open_page):
    total = figures(*CONV, "--report", "r.html", "--trace", "t.txt")["cycles"]["total"]
    page = open_page()

    def tab_to(selector):
        for _ in range(12):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    tab_to("#timeline")
    assert numbers(page.inner_text("#timeline-range")) == [0, total]
    for key in ("+", "+", "End"):
        page.keyboard.press(key)
    assert numbers(page.inner_text("#timeline-range")) == pytest.approx([total * 0.75, total], abs=1)

    tab_to("#cycle")
    page.keyboard.press("Home")
    for _ in range(60):
        page.keyboard.press("ArrowRight")
    cycle = numbers(page.inner_text("#cycle-text"))[0]
    lines = [line.split() for line in Path("t.txt").read_text().splitlines() if line[0] != "#"]
    at_work = [words for words in lines if cycle - 4 < int(words[0]) <= cycle]
    active = page.eval_on_selector_all(".slot.active", "slots => slots.map(slot => slot.ariaLabel)")
    assert sorted(active) == sorted(f"{words[4]}, row {words[1]}, column {words[2]}" for words in at_work)

    tab_to(".slot")
    row = numbers(page.inner_text("#slot .place"))[0]
    page.keyboard.press("ArrowDown")
    place = numbers(page.inner_text("#slot .place"))
    assert place[0] == row + 1
    traced = next(words for words in lines if words[:5] == [*map(str, (place[3], *place[:3])), "FMA"])
    assert page.locator("#slot td small").all_inner_texts() == traced[5:8] + traced[9:10]


def test_a_click_on_a_slot_of_a_program_shows_its_operands_and_source_line(open_page):
    build(program())
    simulate("--report r.html --trace-iterations 5:6")
    page = open_page()
    page.get_by_label("ADD, row 2").click()
    assert re.search(r"u\s+2029.*→ v\s+2030.*prog.c:16\s+ADD\(&v, u, 1\);", page.inner_text("#slot"), re.DOTALL)
    assert "256 of 131,072 bytes" in page.inner_text("#slot")
    assert page.locator(".wire.lit").count() == 2
    page.locator("#cycle").press("Home")
    page.click("#play")
    page.wait_for_function("() => cycle.value === cycle.max && play.textContent === 'Play'")
    assert re.search(r"→ v\s+2031", page.inner_text("#slot"))


def test_what_went_wrong_comes_first_and_a_sources_name_stays_text(open_page):
    name = "<img src=x onerror=alert(1)>{title}.c"
    markup = "/* </script><script>alert(2)</script> <!-- */"
    Path(name).write_text(program(["LOAD(&u, a, x, a, 60, 0);" + markup, PLUS_ONE, PUT]))
    assert catena("cc", name, "-o", "<b>&amp;").returncode == 0
    assert run("./<b>&amp;", options="--report r.html").returncode == 1
    page = open_page()
    assert page.inner_text("h1") == "<b>&amp;"
    assert "the checks found 1 error" in page.inner_text("#verdict.wrong")
    assert f"stray-load {name}:15" in page.inner_text(".hazard")
    page.get_by_label("LDWR, row 1").click()
    assert markup in page.inner_text("#slot")
    assert page.locator("img").count() == 0


def test_without_values_or_without_a_launch_the_page_still_opens(open_page):
    figures(*CONV, "--timing-only", "--report", "r.html")
    page = open_page()
    assert "not cross-checked" in page.inner_text("#verdict")
    assert page.locator(".slot").count() > 300
    assert page.is_hidden("#cycle")
    build(program(main=""))
    simulate("--report r.html")
    assert open_page().inner_text("#verdict") == "Nothing ran on the array."
