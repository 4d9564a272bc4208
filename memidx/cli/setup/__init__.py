"""`memidx setup`: the command, its questions, and the wording of its plan and its outcome."""
