from .boruta import Boruta as Boruta
from .chi2 import Chi2 as Chi2
from .lasso import Lasso as Lasso
from .mutual_info import MutualInfo as MutualInfo
from .pearson import Pearson as Pearson
from .rfe_shap import RFESHAP as RFESHAP
from .svr_rfe import SVRRFE as SVRRFE
