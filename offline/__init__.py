"""Reading files, training and evaluation."""

import os

# By default an idle OpenMP thread spins for milliseconds. Alone on a machine that gains nothing, and beside
# a busy service it makes training tens of times slower. The library reads this once, as torch is imported.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
