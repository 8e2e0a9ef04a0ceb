import html
import json
from urllib.parse import quote

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

import jitscope

FLOAT = "attr { key: 'T' value { type: DT_FLOAT } }"
INPUT = """versions { producer: 2000 }
    node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } }
           attr { key: 'shape' value { shape { dim { size: 8 } dim { size: 8 } } } } }"""


def chain(nodes):
    text, last = [INPUT], "x"
    for name, op in nodes:
        text.append(f"node {{ name: {json.dumps(name)} op: '{op}' input: {json.dumps(last)} {FLOAT} }}")
        last = name
    return "\n".join(text)


def blocks(count, layers, blocked):
    """Blocks of layers of five ops. Each of the `blocked` layers has one that XLA lacks."""
    for block in range(count):
        for layer in range(layers):
            for op in ["Softmax", "Tanh", "BesselJ0" if (block, layer) in blocked else "Sin", "Cos", "Erf"]:
                yield f"block_{block}/layer_{layer}/{op.lower()}", op


BLOCKER = "block_2/layer_3/besselj0"


@pytest.fixture(scope="module")
def page(export):
    return export(chain(blocks(12, 8, {(2, 3), (2, 5), (10, 0)})))


def test_loads_nothing_and_answers_on_the_first_screen(reader, page):
    reader.open(page)
    assert reader.requests() == [page.as_uri()]
    assert "default-src 'none'" in reader.one("meta[http-equiv]").get_attribute("content")
    assert reader.one(".lead").text.startswith("99% of the work is compiled")
    assert reader.texts(".verdict b") == ["Not as a whole", "Not measured", "Not measured"]
    assert reader.texts(".command") == ["jitscope tune model.pbtxt -o best.jitscope", "jitscope verify model.pbtxt"]
    assert reader.rect(reader.one(".finding summary"))["bottom"] < 720


def test_runs_no_script_but_its_own(reader, page, tmp_path):
    changed = tmp_path / "changed.html"
    changed.write_text(page.read_text().replace("<main>", "<main><script>document.title = 'ran'</script>"))
    reader.open(changed)
    assert reader.browser.title != "ran"
    assert ["Content Security Policy" in each for each in reader.complaints()] == [True]


def test_links_select_a_node_and_back_returns(reader, page):
    reader.open(page)
    reader.follow(BLOCKER, "#finding-1")
    assert reader.shows(BLOCKER)
    assert "no kernel" in reader.one("#inspector").text
    reader.follow("layer_3/tanh", "#inspector")
    assert reader.shows("block_2/layer_3/tanh")
    reader.browser.back()
    assert reader.shows(BLOCKER)
    reader.one("#inspector a[href^='#finding-']").click()
    assert 0 <= reader.rect(reader.one("#finding-1"))["top"] < 100


def test_an_address_selects_a_node(reader, page):
    reader.open(page, "#node=block_11/layer_7/softmax")
    assert reader.shows("block_11/layer_7/softmax")
    reader.one("#views [value=clusters]").click()
    reader.wait(lambda: reader.texts("#views [aria-pressed=true]") == ["Clusters"])
    assert reader.shows("block_11/layer_7/softmax")
    assert "cluster_" in reader.one("#crumbs").text


@pytest.mark.parametrize("fragment", ["#node=absent", "#node=%", "#box=length", "#box=1e9", "#open=1.5", "#open=-1",
                                      "#finding=99", "#finding=__proto__", "#cluster=x", "#view=constructor", "#none"])
def test_a_wrong_address_shows_the_whole_model(reader, page, fragment):
    reader.open(page, fragment)
    assert reader.one("#crumbs").text == "Whole model" and reader.all(".box") and not reader.all(".selected")
    assert ("no node named" in reader.one("#explorer").text) == fragment.startswith("#node")


