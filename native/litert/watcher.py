"""libnnshipWatcher.so, which tells what the delegate has Arm NN load and run."""

import ctypes
import os
import re


class Watcher:
    def __init__(self, delegate):
        """It must be loaded before the delegate, and globally, to stand between that and Arm NN."""
        self._library = ctypes.CDLL(os.path.join(os.path.dirname(delegate), "libnnshipWatcher.so"), ctypes.RTLD_GLOBAL)
        self._library.NnshipWatcher_layers.restype = self._library.NnshipWatcher_profile.restype = ctypes.c_char_p

    def networks(self):
        return self._library.NnshipWatcher_networks()

    def layers(self, network):
        lines = _as_the_parser_names(self._library.NnshipWatcher_layers(network)).splitlines()
        return [dict(zip(("backend", "type", "name"), line.split(" ", 2))) for line in lines]

    def inferences(self, network):
        return self._library.NnshipWatcher_inferences(network)

    def start_profiling(self):
        self._library.NnshipWatcher_startProfiling()

    def profile(self, network):
        return _as_the_parser_names(self._library.NnshipWatcher_profile(network))


def _as_the_parser_names(text):
    """The delegate names a layer TYPE:OPERATOR, and the parser TYPE:SUBGRAPH:OPERATOR."""
    return re.sub(r"(?<=[A-Za-z0-9]):(?=\d)", ":0:", text.decode(errors="replace"))
