"""Linear regression on Gaussian samples."""
