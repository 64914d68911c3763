"""Graphs that come as tables: an edge a row, or a matrix. The table is text or a data frame."""
