from . import adjusted as adjusted
from . import drifting as drifting
from . import pairs as pairs
from . import plain as plain
from . import proxied as proxied
