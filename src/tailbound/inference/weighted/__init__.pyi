from . import strata as strata
