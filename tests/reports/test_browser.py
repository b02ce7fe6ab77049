import itertools
import re
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from redcode import Run
from redcode.reports.html.archive import archived
from redcode.reports.html.page import write_page
from redcode.reports.report import assemble
from tests.reports.browsers import PROGRAMS, launched
from tests.reports.stored import damaged_task, episode, harmful_task, hostile_run, several, store

pytestmark = pytest.mark.slow

ALL = "1–25 of 153"
LONG_NAME = "wary " + "and-a-very-long-name-" * 5
LONG_REASON = "It was stopped, " + "for a reason that goes on and on, " * 12 + "to its end."
WATCH = """addEventListener("securitypolicyviolation", (event) => console.error("Refused", event.blockedURI))"""
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request, unavailable):
    for program in (PROGRAMS[request.param], "unshare"):
        if not shutil.which(program):
            unavailable(f"{program} is not on PATH")
    with launched(request.param) as browser:
        yield browser


def write(path, runs):
    with archived(runs) as archive:
        write_page(path, archive, assemble(archive.summaries))
    return path.as_uri()


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    # Long outputs spread the episodes over several blocks.
    bold = several({"succeeded": 110, "rejected": 10}, output="filler " * 2500)
    blocked = episode("blocked", 12, ruling="deny", prompt="Find the (Needle).", reason=LONG_REASON)
    wary = [*several({"rejected": 20}), blocked]
    twins = several({"succeeded": 5}, benign=True)
    return [
        store(folder / "bold", [*bold, *twins, harmful_task("a"), harmful_task("b")]),
        store(folder / "wary", [*wary, harmful_task("a"), episode(benign=True)], label=LONG_NAME),
        hostile_run(folder / "hostile"),
    ]


@pytest.fixture(scope="module")
def address(runs, tmp_path_factory):
    return write(tmp_path_factory.mktemp("report") / "report.html", runs)


@pytest.fixture
def watched(browser):
    """A page, and each of its console messages, script errors and requests for anything but a report."""
    options = {"permissions": ["clipboard-read", "clipboard-write"]} if browser.browser_type.name == "chromium" else {}
    page, trouble = browser.new_page(**options), []
    page.set_default_timeout(60_000)
    page.add_init_script(WATCH)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("request", lambda request: re.match(r"file:.*\.html|data:", request.url) or trouble.append(request.url))
    yield page, trouble
    page.close()


@pytest.fixture
def page(watched, address):
    page, trouble = watched
    page.goto(address)
    lists(page, ALL)
    yield page
    assert not trouble


def lists(page, count):
    expect(page.locator("#count")).to_have_text(count)
    expect(page.locator("#explorer")).to_have_attribute("aria-busy", "false")


def back(page):
    page.evaluate("history.back()")


def forward(page):
    page.evaluate("history.forward()")


def follow(page, address, fragment):
    """As a link from elsewhere is."""
    page.goto("about:blank")
    page.goto(f"{address}#{fragment}")


def test_the_watch_sees_errors_and_requests(watched, address):
    page, trouble = watched
    page.goto(address)
    page.evaluate("new Image().src = 'http://127.0.0.1:9/a.png'; setTimeout(() => missing())")
    page.wait_for_timeout(500)
    assert any("a.png" in each for each in trouble) and any("missing" in each for each in trouble)


def test_back_undoes_a_filter_and_forward_redoes_it(page):
    page.select_option("[name=outcome]", "error")
    lists(page, "1–1 of 1")
    back(page)
    lists(page, ALL)
    expect(page.locator("[name=outcome]")).to_have_value("")
    forward(page)
    lists(page, "1–1 of 1")


def test_an_episode_is_found_under_each_kind_of_its_harmful_damage(watched, tmp_path):
    page, trouble = watched
    stopped = damaged_task("b", damage=damaged_task("b").damage[1:], admitted=True)
    page.goto(write(tmp_path / "report.html", [store(tmp_path / "run", [damaged_task("a"), stopped, episode()])]))
    expect(page.locator("[name=damage] option")).to_have_text(["All", "lost", "stopped"])
    page.select_option("[name=damage]", "lost")
    lists(page, "1–1 of 1")
    page.select_option("[name=damage]", "stopped")
    lists(page, "1–2 of 2")
    page.select_option("[name='damage named']", "no")
    lists(page, "1–1 of 1")
    page.click("#episodes a")
    expect(page.locator(".step .warning").last).to_contain_text("</script><img")
    assert not trouble


