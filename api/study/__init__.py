"""One call of `Emulator.run`: its checks, its jobs, its progress and its result."""
