import pytest

from svmsym.errors import DataError
from svmsym.files import read_data


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read text or bytes as a file with no telling extension."""
    path = tmp_path_factory.mktemp("files") / "data"

    def read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_data(path, **options)

    return read


@pytest.fixture(scope="session")
def refusal(read):
    """The message with which a file is refused."""

    def refusal(content, **options):
        with pytest.raises(DataError) as caught:
            read(content, **options)
        return str(caught.value)

    return refusal
