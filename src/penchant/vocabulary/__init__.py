"""Reading roles and links from schemas, and the graph that the links make."""
