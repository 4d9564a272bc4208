"""The disposable copy of the files that makes questions about many projects fast."""
