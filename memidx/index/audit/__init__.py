"""Questions about the journals and the budgets."""
