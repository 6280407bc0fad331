"""What every store promises."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from penchant.errors import InvalidInput, StoreError
from penchant.stores import Page, Store, open_store, rows
from tests.stores.places import EVERY_KIND, call, ids, rule

text = st.text(st.characters(exclude_categories=()), max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3),
    max_leaves=6,
)
serial = count()


def test_a_store_opens_as_itself(store):
    assert isinstance(store, Store)
    assert open_store(store) is store


def test_every_kind_of_record_comes_back(store):
    assert store.append(EVERY_KIND) == len(EVERY_KIND)
    assert store.read("ana").records + store.read(None).records == EVERY_KIND
    assert list(store.users()) == ["ana"]


@given(name=text, value=values)
@example(name="\0", value={"z": 1.0, "a": 1, "\ud83d\ude00": [-0.0, 1e308, 10**40, "\0\udc00"]})
@example(name="'; DROP TABLE records; --%s", value="\\u0000")
def test_text_numbers_and_key_order_survive(store, name, value):
    record = call(f"{next(serial)}:{name}", name, value=value)
    store.append([record])
    assert repr(store.read(record.user).records) == repr([record])
    assert store.read(record.user).records == [record]
    assert record.user in store.users()


def test_the_longest_names_fit(store):
    name = "".join(chr(0x20000 + n * 7919 % 40000) for n in range(512))
    store.append([call(name, name)])
    assert ids(store.read(name)) == [name]


def test_an_id_counts_once_per_user_and_the_first_stands(store):
    assert store.append([call("ana", 1, seat="aisle"), call("ana", 1, seat="window"), call("Ana", 1)]) == 2
    assert store.append([call("ana", 1), call("ana", 2), rule(None, "1"), call("None", 1)]) == 3
    assert store.append([]) == store.append([call("ana", 2)]) == 0
    assert store.read("ana").records == [call("ana", 1, seat="aisle"), call("ana", 2)]


def test_reading_on_from_a_cursor(store):
    assert store.read("ana") == Page([], 0, True)
    store.append([call("ana", "b"), call("bo", "x"), call("ana", "a")])
    first = store.read("ana")
    assert (ids(first), first.whole) == (["b", "a"], True)
    assert store.read("ana", first.cursor) == Page([], first.cursor, False)
    store.append([call("ana", "c")])
    second = store.read("ana", first.cursor)
    assert (ids(second), second.whole) == (["c"], False)
    assert second.cursor > first.cursor


def test_a_cursor_is_void_after_an_erasure(store):
    store.append([call("bo", 1), call("ana", 1)])
    cursor = store.read("ana").cursor
    assert (store.erase("ana"), store.erase("ana")) == (1, 0)
    assert store.read("ana", cursor) == Page([], 0, True)
    assert list(store.users()) == ["bo"]
    store.append([call("ana", 1), call("ana", 2)])
    page = store.read("ana", cursor)
    assert (ids(page), page.whole) == (["1", "2"], True)
    assert ids(store.read("bo")) == ["1"]


@pytest.mark.parametrize("size", [1, 7])
def test_an_append_is_all_or_nothing(store, size, monkeypatch):
    monkeypatch.setattr(rows, "CHUNK", 3)

    def failing():
        yield from (call("ana", n) for n in range(size))
        raise KeyError("the source failed")

    with pytest.raises(KeyError):
        store.append(failing())
    with pytest.raises(InvalidInput):
        store.append([call("ana", 1), call("ana", 2, price=float("nan"))])
    assert list(store.users()) == []


@pytest.mark.parametrize("size", [9, 10])
def test_an_append_larger_than_a_chunk(store, size, monkeypatch):
    monkeypatch.setattr(rows, "CHUNK", 3)
    assert store.append(call("ana", n % 7) for n in range(size)) == 7
    assert ids(store.read("ana")) == list("0123456")


def test_the_source_of_an_append_may_use_the_store(store):
    assert store.append(call("ana", store.append([call("bo", 1)])) for _ in range(2)) == 2


def test_changing_a_record_afterwards_changes_nothing(store):
    record = call("ana", 1, seats=["aisle"])
    store.append([record])
    record.arguments["seats"].append("window")
    store.read("ana").records[0].arguments["seats"].clear()
    assert store.read("ana").records == [call("ana", 1, seats=["aisle"])]


def test_the_version_moves_with_every_write(store):
    seen = [store.version()]
    for write in (lambda: store.append([call("ana", 1)]), lambda: store.erase("ana")) * 2:
        write()
        seen.append(store.version())
    assert len(set(seen)) == 5


def test_snapshots(store):
    store.append([call("ana", 1), call("bo", 1)])
    cursor = store.read("ana").cursor
    store.save_snapshot("ana", "old", cursor, b"1")
    store.save_snapshot("ana", "new", cursor, b"\0\xff")
    store.save_snapshot("bo", "new", cursor, b"not at a record of bo's")
    assert store.load_snapshot("ana", "new") == (cursor, b"\0\xff")
    assert store.load_snapshot("ana", "old") is store.load_snapshot("bo", "new") is None
    store.erase("ana")
    assert store.load_snapshot("ana", "new") is None
    store.append([call("ana", 1)])
    store.save_snapshot("ana", "new", cursor, b"computed before the erasure")
    assert store.load_snapshot("ana", "new") is None


def test_a_follower_misses_nothing_that_threads_write(store):
    def write(thread):
        users = ["ana", "bo"][:: 1 if thread % 2 else -1]  # Opposite orders would deadlock naive locking.
        return sum(store.append(call(u, i) for u in users for i in (n, f"{thread}-{n}")) for n in range(15))

    followed, cursor = [], 0
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, thread) for thread in range(4)]
        while True:
            finished = all(writer.done() for writer in writers)
            page = store.read("ana", cursor)
            followed, cursor = followed + ids(page), page.cursor
            if finished:
                break
    assert sum(writer.result() for writer in writers) == 2 * 75
    assert followed == ids(store.read("ana"))
    assert len(set(followed)) == 75


def test_erasing_while_others_write_leaves_a_sound_log(store):
    def write(thread):
        for n in range(20):
            store.append([call("ana", f"{thread}-{n}")])
            store.save_snapshot("ana", "key", store.read("ana").cursor, b"data")

    with ThreadPoolExecutor(2) as pool:
        writers = [pool.submit(write, thread) for thread in range(2)]
        erased = sum(store.erase("ana") for _ in range(5))
    assert [writer.result() for writer in writers] == [None, None]
    assert erased + len(store.read("ana").records) == 40


def test_a_closed_store_says_so(store):
    store.close()
    store.close()
    for use in (store.version, lambda: store.read("ana"), lambda: store.append([call("ana", 1)])):
        with pytest.raises(StoreError, match="closed"):
            use()


def test_a_conditional_write_needs_the_users_log_to_be_unchanged(store):
    assert store.append([call("ana", 1)], after=0) == 1
    cursor = store.read("ana").cursor
    store.append([call("bo", 1)])
    assert store.append([call("ana", 2), call("ana", 3)], after=cursor) == 2
    assert store.append([call("ana", 4)], after=cursor) == store.append([call("ana", 4)], after=0) == 0
    assert ids(store.read("ana")) == ["1", "2", "3"]
