"""What a model sees: its tools, its rules, its briefing and the reminder."""
