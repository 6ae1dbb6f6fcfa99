"""Programs and plug-ins that a benchmark runs in a process of their own."""
