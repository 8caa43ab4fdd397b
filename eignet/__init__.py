"""Kernel networks on data spaces, after H. N. Mhaskar, arXiv:2305.03890.

Names are imported on first use, so that the command line starts at once.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