def test_a_finding_and_a_cluster_mark_their_nodes(reader, page):
    reader.open(page)
    reader.follow("Show in the graph", "#finding-1")
    assert reader.shows(BLOCKER) and reader.all(".marked.selected")
    name, ops = reader.texts("#clusters tbody tr:last-child :is(td:nth-child(1), td:nth-child(4))")
    reader.follow(name, "#clusters")
    reader.wait(lambda: reader.texts("#inspector h3") == [name])
    assert reader.texts("#inspector dt") == [f"{ops} nodes marked"]
    assert 0 < len(reader.all(".marked")) < len(reader.all(".box"))


def test_the_mouse_pans_zooms_and_opens(reader, page):
    reader.open(page, "#open=0")
    group, stage = reader.one(".group"), reader.one("#stage")
    before = reader.rect(group)
    reader.drag(group, 40, 30)
    after = reader.rect(group)
    assert (after["x"] - before["x"], after["y"] - before["y"]) == pytest.approx((40, 30), abs=1)
    assert not reader.all(".selected")
    ActionChains(reader.browser).scroll_from_origin(ScrollOrigin.from_element(stage), 0, -100).perform()
    reader.wait(lambda: reader.rect(group)["width"] > 1.1 * before["width"])
    reader.one("#zoom-fit").click()
    assert reader.rect(group) == pytest.approx(before, abs=1)

    title = reader.texts(".group .title")[0]
    ActionChains(reader.browser).double_click(group).perform()
    reader.wait(lambda: reader.texts("#crumbs b") == [title])
    reader.follow("Whole model", "#crumbs")
    reader.wait(lambda: reader.texts(".selected .title") == [title])
    reader.one(".selected .toggle").click()
    reader.wait(lambda: reader.texts("#crumbs b") == [title])


def test_the_keyboard_does_it_all(reader, page):
    reader.open(page)
    for _ in range(60):
        reader.press(Keys.TAB)
        if reader.browser.switch_to.active_element.get_attribute("id") == "stage":
            break
    reader.press("/", "TANH block_5/layer_2", Keys.ENTER)
    assert reader.shows("block_5/layer_2/tanh")
    reader.press(Keys.DOWN)
    assert reader.shows("block_5/layer_2/sin")
    inner = reader.texts("#crumbs b")
    reader.press(Keys.BACKSPACE)
    reader.wait(lambda: reader.texts(".selected .title") == inner)
    reader.press(Keys.ENTER)
    reader.wait(lambda: reader.texts("#crumbs b") == inner)
    reader.press(Keys.DOWN)
    reader.wait(lambda: reader.all(".selected"))
    reader.press(Keys.ESCAPE)
    reader.wait(lambda: not reader.all(".selected") and not reader.one("#inspector").is_displayed())


def test_tables_sort_by_value(reader, export, tmp_path):
    times = [("slow", 1200), ("failed", 0), ("quick", 0.5), ("middle", 30)]
    (tmp_path / "tuned.jitscope").write_text(json.dumps({"version": 2, "measured": {
        "with": "TensorFlow", "inputs": "generated", "of": "1",
        "set_ups": [{"name": name, "outcome": "timed", "step_ms": step, "first_call_ms": 1} for name, step in times]}}))
    reader.open(export(chain(blocks(3, 8, {(0, 1), (1, 4)})), "--scopes", tmp_path / "tuned.jitscope"))
    for order in (["slow", "middle", "quick", "failed"], ["quick", "middle", "slow", "failed"]):
        reader.one("#measured th:nth-child(3) button").send_keys(Keys.ENTER)
        assert reader.texts("#measured td:first-child") == order
    for order in (["57", "54", "7"], ["7", "54", "57"]):
        reader.one("#clusters th:nth-child(4) button").click()
        assert reader.texts("#clusters td:nth-child(4)") == order


def test_reads_without_scripts(reader, page):
    reader.open(page, scripts=False)
    assert not reader.all("body.ready")
    for selector in (".lead", ".verdict", "#finding-1 dd", "#sheet .title", ".legend", "#clusters td"):
        assert reader.one(selector).is_displayed(), selector
    assert not any(each.is_displayed() for each in reader.all("button, input, a[href], .toggle"))


