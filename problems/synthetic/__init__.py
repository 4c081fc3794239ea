"""What the problems with drawn filters and samples share."""
