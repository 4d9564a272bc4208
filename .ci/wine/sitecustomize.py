"""Hide from Python two parts of Windows that Wine 8 has only in name. Python then does without them."""

import _winapi
import sys

sys.modules["_wmi"] = None
del _winapi.CopyFile2
