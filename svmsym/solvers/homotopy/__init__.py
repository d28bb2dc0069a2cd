"""Following a QP's optimum while its bounds and constant terms move along a line."""
