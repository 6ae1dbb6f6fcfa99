"""The page, in a real browser."""

import json
import re
import threading
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect

from azero.frontends.web.server import listen
from tests.frontends import brittle
from tests.helpers import EXAMPLES, json_lines

MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=60_000)  # the first move may wait for the compiler


@pytest.fixture
def open_tab(browser, app_for):
    """Serve the page and open it. It may load nothing from elsewhere, and raise no error."""
    faults = []
    with ExitStack() as stack:
        context = stack.enter_context(browser.new_context(reduced_motion="reduce"))
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda note: "Policy" in note.text and faults.append(note.text))
        context.on("request", lambda asked: "//127.0.0.1:" in asked.url or faults.append(asked.url))

        def open_(url=None, **options):
            if url is None:
                server = listen(app_for(**options), 0)
                threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
                stack.callback(server.shutdown)
                url = f"http://127.0.0.1:{server.port}/"
            page = context.new_page()
            page.goto(url)
            page.wait_for_selector(".cell[data-owner]", state="attached")
            return page

        yield open_
    assert not faults


def cell(page, name):
    return page.locator(f'.cell[aria-label^="{name},"]')


def click(page, *names):
    for name in names:
        cell(page, name).click()


def expect_moves(page, moves):
    expect(page.locator("#moves button")).to_have_text(moves.split())


def test_a_whole_game_is_won_with_the_mouse(open_tab):
    page = open_tab()
    click(page, "a3", "c1", "b3")
    expect(page.locator("#status")).to_have_text("rules:ordered wins as O.")
    for second_seat in ("", "player"):  # the names stay with those who played
        page.click("#swap")
        expect(page.locator("#seat1")).to_have_value(second_seat)
        expect(page.locator("#status")).to_have_text("rules:ordered wins as O.")
        expect(page.locator(".seat b")).to_have_text(["You", "rules:ordered"])
    page.click("#undo")
    click(page, "a1", "b1")
    expect(page.locator("#status")).to_have_text("You win!")
    expect_moves(page, "a3 b2 c1 c3 a1 a2 b1")
    assert page.locator(".winning").count() == 3 and not page.locator(".legal").count()
    page.click("#new-game")
    page.click("#swap")
    expect_moves(page, "b2")


