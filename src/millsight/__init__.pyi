from .api.advice import design_best as design_best
from .api.advice import suggest as suggest
from .api.checking import check as check
from .api.design_sample import design_sample as design_sample
from .api.predicting import load as load
from .api.predicting import predict as predict
from .api.registry import compare as compare
from .api.registry import list_models as list_models
from .api.registry import promote as promote
from .api.registry import rollback as rollback
from .api.training import train as train
from .api.window import design_window as design_window
from .tables.reading import read_table as read_table
from .workflows.workspace import Workspace as Workspace

def _load_pyfunc(path: str) -> object: ...
