"""The keyword rule over many projects, on bitmaps of grams."""