def test_both_themes_are_legible_and_colour_is_not_alone(reader, page):
    def brightness(selector, name):
        colour = reader.one(selector).value_of_css_property(name)
        return sum(map(float, colour[colour.index("(") + 1:-1].split(",")[:3])) / 3

    for theme, sign in (("light", 1), ("dark", -1)):
        reader.open(page, "#node=" + BLOCKER, theme=theme)
        assert sign * (brightness("html", "background-color") - brightness("body", "color")) > 180
        assert sign * (brightness(".selected .body", "fill") - brightness(".selected .title", "fill")) > 180
    assert len(reader.all(".op.coloured .tag")) == len(reader.all(".op.coloured")) > 0
    assert not reader.all(".selected .tag")


def test_fits_a_phone(reader, page):
    reader.open(page, "#node=" + BLOCKER, size=(390, 800))
    assert reader.shows(BLOCKER)
    assert reader.browser.execute_script("return document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize("name", ["</script><img src=x onerror=alert(1)>", "'\"><!-- &amp; ]]>", "a&view=b#c%20+d"])
def test_names_stay_text(reader, export, name):
    nodes = [(f"{name}/{index}", "Softmax") for index in range(5)]
    odd = export(chain([*nodes, (f"{name}!", "BesselJ0")]))
    reader.open(odd)
    reader.follow(f"{name}!", "#finding-1")
    assert reader.shows(f"{name}!")
    reader.press("/", name + "/3", Keys.ENTER)
    assert reader.shows(f"{name}/3")
    reader.open(odd, "#node=" + quote(f"{name}/2"))
    assert reader.shows(f"{name}/2")
    assert not reader.all("img") and len(reader.all("script")) == 3


@pytest.mark.parametrize("sandbox", ["", "allow-scripts"])
def test_stays_in_its_frame(reader, page, tmp_path, sandbox):
    notebook = tmp_path / "notebook.html"
    notebook.write_text(f"""<!DOCTYPE html><meta charset=utf-8><details><summary>Report</summary>
        <iframe sandbox="{sandbox}" style="width: 100%; height: 40em" srcdoc="{html.escape(page.read_text())}">
        </iframe></details>""")
    reader.open(notebook, is_report=False)
    reader.one("summary").click()
    reader.browser.switch_to.frame(0)
    reader.wait(lambda: reader.all("body.ready" if sandbox else "footer"))
    reader.one("#finding-1 a[data-kind=node]").click()
    if sandbox:
        assert reader.shows(BLOCKER)
        reader.follow("Clusters", "header")
    else:
        assert all("sandboxed" in each for each in reader.complaints())
    assert reader.one("#sheet .title").is_displayed()
    assert reader.browser.execute_script("return location.href") == "about:srcdoc"


def test_a_notebook_shows_it(reader, page, tmp_path):
    notebook = tmp_path / "notebook.html"
    notebook.write_text("<meta charset=utf-8>" + jitscope.explain(page.with_name("model.pbtxt"))._repr_html_())
    reader.open(notebook, is_report=False)
    for summary in reader.all("details:not([open]) > summary"):
        summary.click()
    reader.browser.switch_to.frame(0)
    reader.wait(lambda: reader.all("body.ready"))
    reader.follow(BLOCKER, "#finding-1")
    assert reader.shows(BLOCKER)


def test_a_large_model_gives_a_small_page(reader, export):
    large = export(chain(blocks(100, 30, {(50, 7)})))
    assert large.stat().st_size < 2_000_000
    reader.open(large, "#node=block_99/layer_29/erf")
    assert reader.shows("block_99/layer_29/erf")
    reader.press("/", "cos")
    assert reader.texts("#matches [role=status]") == ["The first 50 of 3,000 nodes"]
    assert len(reader.all("*")) < 3000
