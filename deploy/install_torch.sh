#!/bin/sh
# Installs torch's CPU build with the given pip. On Linux a plain `torch` brings several GB of CUDA.
set -eu
pip=$1
torch=torch==2.13.0

if [ "$(uname)" != Linux ]; then
    "$pip" install --quiet "$torch"
# A mirror that pip is set up to use may have it. Otherwise it comes from PyTorch's own index.
elif ! "$pip" install --quiet "$torch+cpu" 2>/dev/null; then
    "$pip" install --quiet "$torch+cpu" --index-url https://download.pytorch.org/whl/cpu
fi
