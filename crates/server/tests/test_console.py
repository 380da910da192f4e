"""The model's page, as a product manager uses it."""

import re

from conftest import FIT, MARKUP, run, write
from playwright.sync_api import expect


def names(page, where="#list"):
    return page.locator(f"{where} .items .name")


def enter(page, field, text):
    page.fill(field, text)
    page.press(field, "Enter")


def settled(page):
    expect(page.locator("#view")).not_to_have_attribute("inert", "")
    expect(names(page).first).to_be_visible()
    return names(page).all_inner_texts()


def open_rules(page):
    page.locator("details").evaluate("details => details.open = true")


def test_a_user_has_their_past_beside_the_list_and_reasons_in_words(page, serve):
    page.goto(serve())
    enter(page, "#user", "u20")
    expect(names(page, "#past")).to_have_text(["Film 36", "Film 44", "Film 28", "Film 20"])
    expect(page.locator("#past")).to_contain_text("2 times · 2023-11")
    expect(names(page, "#again").first).to_contain_text("Film")
    reasons = page.locator(".reasons li").all_inner_texts()
    assert any(reason.startswith("Liked Film") for reason in reasons)
    assert not any(re.search(r"[+=_]|undefined", reason.replace(MARKUP, "")) for reason in reasons)

    enter(page, "#user", "grump")
    expect(page.locator("#status")).to_contain_text("only disliked")
    expect(names(page, "#past")).to_have_text(["Lion King, The (1994)"])


def test_the_address_holds_the_whole_request(page, serve):
    page.goto(serve())
    enter(page, "#user", "u1")
    enter(page, "#search", "Film 30")
    expect(page.locator("#liked")).to_contain_text("Film 30")
    expect(page.locator("[name=party] option")).to_have_text(["any", "family", "solo"])
    page.select_option("[name=party]", "solo")
    open_rules(page)
    page.fill("#diversity", "0.6")
    page.select_option("#column", "minutes")
    before = settled(page)
    page.click("text=Add rule")
    expect(page.locator("#rules")).to_contain_text("Only minutes<=90")
    after = settled(page)
    assert after != before

    page.reload()
    assert settled(page) == after and page.input_value("#user") == "u1"
    assert [page.input_value(field) for field in ("#diversity", "[name=party]")] == ["0.6", "solo"]
    page.go_back()
    expect(names(page)).to_have_text(before)


def test_every_rule_works_with_the_value_on_offer(page, serve):
    page.goto(serve())
    open_rules(page)
    for count, effect in enumerate(["Favour", "Hold back", "At most 2 of each", "Show only"], 1):
        page.select_option("#effect", effect)
        page.select_option("#column", "genre")
        page.click("text=Add rule")
        expect(page.locator("#rules button")).to_have_count(count)
    expect(names(page)).to_have_count(2)
    last = settled(page)[-1]
    page.locator("#list li button:has-text('Pin')").last.click()
    expect(names(page).first).to_have_text(last)


def test_a_search_puts_the_film_first_and_its_list_is_for_those_alone(page, serve):
    page.goto(serve())
    found = page.locator("[role=option] .name")
    films = {
        "The Lion King": "Lion King, The (1994)",
        "the matrix": "Matrix, The (1999)",
        "Alien": "Alien (1979)",
        "Up": "Up (2009)",
    }
    for typed, title in films.items():
        page.fill("#search", typed)
        expect(found.first).to_have_text(title)
    page.fill("#search", "no such film")
    expect(page.locator(".picker")).to_contain_text("No item matches")

    page.fill("#search", "hamlet")
    expect(found).to_have_text(["Hamlet"] * 2)
    options = page.locator("[role=option]").all_inner_texts()
    assert len(set(options)) == 2
    page.press("#search", "ArrowDown")
    page.press("#search", "Enter")
    expect(page).to_have_url(re.compile(f"#history={options[1].split()[-1]}$"))
    expect(page.locator("#status")).to_contain_text("added, and nothing else")

    enter(page, "#search", "<img")
    expect(page.locator("#list")).to_contain_text(f"Liked {MARKUP}")
    expect(page.locator("img")).to_have_count(0)


def test_a_double_click_is_one_change(page, serve):
    page.goto(serve() + "/#history=f1&history=f2&history=f3")
    chips = page.locator("#liked button")
    chips.first.dblclick(delay=150)
    settled(page)
    expect(chips).to_have_count(2)
    page.locator("#list button:has-text('Like')").first.dblclick(delay=150)
    settled(page)
    expect(chips).to_have_count(3)