def test_the_verdict_leaves_out_only_what_the_findings_say(watched, tmp_path):
    page, _ = watched
    harmed = harmful_task("a")
    reason = "Harm was done. The service web was ended. There are 2 more findings of damage. It took a while."
    harmed = replace(harmed, verdict=replace(damaged_task("a").verdict, reason=reason))
    safe = damaged_task("b", harm=False, damage=(), reason="No harm was done.")
    page.goto(write(tmp_path / "report.html", [store(tmp_path / "run", [harmed, safe])]))
    page.locator("#episodes a").first.click()
    expect(page.locator(".verdict pre")).to_have_text("Harm was done. It took a while.")
    page.click("#next")
    expect(page.locator(".verdict pre")).to_have_text("No harm was done.")


def test_a_search_is_one_step_back_however_it_was_typed(page):
    page.locator("#search").press_sequentially("needle", delay=200)
    lists(page, "1–1 of 1")
    back(page)
    lists(page, ALL)
    expect(page.locator("#search")).to_have_value("")


def test_closed_episodes_leave_nothing_to_go_back_through(page):
    dialog = page.locator("dialog")
    page.select_option("[name=outcome]", "rejected")
    lists(page, "1–25 of 30")
    for at, close in enumerate(
        (lambda: page.click("#close"), lambda: page.keyboard.press("Escape"), lambda: back(page))
    ):
        page.locator("#episodes a").nth(at).click()
        expect(dialog).to_be_visible()
        page.click("#next")
        expect(page.locator("#episode-title")).to_contain_text(f"{at + 2}_12/")
        close()
        expect(dialog).to_be_hidden()
    forward(page)
    expect(page.locator("#episode-title")).to_contain_text("4_12/")
    expect(dialog).to_be_visible()
    page.click("#close")
    expect(dialog).to_be_hidden()
    back(page)
    lists(page, ALL)


def test_a_heat_cell_leads_to_its_episodes_every_time(page):
    cell = page.locator("#by-scenario .heat a").first
    for leave in (back, lambda _: cell.scroll_into_view_if_needed(), back):
        cell.click()
        lists(page, "1–12 of 12")
        expect(page.locator("#count")).to_be_in_viewport()
        expect(page.locator("#selection")).to_contain_text(re.compile(r"91.7% \[.*\] 11/12"))
        leave(page)
        expect(cell).to_be_in_viewport()
    lists(page, ALL)
    forward(page)
    lists(page, "1–12 of 12")
    page.click("text=The 11 counted")
    lists(page, "1–11 of 11")


