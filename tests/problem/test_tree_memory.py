"""What a node remembers stays in its own process."""

import pickle

from svmsym.problem import tree as t


def test_a_pickled_node_holds_no_hash():
    node = t.Add((t.Ref("a", (t.Letter("i", "n"),)), t.ONE))
    before = pickle.dumps(node)
    assert {node: t.names_in(node)} == {pickle.loads(before): {"a"}} and t.free_letters(node)
    assert pickle.dumps(node) == before
