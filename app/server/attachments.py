"""Answers that the browser saves as a file."""

import io
from pathlib import Path

from flask import Response, send_file


def attachment(content: bytes | Path, name: str) -> Response:
    file = io.BytesIO(content) if isinstance(content, bytes) else content
    return send_file(file, as_attachment=True, download_name=name)
