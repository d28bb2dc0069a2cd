import errno
import os
import stat
import subprocess
import sys
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from svmsym.errors import DataError
from svmsym.files.atomic import write_atomically


def test_text_is_utf8_and_bytes_are_kept(tmp_path):
    write_atomically(tmp_path / "a", "θ\n")
    write_atomically(str(tmp_path / "b"), b"\xff\r\n")
    assert (tmp_path / "a").read_bytes() == "θ\n".encode()
    assert (tmp_path / "b").read_bytes() == b"\xff\r\n"


@given(
    old=st.binary(),
    new=st.binary(),
    step=st.sampled_from(["fsync", "replace"]),
    failure=st.sampled_from([OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()]),
)
def test_a_failed_write_leaves_the_old_file_whole(tmp_path, old, new, step, failure):
    target = tmp_path / "model"
    target.write_bytes(old)
    expected = DataError if isinstance(failure, OSError) else KeyboardInterrupt
    with mock.patch(f"os.{step}", side_effect=failure), pytest.raises(expected):
        write_atomically(target, new)
    assert target.read_bytes() == old
    assert os.listdir(tmp_path) == ["model"]


def test_a_disk_that_fills_halfway_leaves_the_old_file_whole(tmp_path):
    target = tmp_path / "model"
    target.write_text("old")
    script = (
        "import resource, sys; from svmsym.files.atomic import write_atomically;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000));"
        "write_atomically(sys.argv[1], 'x' * 5000)"
    )
    run = subprocess.run([sys.executable, "-c", script, target], capture_output=True, text=True)
    assert "DataError: cannot write" in run.stderr
    assert target.read_text() == "old"
    assert os.listdir(tmp_path) == ["model"]


def test_links_and_permissions_survive(tmp_path):
    real, link, plain = tmp_path / "real", tmp_path / "link", tmp_path / "plain"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    write_atomically(link, "new")
    assert link.is_symlink() and real.read_text() == "new"
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
    plain.touch()
    write_atomically(tmp_path / "fresh", "")
    assert (tmp_path / "fresh").stat().st_mode == plain.stat().st_mode


def test_standard_output_and_pipes_are_written_not_replaced(tmp_path, capfd):
    write_atomically("/dev/stdout", "shown")
    assert capfd.readouterr().out == "shown"
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(tmp_path / "pipe", "piped")
    assert os.read(reader, 10) == b"piped"
    os.close(reader)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("no/file", "does not exist"), (".", "a folder"), ("new/", "a folder"), ("a\0b", "null")],
)
def test_bad_paths(tmp_path, name, cause):
    with pytest.raises(DataError, match=cause):
        write_atomically(f"{tmp_path}/{name}", "x")
