"""Five population algorithms as NumPy ask/tell classes, and as Optuna samplers.

The stub beside this file lists the samplers. Optuna loads only when one of them is used.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
