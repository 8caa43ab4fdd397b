from .fit import Fit as Fit
from .fit import fit_exponent as fit_exponent
from .reduction import reduce_results as reduce_results
from .tables.fitting import fit_table as fit_table
from .variables import VARIABLES as VARIABLES
