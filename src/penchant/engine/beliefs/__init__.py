"""From a posterior to a ``Belief`` with its state, and the ways to show one."""
