"""What every operation is built from: who is asking, which memories they mean, and how results describe those."""
