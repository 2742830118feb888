"""Text output that tolerates a closed stream."""

import os
from typing import Any


def _write_text(stream: Any, text: str) -> None:
    """Writes and flushes `text`. If `stream` is closed or is a broken pipe, the text is discarded."""
    if stream is None or stream.closed:
        return
    try:
        stream.write(text)
        stream.flush()
    except OSError:
        # The interpreter flushes the stream again at exit, which must not fail.
        with open(os.devnull, "wb") as null_device:
            os.dup2(null_device.fileno(), stream.fileno())
