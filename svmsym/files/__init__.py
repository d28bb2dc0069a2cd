"""Reading data, and writing and reading what users store."""

from svmsym.files.dataset import Dataset
from svmsym.files.layout import Layout
from svmsym.files.read import read_data
from svmsym.files.text import read_text

__all__ = ["Dataset", "Layout", "read_data", "read_text"]
