"""The views, on a derivation that is written out here, so that they do not depend on how a method words its steps."""

import re

import pytest

import symest
from symest.derivation import Paragraph, Section, Step, Transcript, sentence
from symest.formula.tree import Name, equal

a, b, c, d, e, u, w = map(Name, "abcdeuw")
SAID = sentence("page.time")


def page(*blocks, detail="brief"):
    result = Section("result", sentence("page.result"), (Step((SAID,), (equal(e, u),), "proved"),))
    sections = (Section("score", sentence("page.result"), blocks), result)
    return symest.Derivation(Transcript(SAID, "the source", (), sections, {})).to_markdown(detail=detail)


def displays(text):
    return [display.rstrip(".,") for display in re.findall(r"\$\$\n(.*?)\n\$\$", text, re.S)]


def routine(*sides):
    return Step((SAID,), (equal(*sides),), "proved", routine=True)


def crux(*sides, said=(SAID,)):
    return Step(said, (equal(*sides),), "proved")


def test_brief_drops_what_is_routine_and_full_keeps_it():
    steps = (routine(a + b, 0), crux(a, -b))
    assert displays(page(*steps)) == ["a = -b", "e = u"] and "source" not in page(*steps)
    assert displays(page(*steps, detail="full")) == ["a + b = 0", "a = -b", "e = u"]


def test_a_chain_keeps_its_start_and_its_links_are_joined():
    assert displays(page(routine(a + b, c + d), crux(c + d, 2 * c)))[0] == "a + b = 2 c"
    assert displays(page(crux(a, b + b), crux(a, 2 * b, said=())))[0] == "a = b + b = 2 b"
    assert displays(page(crux(a, b), crux(c, d, said=())))[:2] == ["a = b", "c = d"]


@pytest.mark.parametrize("detail", ["brief", "result"])
def test_a_symbol_is_defined_even_if_its_step_is_left_out(detail):
    text = page(routine(w, a * b), routine(d, 2 * a), routine(u, w + 1), detail=detail)
    assert "e = u,\n$$\n\nwhere $u = w + 1$ and $w = a b$." in text and "2 a" not in text


def test_a_symbol_that_was_introduced_in_words_keeps_those_words():
    named = Paragraph((sentence("document.size", size=u, before=w),))
    assert "now written $u$" in page(named, crux(a, b), detail="result")


def test_a_routine_step_stays_if_the_next_sentence_points_at_it():
    pointing = Paragraph((sentence("posterior.named", distribution=c),))
    assert displays(page(routine(a + b, 0), pointing))[0] == "a + b = 0"
