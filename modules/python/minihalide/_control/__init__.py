"""Python's own control flow, translated from source: the bodies of `per_pixel` functions and explicit loops.

`interpreter` walks the syntax on values that are either plain Python objects or symbolic `Number`s, and records a
typed `Tape`. The tape is the key of the compiled code, and `replay` turns it into the C++ library's control flow.
"""
