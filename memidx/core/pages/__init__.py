"""The format of concept pages."""
