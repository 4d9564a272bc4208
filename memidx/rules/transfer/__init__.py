"""Other tools' memories as facts and pages, and ours as files for other tools."""
