"""svmsym beside its peers: time, accuracy and peak memory in one run. `make bench` runs it."""
