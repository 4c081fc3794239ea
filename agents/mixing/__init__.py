"""Trust rules and combination rules, which any program that mixes can use."""
