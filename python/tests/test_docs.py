import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_manual_runs(tmp_path, monkeypatch):
    """Its examples in order, then the last column of its last table."""
    monkeypatch.chdir(tmp_path)
    text = PAGE.read_text()
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    cells = re.findall(r"\| `([^`]*)` \|$", text[text.index("| Task |") :], re.MULTILINE)
    assert len(examples) >= 3 and len(cells) >= 10
    exec("\n".join(examples + cells), {})  # noqa: S102
