"""The directory channel. `decider` is the run's side of it, and `driver` the answering side."""
