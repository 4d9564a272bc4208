"""Following other projects' files, so that a question need not check them."""
