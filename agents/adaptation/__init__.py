"""Adaptation rules: from an estimate and one sample to the next estimate."""
