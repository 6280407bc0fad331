from penchant import Engine, Policy

cabin = {"enum": ["economy", "business"]}
tools = [{"name": "book_flight", "parameters": {"type": "object", "properties": {"cabin": cabin}}}]
engine = Engine(tools)
for _ in range(5):
    engine.observe("ana", "book_flight", {"cabin": "business"}, context={"purpose": "work"})
    engine.observe("ana", "book_flight", {"cabin": "economy"}, context={"purpose": "holiday"})

assert engine.decide("ana", "book_flight", context={"purpose": "work"}).arguments == {"cabin": "business"}
assert engine.belief("ana", "book_flight", "cabin").depends_on == "purpose"

policy = Policy(wrong_costs={"book_flight.cabin": 100})  # Ask unless 99% sure.
careful = Engine(tools, policy=policy)
for _ in range(4):
    careful.observe("ana", "book_flight", {"cabin": "economy"})
assert careful.decide("ana", "book_flight").strategy == "confirm"

belief = engine.belief("ana", "book_flight", "cabin", context={"purpose": "work"})
low, high = belief.interval("business", mass=0.9)
assert low < belief.probabilities["business"] < high
assert set(belief.sample(100, seed=0)) == {"economy", "business"}
assert "depends on the context's purpose" in belief.explain()

timeline = engine.timeline("ana", "book_flight", "cabin")  # .steps, .change_points, .plot(), .to_frame()
assert len(engine.profile("ana").to_frame()) == 2
