"""The first-order methods as JAX loops."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)  # type: ignore[no-untyped-call]


def scan(method: str, loss: Callable[[Any, Any], Any], rate: float, steps: int) -> Any:
    """A compiled function from a start, and anything to hand the loss at each step, to the end."""
    slope = jax.grad(loss)

    def gd(w: Any, batch: Any) -> Any:
        return w - rate * slope(w, batch), None

    def adam(state: Any, batch: Any) -> Any:
        w, m, s, fading_m, fading_s = state
        g = slope(w, batch)
        m, s = 0.9 * m + 0.1 * g, 0.999 * s + 0.001 * g * g
        w -= rate * m / (1 - fading_m) / (jnp.sqrt(s / (1 - fading_s)) + 1e-8)
        # Left to fade, these would become subnormal, and slow.
        return (
            w,
            m,
            s,
            jnp.maximum(0.9 * fading_m, 1e-30),
            jnp.maximum(0.999 * fading_s, 1e-30),
        ), None

    def run(start: Any, batches: Any) -> Any:
        if method == "gd":
            return jax.lax.scan(gd, start, batches, steps)[0]
        return jax.lax.scan(adam, (start, 0 * start, 0 * start, 0.9, 0.999), batches, steps)[0][0]

    return jax.jit(run)
