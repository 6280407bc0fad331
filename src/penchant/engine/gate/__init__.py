"""The one gate that every integration puts before a tool."""
