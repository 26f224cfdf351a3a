"""Worker processes, so that the server never computes and outlives whatever a flow does."""
