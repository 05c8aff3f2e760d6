from .samplers import AOASampler as AOASampler
from .samplers import GooseSampler as GooseSampler
from .samplers import HHOSampler as HHOSampler
from .samplers import IAOASampler as IAOASampler
from .samplers import WOASampler as WOASampler
