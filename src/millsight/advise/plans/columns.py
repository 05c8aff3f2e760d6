"""The columns by which a plan keeps its books."""

BLOCK = "Block"
ORDER_COLUMNS = ("StdOrder", "RunOrder")  # As Minitab names them.
