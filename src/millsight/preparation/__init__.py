"""Fill, scale and encode a table's inputs as a matrix."""