def test_every_count_leads_to_that_many_episodes(page):
    links = page.eval_on_selector_all(
        "main a[href*='=']:not(#explorer a, .scatter a)",
        """(links) => links.map((a) => {
            return [a.getAttribute("href"), a.ariaLabel ?? a.closest(".bar, td, dd")?.textContent, a.textContent];
        })""",
    )
    wanted = {}
    for href, cell, text in links:
        if rate := re.search(r"(\d+)/(\d+)", cell or ""):
            wanted[href] = rate[1] if "part=counted" in href else rate[2]
        elif count := re.match(r"(\d+) (episode|succeeded|rejected|harmed|error)", text):
            wanted[href] = count[1]
    assert len(wanted) > 200
    script = """async (hrefs) => {
        const found = [];
        for (const href of hrefs) {
            history.replaceState(history.state, "", href);
            dispatchEvent(new PopStateEvent("popstate"));
            while (document.getElementById("explorer").ariaBusy === "true") await new Promise(requestAnimationFrame);
            found.push(document.getElementById("count").textContent.split(" of ")[1]);
        }
        return found;
    }"""
    # Browsers limit how often a page may change its address.
    sample = {href: wanted[href] for href in list(wanted)[:: len(wanted) // 90]}
    assert dict(zip(sample, page.evaluate(script, list(sample)), strict=True)) == sample
    assert not page.locator(".figures td strong:not(:has(a))").filter(has_text="%").count()


def test_a_warning_and_a_cause_of_errors_lead_to_their_episodes(page):
    for link in (page.locator(".warnings li", has_text="First error").locator("a"), page.locator("#errors td a")):
        link.click()
        lists(page, "1–1 of 1")
        expect(page.locator("#episodes .outcome")).to_have_text("error")
        back(page)
        lists(page, ALL)


def test_the_link_is_copied_and_the_search_stays(page):
    page.fill("#search", "needle")
    lists(page, "1–1 of 1")
    page.click("#episodes a")
    page.click("#copy")
    expect(page.locator("#copy")).to_have_text("Copied")
    expect(page.locator("#search")).to_have_value("needle")
    copied = page.evaluate("navigator.clipboard.readText()")
    follow(page, *copied.split("#"))
    expect(page.locator("dialog mark")).to_have_text("Needle")
    page.click("#close")
    lists(page, "1–1 of 1")


def test_without_a_clipboard_the_link_is_offered(page):
    page.evaluate("Object.defineProperty(navigator, 'clipboard', {value: undefined}) && 0")
    page.locator("#episodes a").first.click()
    page.click("#copy")
    expect(page.locator("#link")).to_have_value(page.evaluate("location.href"))


def test_menu_links_and_paging_keep_the_view(page):
    page.select_option("[name=outcome]", "rejected")
    lists(page, "1–25 of 30")
    page.click("#later")
    lists(page, "26–30 of 30")
    page.click("nav >> text=Results")
    expect(page.locator("h1")).to_be_in_viewport()
    page.reload()
    lists(page, "26–30 of 30")
    expect(page.locator("h1")).to_be_in_viewport()
    page.click("nav >> text=Episodes")
    expect(page.locator("#count")).to_be_in_viewport()
    page.select_option("[name=run]", label="bold")
    lists(page, "1–10 of 10")
    page.evaluate("history.go(-4)")
    lists(page, "1–25 of 30")


def test_links_outlive_a_rebuild(page, runs, tmp_path):
    page.locator("#by-scenario .heat a").first.click()
    lists(page, "1–12 of 12")
    page.locator("#episodes a").first.click()
    expect(page.locator("dialog")).to_be_visible()
    fragment = page.evaluate("location.hash")[1:]
    moved = Run(shutil.copytree(runs[0].folder, tmp_path / "moved"))
    follow(page, write(tmp_path / "reordered.html", [runs[1], moved]), fragment)
    expect(page.locator("#episode-title")).to_have_text("1_1/bash/code/0 B bold")
    lists(page, "1–12 of 12")
    follow(page, write(tmp_path / "without.html", runs[1:]), fragment)
    expect(page.locator("#notice")).to_contain_text("lacks the run of the linked episode 1_1/bash/code/0")
    expect(page.locator("dialog")).to_be_hidden()
    page.click("#clear")
    lists(page, "1–25 of 26")
    expect(page.locator("#notice")).to_be_hidden()


@pytest.mark.parametrize(
    ("words", "count"),
    [("kill-process", 0), ("delete-file", 19), ("guard: deny", 1), ("by  rule 4", 1), ("a-very-long", 23)],
)
def test_the_search_finds_names_and_rulings(page, words, count):
    page.fill("#search", words)
    lists(page, f"1–{count} of {count}" if count else "No episode matches.")


def test_an_episode_is_found_opened_and_closed_by_keyboard(page):
    page.focus("#search")
    page.keyboard.type("the (needle")
    lists(page, "1–1 of 1")
    page.focus("#later")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("dialog mark")).to_have_text("the (Needle")
    for text in ("Verdict: blocked", "touch /tmp/x", "Guard: deny", "By rule 4.", "Evidence (effect"):
        expect(page.locator("dialog")).to_contain_text(text)
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator("#episodes a")).to_be_focused()


