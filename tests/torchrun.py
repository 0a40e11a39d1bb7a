"""Launching processes that talk over loopback. torchrun itself always listens on every interface."""

import socket
import sys

from tests.servers import environment, free_port


def torchrun(processes):
    """The start of a command."""
    options = f"--nproc-per-node {processes} --master-addr 127.0.0.1 --master-port {free_port()}"
    return [sys.executable, "-m", "torch.distributed.run", *options.split()]


def on_loopback():
    """The environment for it. Left alone, gloo listens on the address of the machine's name."""
    interface = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    return environment() | {"GLOO_SOCKET_IFNAME": interface}
