"""The public data sets that are read by name or by their own layout, and the simulator."""
