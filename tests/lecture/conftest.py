import pytest

from symest.api import solved
from symest.lecture import build


@pytest.fixture(autouse=True)
def derive_once(monkeypatch, known={}):  # noqa: B006
    def once(model, data, options, *place):
        if data is not None or (key := (model, str(options.notation))) not in known:
            found = solved(model, data, options, *place)
            return found if data is not None else known.setdefault(key, found)
        return known[key]

    monkeypatch.setattr("symest.lecture.inserts.solved", once)


@pytest.fixture
def lecture(tmp_path):
    def lecture(source, name="lecture.md"):
        (tmp_path / name).write_text(source, "utf-8")
        return tmp_path / name

    return lecture


@pytest.fixture
def built(lecture):
    def built(source, format="md", name="lecture.md", **options):
        return build(lecture(source, name), format, **options).content.decode()

    return built
