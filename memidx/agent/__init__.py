"""What a model sees: its tools, its rules, the reminder and the recall."""
