import sweeps.tables.fitting

from .fit import Fit as Fit
from .fit import fit_exponent as fit_exponent
from .reduction import reduce_results as reduce_results
from .variables import VARIABLES as VARIABLES

# An assignment, because lazy_loader refuses `from` imports that leave the package.
fit_table = sweeps.tables.fitting.fit_table
