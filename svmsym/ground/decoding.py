"""From bytes to text, for every file that a user writes."""

from __future__ import annotations

# charset-normalizer's names for the encodings that are read. Where several fit the earlier row
# wins, since its own ranking takes short UTF-8 tables for Chinese. Latin-1 is read as Windows-1252,
# so that any other code page gets an error at its first stray byte.
_ENCODINGS = {
    "utf_8": (0, "UTF-8"),
    "utf_16": (0, "UTF-16"),
    "utf_32": (0, "UTF-32"),
    "cp1252": (1, "Windows-1252"),
    "latin_1": (1, "Windows-1252"),
    "utf_16_le": (2, "UTF-16-LE"),
    "utf_16_be": (2, "UTF-16-BE"),
}


def as_text(content: bytes, encoding: str | None = None, errors: str = "strict") -> tuple[str, str]:
    """The text and its encoding's name. Raises UnicodeError where the bytes are not text."""
    encoding = encoding or _encoding_of(content)
    return content.decode(encoding, errors), encoding


def _encoding_of(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # A table is a mess by the standards of prose. On samples this short only control characters
    # reach the threshold, such as the zero bytes of UTF-16 that is taken for something else.
    matches = from_bytes(
        content,
        cp_isolation=list(_ENCODINGS),
        preemptive_behaviour=False,
        steps=32,
        chunk_size=4,
        threshold=3,
    )
    fitting = [_ENCODINGS[name] for match in matches for name in match.could_be_from_charset]
    if not fitting:
        raise UnicodeError("it is not UTF-8, UTF-16 or Windows-1252 text")
    return min(fitting, key=lambda entry: entry[0])[1]
