"""The built-in programs, a file each. g is the gradient, W the weights, and μ the step."""
