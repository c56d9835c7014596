"""Counting the arithmetic of a traced function."""

import math
from typing import Any

from jax.extend.core import jaxprs_in_params


def matrix_flops(jaxpr: Any) -> int:
    """The operations of its matrix products and convolutions.

    XLA's own estimate counts a loop's body once. Here a scan counts by its length, and only a
    loop of unknown length, such as the decoder's search, counts once.
    """
    total = 0
    for equation in jaxpr.eqns:
        name, params = equation.primitive.name, equation.params
        if name == "dot_general":
            left = equation.invars[0].aval.shape
            summed = math.prod(left[axis] for axis in params["dimension_numbers"][0][0])
            total += 2 * summed * equation.outvars[0].aval.size
        elif name == "conv_general_dilated":
            kernel = equation.invars[1].aval
            summed = kernel.size // kernel.shape[params["dimension_numbers"].rhs_spec[0]]
            total += 2 * summed * equation.outvars[0].aval.size
        inner = sum(map(matrix_flops, jaxprs_in_params(params)))
        total += inner * (params["length"] if name == "scan" else 1)
    return total
