"""From a rule's text to a typed tree for one tool: ``syntax``, then ``typecheck``, then ``conditions``."""
