import pandas as pd
import pytest

from cofire.core.readers import examine


@pytest.fixture
def save(tmp_path):
    """Writes a table, or a workbook from a dict of tables."""

    def write(table, name="a.csv", **options):
        path = tmp_path / name
        if name.endswith(".xlsx"):
            with pd.ExcelWriter(path, engine="xlsxwriter") as book:
                for sheet, frame in (table if isinstance(table, dict) else {"Sheet1": table}).items():
                    frame.to_excel(book, sheet_name=sheet, index=False, **options)
        else:
            path.write_text(table if isinstance(table, str) else table.to_csv(index=False, **options), "utf-8")
        return path

    return write


@pytest.fixture
def question():
    """The one question that reading a file raises."""

    def ask(*arguments, **more):
        (found,) = examine(*arguments, **more).report.questions
        return found

    return ask
