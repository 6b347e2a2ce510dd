import pytest

from symest.derivation import sentence
from symest.errors import ExportError
from symest.formula.tree import Array, Name, call, number
from symest.render import spans
from symest.render.korean import particle
from symest.render.options import Options
from symest.render.prose import Prose

theta, N = Name("theta"), Name("N")


pytestmark = pytest.mark.filterwarnings("ignore:.*no sentence trial.key")


@pytest.fixture
def said(tmp_path):
    def said(entry, options=None, **slots):
        options = Options(templates=tmp_path, **options or {})
        (folder := tmp_path / "sentences" / options.lang).mkdir(parents=True, exist_ok=True)
        (folder / "trial.toml").write_text(f"key = '{entry}'", "utf-8")
        return Prose(options).plain(sentence("trial.key", **slots))

    return said


@pytest.mark.parametrize(
    ("entry", "slot", "text"),
    [
        ("Solve for {{ x }}.", theta, r"Solve for $\theta$."),
        ("{{ x }}", (theta, N, "all"), r"$\theta$, $N$ and all"),
        ("{{ x|either }} ({{ x|length }})", (theta, N), r"$\theta$ or $N$ (2)"),
        ("So ${{ x }} > 0$.", theta, r"So $\theta > 0$."),
        ("${{ x }}n$", theta, r"$\theta n$"),
        ("a{% if x %} b{% endif %}", None, "a"),
        ("{% if x > 1 %}{{ x }} values{% endif %}", 3, "3 values"),
        ("{{ x|capital }}", sentence("document.otherwise"), "Otherwise"),
        ("{{ x }}", Array(((number(1),), (number(2),))), r"$(1, 2)^\top$"),
        ("{{ x }}", Array(((N,), (N,))), r"$\begin{pmatrix} N \\ N \end{pmatrix}$"),
    ],
)
def test_slots(said, entry, slot, text):
    assert said(entry, x=slot) == text


def test_a_string_in_a_slot_is_never_markup():
    prose = Prose(Options())(sentence("document.and", others="$x$ {{ 1 + 1 }}", last="\x02y\x03"))
    assert [kind for kind, _ in spans.spans(prose)] == ["text"]
    assert prose.startswith("$x$ {{ 1 + 1 }}")


@pytest.mark.parametrize("entry", ["{{ y }}", "{% if y %}a{% endif %}", "{% if %}", "{{ x.__class__.__mro__ }}"])
def test_a_faulty_sentence_is_an_error_that_names_it(said, entry):
    with pytest.raises(ExportError, match="trial.key"):
        said(entry, x=1)


def test_ln_replaces_log_in_formulas_and_in_sentences(said):
    assert said(r"$\log L$, $\log_2 a$, {{ x }}", {"log": "ln"}, x=call("log", N)) == r"$\ln L$, $\log_2 a$, $\ln N$"


def test_the_word_for_likelihood_is_the_authors(said):
    options = {"lang": "ko", "vocabulary": "우도"}
    assert said("가능도(우도)와 로그가능도, {{ x }}", options, x="가능도") == "우도와 로그우도, 가능도"


@pytest.mark.parametrize(
    ("subject", "endings"),
    [
        (theta, "를 는 가 와 로"),
        (N, "을 은 이 과 으로"),
        (Name("ell"), "을 은 이 과 로"),
        (Name("x")[Name("n")], "을 은 이 과 으로"),
        (Name("sigma^2"), "을 은 이 과 으로"),
        (Name("bar:x"), "를 는 가 와 로"),
        (Name("mu", bold=True), "를 는 가 와 로"),
        (Name("L")(theta), "를 는 가 와 로"),
        (number(1) / 2, "을 은 이 과 로"),
        (number(2), "를 는 가 와 로"),
        (20, "을 은 이 과 으로"),
        ((theta, N), "을 은 이 과 으로"),
        ("확률", "을 은 이 과 로"),
        ("주변가능도(evidence)", "를 는 가 와 로"),
    ],
)
def test_particles_follow_the_last_sound(subject, endings):
    prose = Prose(Options(lang="ko"))(subject)
    assert [particle(prose, which).removeprefix(prose) for which in ("을", "는", "이", "와", "으로")] == endings.split()
