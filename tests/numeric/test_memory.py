import pytest

from svmsym.errors import DataError
from svmsym.ground import memory

GIB = 2**30


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Write the files of a machine with 8 GiB free."""
    monkeypatch.setattr(memory, "_MEMINFO", tmp_path / "meminfo")
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    write({"meminfo": f"MemTotal: 99999999 kB\nMemAvailable: {8 * 2**20} kB"})
    return write


def test_a_refusal_names_the_thing_and_both_sizes(system):
    memory.require_memory(7 * GIB, "the matrix")
    with pytest.raises(DataError, match=r"the matrix needs 9\.0 GiB of memory, and 8\.0 GiB"):
        memory.require_memory(9 * GIB, "the matrix")


def test_the_tightest_control_group_counts_and_its_idle_cache_is_free(system):
    system(
        {
            "cgroup": "0::/jobs/one",
            "jobs/one/memory.max": "max",
            "jobs/memory.max": 4 * GIB,
            "jobs/memory.current": 3 * GIB,
            "jobs/memory.stat": f"active_file 5\ninactive_file {GIB}",
        }
    )
    assert memory.available_memory() == 2 * GIB


def test_version_one_control_groups_count(system):
    system(
        {
            "cgroup": "5:cpu:/a\n4:memory:/a",
            "memory/a/memory.limit_in_bytes": 2 * GIB,
            "memory/a/memory.usage_in_bytes": GIB,
        }
    )
    assert memory.available_memory() == GIB


def test_small_sizes_ask_nothing(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 0)
    memory.require_memory(2**20, "a little")
    with pytest.raises(DataError):
        memory.require_memory(GIB, "a lot")
