import pytest

from symest.lecture import build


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