def test_the_keyboard_plays_steps_and_undoes(open_tab):
    page = open_tab()
    page.keyboard.press("Tab")
    for key in ("ArrowUp", "ArrowUp", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect_moves(page, "a3 b2")
    expect(cell(page, "a3")).to_be_focused()
    page.keyboard.press(",")
    expect(cell(page, "b2")).to_have_accessible_name("b2, empty")
    page.keyboard.press("End")
    expect(cell(page, "b2")).to_have_accessible_name("b2, O")
    page.keyboard.press("u")
    expect_moves(page, "")


def test_two_tabs_keep_separate_games_through_a_reload(open_tab):
    one = open_tab()
    other = open_tab(one.url)
    click(one, "a3")
    other.select_option("#game", "connect4")
    cell(other, "column 2").first.click()
    expect_moves(other, "2 4")
    click(one, "c1")
    expect_moves(one, "a3 b2 c1 c3")
    for page, moves in ((one, "a3 b2 c1 c3"), (other, "2 4")):
        page.reload()
        expect_moves(page, moves)


def test_it_shows_what_the_network_sees(open_tab):
    page = open_tab()
    click(page, "a3", "c1")
    expect_moves(page, "a3 b2 c1 c3")
    assert not page.locator(".heat").count()
    page.check("#seeing")
    expect(page.locator(".heat")).to_have_text(["100"])  # the only block
    assert cell(page, "a1").inner_text() == "100"
    expect(page.locator("#chance")).to_have_text("100%")
    page.wait_for_function("() => document.querySelector('#chart polyline').points.length === 5")
    page.check("[value=line]")
    expect(cell(page, "a1")).to_have_text("1")
    assert page.locator("#line li").first.inner_text() == "a1"
    page.click("#to-start")
    page.check("[value=prior]")
    page.wait_for_selector(".heat")
    shares = [int(text or 0) for text in page.locator(".heat").all_inner_texts()]
    assert sum(shares) == pytest.approx(100, abs=9)
    page.uncheck("#seeing")
    page.click("#to-end")
    page.wait_for_selector(".last")
    page.click("#hint")
    expect(page.locator(".hinted")).to_have_accessible_name("a1, empty")
    assert not page.locator(".heat").count()


def test_a_board_of_your_own_fits_a_phone(open_tab):
    page = open_tab()
    page.set_viewport_size({"width": 340, "height": 700})
    page.select_option("#size", "")
    page.fill("#own-board", "30x30")
    page.keyboard.press("Enter")
    expect(page.locator("#size-problem")).to_contain_text("a side is at most 26")
    page.fill("#own-board", "26x20k5")
    page.keyboard.press("Enter")
    expect(page.locator(".cell")).to_have_count(520)
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    box = page.locator("#board").bounding_box()
    assert box["width"] > 280 and box["width"] / box["height"] == pytest.approx(1.3, abs=0.03)


def test_from_to_moves_take_two_clicks(open_tab):
    page = open_tab(game={"_target_": "tests.toys.Hexapawn"}, board="3x3")
    click(page, "b1")
    expect(page.locator("#choices button")).to_have_text(["b1/2"])
    click(page, "b2")
    expect(page.locator("#moves button").first).to_have_text("b1/2")
    expect(cell(page, "b1")).to_have_accessible_name("b1, empty")


def test_an_extra_turn_is_yours(open_tab):
    page = open_tab(game={"_target_": "tests.toys.Pile"}, board="3x3")
    click(page, "c3")
    expect(page.locator("#status")).to_have_text("You played c3. Your move.")


def test_two_players_are_watched_and_paused(open_tab):
    page = open_tab(against="rules:ordered")
    page.wait_for_selector("#moves button")
    page.click("#pause")
    expect(page.locator("#status")).to_contain_text("Paused.")
    shown = page.locator("#moves button").count()
    page.click("#pause")
    expect(page.locator("#moves button").nth(shown)).to_be_visible()


def test_an_arena_game_is_stepped_through_and_taken_over_at_a_pass(open_tab, azero, tmp_path):
    table = ["game=othello", "boards=[4x4]", "games=20", "verdict=false", "workers=1"]
    azero("arena", "players=[random,rules]", *table, "out=.")
    games = json_lines("games.jsonl")
    index = next(i for i, game in enumerate(games) if i and "pass" in game["moves"])
    moves = games[index]["moves"].split()
    page = open_tab(review=tmp_path)
    expect_moves(page, games[0]["moves"])
    page.select_option("#saved-game", str(index))
    expect_moves(page, games[index]["moves"])
    page.click("#forward")
    expect(page.locator("#status")).to_contain_text(f"{moves[0]} is part of the given opening.")
    page.locator("#moves button").nth(2).click()
    expect(page.locator("#status")).to_contain_text(f"{games[index]['first']} played {moves[2]}.")
    ply = moves.index("pass")
    page.locator("#moves button").nth(ply - 1).click()
    expect(page.locator("#status")).to_contain_text(f"Move {ply} of")
    page.click("#take-over")
    page.click("#choices button")
    expect(page.locator("#moves button").nth(ply)).to_have_text("pass")
    page.reload()
    expect(page.locator("#saved-game")).to_have_value(str(index))
    page.click("#resume-review")
    expect(page.locator("#status")).to_contain_text(f"Move {ply} of {len(moves)}.")
    expect_moves(page, games[index]["moves"])


def test_users_text_stays_text(open_tab, tmp_path):
    game = {"match": 0, "game": "in_a_row", "board": "3x3", "first": MARKUP, "second": "b"}
    lines = [json.dumps(game | {"result": 1, "moves": moves}) for moves in ("b2", "b2 <img>")]
    (tmp_path / "games.jsonl").write_text("\n".join(lines))
    page = open_tab(review=tmp_path)
    expect(page.locator(".seat b").first).to_have_text(MARKUP)
    page.select_option("#saved-game", "1")
    expect(page.locator("#problem")).to_contain_text("move 2, '<img>'")
    assert not page.locator("main img:not(#drawing)").count()


def test_a_review_lists_steps_and_names_its_games(open_tab, tmp_path):
    sweep = [f"runs/sweep-20260101-120000/net.blocks=3,seed={seed}" for seed in (1, 2)]
    game = {"match": 0, "game": "in_a_row", "board": "3x3", "first": "minimax", "second": "b"}
    won = {"result": 1, "moves": "a1 a2 b1 b2 c1"}
    lines = [game | won, game | {"result": -1, "moves": "b2 a1"}]
    lines += [game | won | {"match": 1 + index, "first": name} for index, name in enumerate(sweep)]
    (tmp_path / "games.jsonl").write_text("\n".join(map(json.dumps, lines)))
    page = open_tab(review=tmp_path)
    titles = ["1. X wins in 5 moves · minimax", "2. O wins in 2 moves · b"]
    expect(page.locator("#saved-game option")).to_have_text(titles)
    expect(page.locator("#match option")).to_contain_text(["…seed=1 v b", "…seed=2 v b"])
    expect(page.locator("#adviser")).to_have_value("saved:0")

    page.route("**/api/saved/1", lambda route: route.abort(), times=1)
    page.select_option("#match", "1")
    expect(page.locator("#problem")).to_be_visible()
    expect(page.locator("#match")).to_have_value("0")
    page.focus("#saved-game")
    page.select_option("#saved-game", "1")
    expect_moves(page, "b2 a1")
    for key in (".", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator("#status")).to_contain_text("The record ends here: b wins as O.")

    page.select_option("#saved-game", "0")
    expect_moves(page, won["moves"])
    page.keyboard.press("End")
    page.select_option("#seat0", "random")
    expect(page.locator("#resume-review")).to_be_visible()
    expect(page.locator("#status")).to_have_text("minimax wins as X.")


def test_keys_browse_a_menu_and_no_choice_loses_the_game(open_tab):
    page = open_tab()
    click(page, "a3")
    expect_moves(page, "a3 b2")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    for menu, key in [
        ("#game", "ArrowDown"),
        ("#game", "o"),
        ("#size", "PageDown"),
        ("#seat0", "r"),
    ]:
        before = page.input_value(menu)
        page.press(menu, key)
        assert page.input_value(menu) != before
        page.keyboard.press("Tab")
        expect(page.locator(menu)).to_have_value(before)
    assert not asked
    page.press("#game", "ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".cell")).to_have_count(42)
    page.select_option("#game", "in_a_row")
    expect_moves(page, "a3 b2")


def test_a_failed_request_changes_nothing_and_can_be_repeated(open_tab):
    page = open_tab(player="minimax")
    page.route("**/api/table", lambda route: route.abort(), times=1)
    page.select_option("#size", index=1)
    expect(page.locator("#problem")).to_contain_text("does not answer")
    expect(page.locator("#size")).to_have_value("3x3k3")
    page.click("#dismiss")
    page.route("**/api/analysis", lambda route: route.abort(), times=2)
    page.check("#seeing")
    expect(page.locator("#overlay-note")).to_contain_text("does not answer")
    page.click("#hint")
    expect(page.locator("#status")).to_contain_text("No hint")
    page.click("#look-again")
    expect(page.locator("#chance")).to_have_text("50%")


def test_the_table_starts_with_the_best_lines_move_among_ties(open_tab):
    page = open_tab()
    line = [{"name": "c1", "from": 8, "to": 8, "side": 0}]
    tied = {"prior": None, "visits": {"policy": [1 / 9] * 9, "value": 0}, "line": line}
    page.route("**/api/analysis", lambda route: route.fulfill(json=tied))
    page.check("#seeing")
    expect(page.locator("#candidates th").first).to_have_text("c1")


def test_a_double_click_and_a_held_key_drop_one_stone(open_tab):
    page = open_tab(game={"name": "connect4"})
    page.select_option("#seat1", "")
    cell(page, "column 2").first.hover()
    expect(page.locator("#status")).to_have_text("Red to move.")
    for clicks in (1, 2):  # the second comes once the first stone is down
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        expect(page.locator("#status")).to_have_text("Red played 2. Yellow to move.")
    page.keyboard.press("ArrowRight")
    for _ in range(2):
        page.keyboard.down("Enter")
        expect(page.locator("#status")).to_have_text("Yellow played 3. Red to move.")
    page.keyboard.up("Enter")
    cell(page, "column 7").first.click()
    expect_moves(page, "2 3 7")


def test_a_long_wait_is_explained_and_dropped_for_another_player(open_tab):
    page = open_tab()
    page.route("**/api/move", lambda route: None, times=1)  # it never answers
    page.route("**/api/delay", lambda route: route.fulfill(json={"delay": "Compiling."}))
    click(page, "a3")
    expect(page.locator("#delay")).to_have_text("Compiling.")
    with page.expect_event("requestfailed") as dropped:
        page.select_option("#seat1", "minimax")
    assert dropped.value.url.endswith("/api/move")
    expect_moves(page, "a3 b2")
    expect(page.locator("#delay")).to_be_hidden()


def test_a_fault_in_the_users_game_leaves_undo_working(open_tab, monkeypatch):
    page = open_tab(**brittle.GAME)
    monkeypatch.setattr(brittle.Brittle, "fails_at", 6)
    click(page, "c3", "a3")
    expect(page.locator("#problem")).to_contain_text("(brittle.py, line 19)")
    expect_moves(page, "c3")
    page.click("#undo")
    expect_moves(page, "")
    expect(page.locator("#problem")).to_be_hidden()


def test_moves_without_a_cell_are_buttons(open_tab):
    page = open_tab(game={"_target_": "tests.frontends.brittle.Buttons"}, board="3x3")
    expect(page.locator("#choices button")).to_have_text(["pass", "extra1", "extra2"])
    page.click("#choices button >> text=extra2")
    expect_moves(page, "extra2")


def test_a_whole_game_of_go_is_played_counted_and_saved(open_tab):
    page = open_tab(player="untrained:2", game={"name": "go", "komi": 0.5}, board="7x7")
    page.select_option("#seat1", "")
    moves = "a2 a1 b1 e1 d1 e2 d2 e3 d3 e4 d4 e5 d5 e6 d6 e7 d7 b4"
    for number, move in enumerate(moves.split(), 1):
        click(page, move)
        expect(page.locator("#moves button")).to_have_count(number)
    expect(cell(page, "a1")).to_have_accessible_name("a1, empty")
    expect(page.locator(".seat small").first).to_contain_text("Captures: 1")
    page.check("#seeing")
    page.check("[value=owners]")
    expect(page.locator("#overlay-note")).to_contain_text("Whose each point")
    for number in (19, 20):
        page.click("#choices button")
        expect(page.locator("#moves button")).to_have_count(number)
    expect(page.locator("#status")).to_contain_text("Black wins. The count is Black +6.5 without 1")
    assert page.locator(".dead").count() == 1 and page.locator(".owner.side1").count() == 14
    with page.expect_download() as saved:
        page.click("#save-record")
    assert "RE[B+6.5];B[af];W[ag]" in saved.value.path().read_text()
    page.click("#undo")
    expect(page.locator("#status")).to_contain_text("White to move")
    page.click("#resign")
    expect(page.locator("#status")).to_have_text("Black wins. White resigned.")


def test_hex_has_hexagons_edges_a_swap_and_a_winning_chain(open_tab):
    page = open_tab(game={"name": "hex", "swap": True}, board="3x3")
    page.select_option("#seat1", "")
    assert page.locator("#board polygon").count() == 9
    assert page.locator("polyline.side0").count() == page.locator("polyline.side1").count() == 2
    b1, a2 = (cell(page, name).bounding_box() for name in ("b1", "a2"))
    assert b1["x"] - a2["x"] == pytest.approx(b1["width"] / 2, abs=1)
    click(page, "b1")
    page.click("#choices button")
    expect(cell(page, "a2")).to_have_accessible_name("a2, Blue")
    for number, move in enumerate(["c1", "a1", "b2", "c3", "b3"], 3):
        click(page, move)
        expect(page.locator("#moves button")).to_have_count(number)
    expect(page.locator("#status")).to_have_text("Red wins.")
    assert page.locator(".winning").count() == 3


def test_pieces_move_on_a_board_that_flips_for_the_second_player(open_tab):
    page = open_tab(game={"_target_": "tests.toys.Pawns"}, board="5x5")
    page.select_option("#seat1", "")
    click(page, "a1", "a2")
    expect_moves(page, "a1a2")
    click(page, "b5", "b4")
    expect_moves(page, "a1a2 b5b4")
    expect(cell(page, "b4")).to_have_text("p")


def test_a_game_in_text_rolls_its_dice_and_undo_skips_them(open_tab):
    page = open_tab(game={"name": "openspiel:pig"}, board=None)
    page.select_option("#seat1", "")
    page.get_by_role("button", name="roll", exact=True).click()
    expect(page.locator("#status")).to_contain_text("Chance played Roll_")
    expect(page.locator("#picture")).to_contain_text("Turn total")
    page.click("#undo")
    expect_moves(page, "")


PLACES = """() => [...document.querySelectorAll("button, select, input, #board, #chart")]
    .filter((own) => own.checkVisibility() && !own.closest("#moves, #choices, #problem"))
    .map((own) => {
        const { x, y, width, height } = (own.closest(".slot") ?? own).getBoundingClientRect();
        const name = own.closest(".slot") ? "slot" : own.id || own.value;
        return [name, ...[x + scrollX, y + scrollY, width, height].map(Math.round)];
    })"""
WIDTHS = pytest.mark.parametrize("width", [390, 1280])
WALLS = "d1 e1 d2 e2 d3 e3 d4 e4 d5 e5 d6 e6 d7 e7"


def play_both_sides(page, moves):
    before = page.locator("#moves button").count()
    for number, move in enumerate(moves.split(), before + 1):
        page.click("#choices button") if move == "pass" else click(page, move)
        expect(page.locator("#moves button")).to_have_count(number)


def watch_controls(page, width):
    """Return a check that the status says something, and that no control has moved."""
    page.set_viewport_size({"width": width, "height": 800})
    page.check("#seeing")
    places = page.evaluate(PLACES)

    def still(status):
        expect(page.locator("#status")).to_contain_text(status)
        assert page.evaluate(PLACES) == places
        assert page.evaluate("document.documentElement.scrollWidth") == width

    return still


@WIDTHS
def test_no_control_moves_through_a_game_of_go(open_tab, width):
    page = open_tab(player="go9:2", game={"name": "go", "komi": 0.5}, board="7x7")
    still = watch_controls(page, width)
    page.select_option("#seat1", "")
    play_both_sides(page, f"{WALLS} pass b4")
    still("Black to move")
    cell(page, "d1").click(force=True)
    still("Cannot play d1: d1 is taken.")
    page.click("#hint")
    still("would play")
    play_both_sides(page, "pass pass")
    still("Black +6.5 without 1 dead stone")
    click(page, "d4")
    still("White wins")
    page.click("#back")
    still("Move 17 of 18")
    page.route("**/api/position", lambda route: route.abort(), times=1)
    page.click("#back")
    expect(page.locator("#problem")).to_be_visible()
    still("Move 17 of 18")
    page.click("#dismiss")
    page.click("#new-game")
    still("Black to move")
    page.select_option("#seat0", "rules")
    page.select_option("#seat1", "random")
    page.click("#pause")
    still("Paused")
    komi = page.locator(".seat span", has_text="Komi: 0.5")
    assert komi.evaluate("(own) => own.scrollWidth <= own.parentElement.clientWidth")
    assert page.locator(".star").count() == 4


@WIDTHS
def test_a_game_for_three_with_dice_keeps_its_controls_and_the_focus(open_tab, monkeypatch, width):
    monkeypatch.syspath_prepend(EXAMPLES)
    page = open_tab(player="rules", game={"_target_": "dice_race.DiceRace", "rounds": 1})
    still = watch_controls(page, width)
    for seat in (1, 2):
        page.select_option(f"#seat{seat}", "")
    page.get_by_role("button", name="roll", exact=True).press("Enter")
    still(re.compile("Chance played [1-6] for First"))
    expect(page.locator("#choices button").first).to_be_focused()
    while "over" not in page.inner_text("#status"):
        moves = page.locator("#moves button").count()
        page.get_by_role("button", name="bank", exact=True).click()
        expect(page.locator("#moves button")).to_have_count(moves + 1)
    still(re.compile(r"The game is over. First: \d, Second: 0, Third: 0"))


def test_a_puzzle_is_drawn_charted_and_dealt_anew(open_tab):
    game = {"_target_": "tests.toys.Salesman", "cities": 4}
    page = open_tab(player="mcts:20", game=game, board=None)
    expect(page.locator("#status")).to_contain_text("The game is over")
    page.check("#seeing")
    expect(page.locator("#chart polyline")).to_have_attribute(
        "points", re.compile(r"^(\S+ ){3}\S+$")
    )
    expect(page.locator("#chart text").first).to_contain_text("-")
    page.select_option("#seat0", "")
    page.click("#to-start")
    expect(page.locator("#choices button")).to_have_count(3)
    first = page.get_attribute("#drawing", "src")
    page.click("#new-game")
    expect(page.locator("#drawing")).not_to_have_attribute("src", first)
    page.wait_for_function("() => document.getElementById('drawing').naturalWidth > 0")
    page.click("#undo")
    expect(page.locator("#drawing")).to_have_attribute("src", first)


@WIDTHS
def test_no_single_click_loses_a_game(open_tab, width):
    page = open_tab(player="rules", game={"name": "go"}, board="5x5")
    page.set_viewport_size({"width": width, "height": 800})
    page.select_option("#seat1", "")
    game = "c3 b2 d2 b4"
    play_both_sides(page, game)
    page.click("#new-game")
    expect_moves(page, "")
    page.click("#undo")
    expect_moves(page, game)
    buttons = page.locator("button:visible:not(#moves *, #choices *)").evaluate_all(
        "(all) => all.map(({ id }) => `#${id}`)"
    )
    assert {"#new-game", "#undo", "#resign"} <= set(buttons)
    for control in [*buttons, "#choices button", '.cell[aria-label^="e5,"]']:
        page.locator("#moves button").nth(0).click()
        page.locator("#moves button").nth(1).click()
        expect(page.locator("#status")).to_contain_text("Move 2 of 4")
        page.click(control, force=True)
        page.wait_for_function("() => document.querySelector('.legal')")
        if page.locator("#moves button").all_inner_texts() != game.split():
            assert control != "#resign"
            page.select_option("#shelf", label="4 moves, to b4 · Go 5x5")
        expect_moves(page, game)


def test_a_game_outlives_a_restart_of_the_server(browser, app_for):
    @contextmanager
    def serving(port, **options):
        server = listen(app_for(**options), port)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server.port
        server.shutdown()
        server.server_close()

    with browser.new_page() as page:
        with serving(0, seed=1) as port:
            page.goto(f"http://127.0.0.1:{port}/")
            click(page, "a3")
            expect_moves(page, "a3 b2")
        with serving(port, seed=2):
            page.reload()
            expect_moves(page, "a3 b2")
        with serving(port, game={"name": "connect4"}):
            page.reload()
            expect(page.locator(".cell")).to_have_count(42)
            page.select_option("#shelf", "0")
            expect_moves(page, "a3 b2")


def test_a_record_is_shown_and_saved_with_its_names_komi_and_result(open_tab, tmp_path):
    header = "PB[ada]PW[bo]RU[Chinese]KM[0.5]HA[2]RE[W+R]AB[cc][gg]"
    (tmp_path / "game.sgf").write_text(f"(;SZ[9]{header};W[ee];B[cg])")
    page = open_tab(review=tmp_path / "game.sgf")
    expect(page.locator(".seat").last).to_contain_text("Komi: 0.5 + 2")
    page.check("#seeing")
    expect(page.locator("#adviser-note")).to_have_text(re.compile(r"It did not play this game.$"))
    with page.expect_download() as saved:
        page.click("#save-record")
    assert saved.value.path().read_text().endswith(f"{header}PL[W];W[ee];B[cg])\n")


def test_moves_are_numbered_and_the_worst_is_marked(open_tab):
    page = open_tab(player="minimax")
    page.select_option("#seat1", "")
    play_both_sides(page, "b2 a2 a1")
    page.check("#seeing")
    expect(page.locator("#moves small")).to_have_text(["1", "2", "3"])
    expect(page.locator("#moves .worst")).to_have_text("a2")
    expect(page.locator("#worst-move")).to_have_text("The worst move is 2, a2. It cost 50%.")


def test_chess_is_played_with_castling_en_passant_and_a_promotion(open_tab):
    page = open_tab(player="rules", game={"name": "chess"})
    page.select_option("#seat1", "")
    moves = "e2e4 g8f6 e4e5 d7d5 e5d6 f6e4 g1f3 e7e6 f1b5 c7c6 e1g1 c6b5 d6d7 e8e7"
    for ply, move in enumerate(moves.split(), 1):
        expect(cell(page, move[:2])).to_have_class(re.compile("legal"))
        if ply % 2:
            click(page, move[:2], move[2:])
        else:
            cell(page, move[:2]).drag_to(cell(page, move[2:]))
        expect(page.locator("#moves button")).to_have_count(ply)
    expect(cell(page, "f1")).to_have_accessible_name("f1, White ♖")
    expect(cell(page, "d5")).to_have_accessible_name("d5, empty")
    click(page, "d7", "c8")
    expect(page.locator("#choices button")).to_have_count(4)
    page.click("#choices button:has-text('d7c8n')")
    expect(cell(page, "c8")).to_have_accessible_name("c8, White ♘")
    expect(page.locator(".checked")).to_have_accessible_name("e7, Black ♚")
    expect(page.locator("#status")).to_contain_text("Check!")
    with page.expect_download() as saved:
        page.click("#save-record")
    pgn = " ".join(saved.value.path().read_text().split())
    assert "6. O-O cxb5 7. d7+ Ke7 8. dxc8=N+ *" in pgn

    page.check("#seeing")
    expect(page.locator(".arrows polygon").first).to_be_visible()
    page.click("#flip")
    expect(page.locator("#frame")).to_have_class("turned")
    low, high = cell(page, "h8").bounding_box(), cell(page, "a1").bounding_box()
    assert low["y"] > high["y"] and low["x"] < high["x"]

    page.click("#new-game")
    for move in ["g1f3", "g8f6", "f3g1", "f6g8"] * 2:
        expect(cell(page, move[:2])).to_have_class(re.compile("legal"))
        click(page, move[:2], move[2:])
    expect(page.locator("#status")).to_have_text("It is a draw by threefold repetition.")
