"""Why pip failed, from what it printed."""

import re


def pip_cause(printed: str) -> str:
    """Its last error. When pip itself crashes, that says only "Exception:", and the traceback's end says more."""
    errors: list[str] = re.findall(r"^ERROR: (.*)", printed, re.M)
    if errors and errors[-1].strip() != "Exception:":
        return errors[-1][:400]
    return printed.strip().rpartition("\n")[2].strip()[:400]
