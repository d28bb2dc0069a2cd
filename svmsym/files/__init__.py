"""Reading data, and writing and reading what users store."""
