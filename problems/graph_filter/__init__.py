"""The paper's problem: outputs are filters of shifted signals."""
