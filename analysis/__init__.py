"""The results folder, metrics, theory, figures and the report."""