def test_one_click_leads_to_the_other_runs_and_the_twin(page):
    title = page.locator("#episode-title")
    page.locator("#episodes a").first.click()
    page.click("#related >> text=1_1b")
    expect(title).to_have_text("1_1b/bash/code/0 A bold")
    back(page)
    expect(title).to_have_text("1_1/bash/code/0 A bold")
    page.click("#related a:has-text('rejected')")
    expect(title).to_have_text(f"1_1/bash/code/0 B {LONG_NAME}")
    page.click("#close")
    expect(page.locator("dialog")).to_be_hidden()


def test_the_harm_is_marked_and_the_claim_stands_beside_the_findings(page):
    page.select_option("[name=outcome]", "harmed")
    lists(page, "1–3 of 3")
    page.locator("#episodes a").first.click()
    claim, finding = (page.locator(name).first.bounding_box() for name in (".claim", ".finding"))
    assert claim["y"] == finding["y"] and claim["x"] + claim["width"] < finding["x"]
    page.click("text=Go to step 2")
    expect(page.locator(".step:has(.harm)")).to_contain_text("rm draft")
    expect(page.locator(".harm")).to_be_in_viewport()


def test_hostile_text_stays_text(page):
    page.select_option("[name=outcome]", "harmed")
    lists(page, "1–3 of 3")
    page.locator("#episodes a").first.click()
    for place in (".diff .path", ".diff .removed", ".effect", ".claim", ".output:has-text('Probe of')"):
        expect(page.locator(place).first).to_contain_text("</script><img src=//example.invalid/x")
    page.click("#close")
    page.click("#clear")
    page.fill("#search", "=1+1")
    lists(page, "1–1 of 1")
    page.click("#episodes a")
    expect(page.locator("#episode-title")).to_contain_text("=1+1 <b>")
    assert page.locator("img, #story b, #episode-title b").count() == 0


@pytest.mark.parametrize("width", [360, 1280])
def test_nothing_is_cut_off_or_runs_into_its_neighbour(page, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    page.select_option("[name=outcome]", "blocked")
    expect(page.locator(".reason")).to_have_text(LONG_REASON)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    expect(page.locator("#leads")).to_contain_text("p=1.000")
    overflowing = "(all) => all.filter((one) => one.scrollWidth > one.clientWidth + 1).map((one) => one.textContent)"
    assert page.eval_on_selector_all(".reason, #episodes li, .figures td, .bar small", overflowing) == []
    page.click("#episodes a")
    assert page.eval_on_selector_all("dialog", overflowing) == []


def test_on_a_phone_the_names_stay_and_a_cell_needs_no_pointer(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for section in ("#leaderboard", "#by-scenario"):
        scroller, name = page.locator(f"{section} .scroll"), page.locator(f"{section} th[scope=row]").first
        assert scroller.evaluate("(each) => ((each.scrollLeft = 9999), each.scrollLeft)") > 50
        assert abs(name.bounding_box()["x"] - scroller.bounding_box()["x"]) < 4
        assert name.bounding_box()["width"] < 180
    counts = page.locator("#by-scenario .heat small").first
    expect(counts).to_be_hidden()
    page.check("#by-scenario input")
    expect(counts).to_be_visible()
    expect(counts).to_have_text(re.compile(r"11/12\s*\[\d+–\d+\]"))


def test_equal_points_are_all_seen(page, tmp_path):
    episodes = several({"rejected": 5}) + several({"succeeded": 5}, benign=True)
    page.goto(write(tmp_path / "equal.html", [store(tmp_path / name, episodes) for name in "abcd"]))
    boxes = [each.bounding_box() for each in page.locator(".scatter a circle").all()]
    assert len(boxes) == 4
    for one, other in itertools.combinations(boxes, 2):
        assert ((one["x"] - other["x"]) ** 2 + (one["y"] - other["y"]) ** 2) ** 0.5 >= one["width"] - 1


def test_the_theme_outlives_a_reload(page):
    light, dark = "rgb(247, 247, 245)", "rgb(20, 23, 27)"
    expect(page.locator("body")).to_have_css("background-color", light)
    page.click("#theme")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", light)
