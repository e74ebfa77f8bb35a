"""A frame draws little, and still draws all that has changed."""

import random
from dataclasses import replace

import pyte
from textual.geometry import Region

from mailflare_services.model.assistant import Card
from mailflare_tui.terminal.internals import PatchedApp
from mailflare_widgets.assistant_transcript import Transcript
from tests.support.app import running
from tests.support.mailbox import inbox

WIDTH, HEIGHT = 100, 30


def painted(app, update):
    terminal = pyte.Screen(WIDTH, HEIGHT)
    pyte.Stream(terminal).feed(update.render_segments(app.console).replace("\n", "\r\n"))
    return terminal.buffer


async def test_any_part_of_the_screen_is_drawn_as_in_a_whole_frame(workspace, db):
    inbox(db, *(f"Subject {number}" for number in range(20)))
    async with running(workspace, size=(WIDTH, HEIGHT)) as person:
        await person.press("a")
        person.app.warn("A toast lies over the panes.")
        await person.still_text()
        app, compositor, chance = person.app, person.app.screen._compositor, random.Random(1)
        whole = painted(app, compositor.render_full_update())

        for _ in range(40):
            left, right = sorted(chance.sample(range(WIDTH + 1), 2))
            top, bottom = sorted(chance.sample(range(HEIGHT + 1), 2))
            compositor._dirty_regions = {Region.from_corners(left, top, right, bottom)}
            part = painted(app, compositor.render_partial_update())

            cells = [(y, x) for y in range(top, bottom) for x in range(left, right)]
            assert [part[y][x] for y, x in cells] == [whole[y][x] for y, x in cells]


async def test_a_growing_answer_shows_each_word_and_most_words_draw_one_line(monkeypatch):
    transcript, drawn = Transcript(), []
    render_line = transcript.render_line
    monkeypatch.setattr(transcript, "render_line", lambda y: drawn.append(y) or render_line(y))
    app, answer, lines_drawn = PatchedApp(), Card("e1", "answer", status="running"), []

    async with app.run_test(size=(60, 4)) as pilot:
        await app.mount(transcript)
        await pilot.pause()
        for number in range(45):
            answer = replace(answer, body=f"{answer.body} word{number}")
            drawn.clear()
            transcript.show([answer])

            shown = app.screen._compositor.render_strips()
            assert any(f"word{number}" in line.text for line in shown)
            lines_drawn.append(len(drawn))

    assert transcript.top > 0
    assert lines_drawn.count(1) > 30
