from .notebook import plot_curves as plot_curves
from .notebook import plot_exponents as plot_exponents
from .notebook import plot_maps as plot_maps
from .notebook import plot_methods as plot_methods
from .notebook import plot_slopes as plot_slopes
from .records import exponent_records as exponent_records
from .terminal import exponent_table as exponent_table
from .writing import write_report as write_report
