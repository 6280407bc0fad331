import pytest

from penchant.experiments.resume import Checkpoints


class Work(list):
    def __call__(self, unit):
        if unit == "kill":
            raise KeyboardInterrupt
        self.append(unit)
        return unit, len(unit)


def test_finished_units_are_not_redone_and_read_the_same(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        Checkpoints(tmp_path, "trial", 1).map(Work(), ["a", "bb", "kill"])
    work, progress = Work(), []
    results = Checkpoints(tmp_path, "trial", 1).map(work, ["a", "bb", "c"], lambda *now: progress.append(now))
    assert work == ["c"]
    assert results == Checkpoints(None, "trial").map(Work(), ["a", "bb", "c"])
    assert progress == [(1, 3), (2, 3), (3, 3)]


def test_other_inputs_get_other_checkpoints(tmp_path):
    work = Work()
    for inputs in ({"seed": 1}, {"seed": 2}, {"seed": 1}):
        Checkpoints(tmp_path, "trial", inputs).result("a", work)
    assert work == ["a", "a"]


@pytest.mark.parametrize("damage", [b"", b'["a", ', b"\xff\xfe\x00"])
def test_a_damaged_checkpoint_is_redone(tmp_path, damage):
    Checkpoints(tmp_path, "trial").result("a", Work())
    next(tmp_path.rglob("*.json")).write_bytes(damage)
    assert Checkpoints(tmp_path, "trial").result("a", Work()) == ["a", 1]
