from tests.symbolic.handwritten import DUALS, text


def test_a_dual_in_a_file_is_compared(svmsym, tmp_path):
    path, right = tmp_path / "mine.txt", text(*DUALS["soft-margin"])
    path.write_text(right)
    assert "the same problem" in svmsym("derive soft-margin --compare", path).out
    assert (
        "needs alpha[i] <= 1 / n"
        in svmsym("derive hinge --compare -", stdin="maximize 0\nalpha[i] >= 0", status=1).out
    )
    assert "mine.txt" in svmsym("derive hard-margin --compare", path, status=2).err
    assert "no other option" in svmsym("derive hinge --fragment --compare", path, status=2).err
