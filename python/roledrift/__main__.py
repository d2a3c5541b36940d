"""`python -m roledrift`: the program, with this Python first on its PATH."""

import os
import subprocess
import sys

from ._commands import environment, program

if __name__ == "__main__":
    words = [program(), *sys.argv[1:]]
    if sys.platform == "win32":
        sys.exit(subprocess.call(words, env=environment()))
    os.execve(words[0], words, environment())
