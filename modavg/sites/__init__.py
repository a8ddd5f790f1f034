"""Distributed learning: each site sends its own linear model, and a centre averages the models."""
