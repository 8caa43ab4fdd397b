from .errors import InputError as InputError
from .export import export_network as export_network
from .fitting.fit import fit_exponent as fit_exponent
from .reduction import fitted_tree as fitted_tree
from .reduction import reduce_store as reduce_store
from .spec.loading import load_spec as load_spec
from .spec.model import Spec as Spec
from .verification import verify_store as verify_store
