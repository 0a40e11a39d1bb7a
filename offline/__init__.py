"""Reading files, training and evaluation."""

import os

# By default an idle OpenMP thread spins for milliseconds. Alone on a machine that gains nothing, and beside
# a busy service it makes training tens of times slower. The library reads this once, as torch is imported.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")

# oneDNN, and torch's wrapper of it, each keep a thousand kernels, one for each size of matrix that they have
# met. Batches come in many sizes, so those caches would grow to gigabytes.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "16")
