import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loco_gym.envs import MapError, load_layout

CLEAN = "S..#\n.#..\n#..G"
FORMS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n") + "\r\n",
    "CR": CLEAN.replace("\n", "\r"),
    "lower case": CLEAN.lower(),
    "indented": textwrap.indent(CLEAN, "    "),
    "tabs": textwrap.indent(CLEAN, "\t"),
    "indented after the first line": CLEAN.replace("\n", "\n    "),
    "trailing spaces": CLEAN.replace("\n", "  \n", 1) + " ",
    "blank lines around": f"\n  \n{CLEAN}\n\n\t\n",
    "spaces for floor": "S  #\n.# .\n#  G",
    "all at once": "\ufeff\r\n  s  # \r\n  .#..\r\n  #..g\t\r\n\r\n",
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_forms_that_change_nothing(text, tmp_path):
    path = tmp_path / "my map.txt"
    path.write_bytes(text.encode())
    for source in (text, path, str(path), text.splitlines(keepends=True)):
        assert str(load_layout(source)) == CLEAN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n...\n..G", "no start.*lines 2 to 3"),
        ("\n\nS..\n  .X.\n..G", "line 4, column 4: unknown letter 'X'"),
        ("S..\n.\t.", r"line 2, column 2: unknown letter '\\t'"),
        ("S..\n..ß", "line 2, column 3: unknown letter 'ß'"),
        ("S..\r\n....\r\n..G", "ragged rows: line 2 has 4 squares, but line 1 has 3"),
        ("S..\n\n..G", "line 2 is blank"),
        ("\nS..\n###\n..G", "line 4: the goal in square 3 is unreachable"),
        ("S#\n#G", "line 2: the goal in square 2 is unreachable"),
        ("S.G\n###\nS..", "line 3: every goal is unreachable from the start in square 1"),
        (" \n\n", "empty"),
    ],
)
def test_errors_name_the_cause_and_the_line(text, message, tmp_path):
    with pytest.raises(MapError, match=message):
        load_layout(text)
    (tmp_path / "bad.txt").write_bytes(text.encode())
    with pytest.raises(MapError, match=f"bad.txt: .*{message}"):
        load_layout(tmp_path / "bad.txt")


def test_one_line_is_a_map_or_a_path():
    assert load_layout("s..g").n_cells == 4
    with pytest.raises(MapError, match=r"'maps/missing\.txt' names no file"):
        load_layout("maps/missing.txt")


def test_a_file_that_is_not_utf8(tmp_path):
    (tmp_path / "wide.txt").write_text(CLEAN, encoding="utf-16")
    with pytest.raises(MapError, match="line 1 is not UTF-8"):
        load_layout(tmp_path / "wide.txt")


def test_oversized_maps_and_wrong_types():
    with pytest.raises(MapError, match="at most 9,000,000 squares"):
        load_layout(["S" * 4000] * 4000)
    with pytest.raises(TypeError, match="layout"):
        load_layout(7)


@given(st.text("#.SGsg \t\r\nx\0\ufeff", max_size=20))
def test_any_text_gives_a_stable_map_or_a_map_error(text):
    try:
        layout = load_layout(text)
    except MapError:
        return
    assert "S" in str(layout)
    assert str(load_layout(str(layout))) == str(layout)
