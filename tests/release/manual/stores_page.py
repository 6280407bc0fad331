from penchant import Engine

cabin = {"type": "string", "enum": ["economy", "business"]}
tools = [{"name": "book_flight", "parameters": {"type": "object", "properties": {"cabin": cabin}}}]

with Engine(tools, store="prefs.db") as one, Engine(tools, store="prefs.db") as other:
    one.observe("ana", "book_flight", {"cabin": "economy"})
    one.require("ana", "book_flight", "cabin != 'business'")
    assert not other.check("ana", "book_flight", {"cabin": "business"}).ok

from contextlib import closing

from penchant.stores import open_store

with closing(open_store("prefs.db")) as store, Engine(tools, store="new.db") as new:
    old = Engine(tools, store=store)
    new.import_log(item for user in [None, *store.users()] for item in old.export(user))
    assert new.export("ana") == old.export("ana")

with Engine(tools, store="new.db") as engine:
    engine.forget("ana")
    assert engine.export("ana") == []

from penchant.engine.shards import bulk_import, replay

log = [{"user": f"u{n}", "tool": "book_flight", "arguments": {"cabin": "business"}} for n in range(20)]
client = None  # Or distributed.Client("tcp://scheduler:8786").

assert bulk_import(tools, log, "fleet.db", client=client).users == 20
assert replay(tools, store="fleet.db", client=client)["u7"].beliefs[0].best == "business"
