from .assumed import Fitted as Fitted
from .base import Metric as Metric
from .mean import Mean as Mean
from .quantile import Quantile as Quantile
from .rate import Rate as Rate
from .ratio import Ratio as Ratio
from .shift import Shift as Shift
