"""What lies between nodes: graphs, sensors, faults, the ledger, the round loop, Ray actors."""
