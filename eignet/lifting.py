"""From a ReLU network on a sphere to an ordinary one, by the lift (4.2)."""

from eignet.errors import InadmissibleError
from eignet.kernels.derived import DerivedKernel
from eignet.kernels.lifted import Lifted
from eignet.kernels.relu import ReLU
from eignet.network import Network
from eignet.spaces.box import Box


def lift(network: Network) -> Network:
    """A ReLU network f on S^q as the ordinary network F on R^q with the same parameters.

    F(x) = (1 + |x|²)^(r/2) f(u), where u is the direction of (x, 1).
    """
    centers, weights, kernel = network.centers, network.weights, network.kernel
    if isinstance(kernel, DerivedKernel):
        (centers, weights), kernel = kernel.plain(centers, weights), kernel.inner
    if not isinstance(kernel, ReLU):
        raise InadmissibleError("only ReLU networks are homogeneous, which the lift needs")
    return Network(Lifted(kernel, Box(centers.shape[1] - 1, -1, 1)), centers, weights)
