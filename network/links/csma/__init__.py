"""Unslotted CSMA/CA: one medium for all radios of a job, and each batch's side of it."""
