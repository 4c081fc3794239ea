"""Forecasting, filtering and reconstructing recorded signals."""
