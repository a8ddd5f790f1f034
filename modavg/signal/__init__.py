"""What the data say about beta: the likelihood, the posterior and the SNR."""