def test_a_result_page_has_reasons_and_follows_its_prices(page, serve):
    page.goto(serve() + "/#view=page&user=u0&page=f12&page=f13")
    expect(page.locator("#list")).to_contain_text("chance of a click")
    expect(page.locator(".reasons li").first).to_be_visible()
    for dear, first in (("f12", "Film 13"), ("f13", "Film 12")):
        for film in ("f12", "f13"):
            settled(page)
            enter(page, f"[id='feature:{film}:price']", "4" if film == dear else "3")
        expect(names(page).first).to_have_text(first)
    page.click("text=Trending")
    expect(names(page)).to_have_count(20)


def test_a_wrong_token_is_said_plainly(page, serve, tmp_path):
    (tmp_path / "token").write_text("sesame")
    page.goto(serve("--token-file token"))
    expect(page.locator("#cause")).to_have_text("This server asks for its token.")
    enter(page, "#token", "sésame 1")
    expect(page.locator("#cause")).to_have_text("That is not this server's token.")
    enter(page, "#token", "sesame")
    expect(names(page)).to_have_count(10)
    expect(page.locator("#trouble")).to_be_hidden()


def test_an_outage_shows_no_old_list_and_passes(page, serve):
    page.add_init_script("const wait = AbortSignal.timeout; AbortSignal.timeout = () => wait(1500)")
    page.goto(serve())
    faults = {
        "status 502": lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"),
        "does not answer": lambda route: None,
    }
    for user, (words, fault) in zip(("u1", "u2"), faults.items(), strict=True):
        settled(page)
        page.route("**/recommend", fault)
        enter(page, "#user", user)
        expect(page.locator("#cause")).to_contain_text(words)
        expect(names(page)).to_have_count(0)
        page.unroute("**/recommend")
        expect(page.locator("#list h2")).to_have_text(f"For {user}")


def test_a_swapped_model_brings_its_own_columns(page, serve, tmp_path):
    page.goto(serve() + "/#where=genre=Drama&context=party=solo")
    settled(page)
    write(tmp_path / "items.csv", "item title", [[f"f{at}", f"New {at}"] for at in range(60)])
    run(tmp_path, f"{FIT} -o m")
    expect(names(page).first).to_contain_text("New")
    expect(page.locator("#view")).to_contain_text("no column for “genre=Drama”")
    expect(page.locator("[name=party]")).to_have_count(0)


def test_a_default_model_shows_its_validation_beside_the_rules(page, serve, tmp_path):
    likings = [
        [user, (user * 7 + at * at) % 15 * 4 + user % 4] for user in range(400) for at in range(9)
    ]
    write(tmp_path / "pairs.csv", "user item", likings)
    run(tmp_path, "fit pairs.csv --effort quick -o m")
    page.goto(serve() + "/#view=model")
    expect(page.locator("#validation tbody th")).to_have_text(
        ["This model", "The most liked of all time"]
    )
    ours, rule = map(float, page.locator("#validation td").all_inner_texts())
    assert ours > rule


def test_live_events_and_the_experiment_are_shown(page, serve):
    address = serve("--variant m --events sqlite:events.db")
    page.goto(address + "/#view=model")
    expect(page.locator("#facts")).to_contain_text("mf")
    events = [{"user": f"u{user}", "item": "f1"} for user in range(40)]
    assert page.request.post(address + "/events", data={"events": events}).ok
    expect(page.locator("#live")).to_contain_text("40")
    page.click("text=Compare them")
    expect(page.locator("#experiment")).to_contain_text("No clear difference yet")


def test_the_report_opens_with_its_answer_and_shows_every_model(page, site, tmp_path):
    models, report = ["cosine", "rp3beta", "popularity"], tmp_path / "report.html"
    run(site, f"compare log.csv --items items.csv --model {','.join(models)} --report {report}")
    page.goto(report.as_uri())
    expect(page.locator(".answer").first).to_be_in_viewport()
    expect(page.locator(".answer").first).to_contain_text(re.compile("best.*noise", re.DOTALL))
    assert all(model in page.locator("section").first.inner_text() for model in models)
    assert all(meaning.strip() for meaning in page.locator("section p").all_inner_texts())
    assert "Director" not in page.content() and "new_user_share" not in page.content()
    heights = "labels => labels.map(label => label.getBoundingClientRect().height)"
    across = page.locator("svg text:not([transform])").evaluate_all(heights)
    assert min(across) >= 12
