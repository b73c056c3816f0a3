"""NUTS in NumPyro on the factors, weights and scales, with the labels and (by quadrature) the loadings summed out."""

from collections.abc import Callable

import numpy as np

WARM_UP, DRAWS = 200, 400


def prepare(data: np.ndarray, clusters: int) -> Callable[[int], np.ndarray]:
    import jax
    import jax.numpy as jnp
    import numpyro
    from jax.scipy.special import logsumexp
    from numpyro import distributions
    from numpyro.infer.hmc import hmc
    from numpyro.infer.util import initialize_model

    neurons, n = data.shape
    x = jnp.asarray(data, jnp.float32)
    # Nodes even in artanh(rho), and about as far apart as its posterior is wide.
    rho = np.tanh(np.linspace(-2.2, 2.2, 2 * int(max(8, 1.6 * np.sqrt(n)))))
    noise = 1 - rho**2

    def by_label(factors: jax.Array, weights: jax.Array, precision: jax.Array) -> jax.Array:
        overlap, energy = jnp.sqrt(precision)[:, None] * (x @ factors.T), (factors**2).sum(axis=1)
        misfit = (precision * n)[:, None, None] - 2 * rho * overlap[..., None] + rho**2 * energy[:, None]
        nodes = np.log(np.abs(rho) * noise) - 0.5 * (n * np.log(noise) + misfit / noise)
        return logsumexp(nodes, axis=-1) + jnp.log(weights) + 0.5 * n * jnp.log(precision)[:, None]

    def model() -> None:
        factors = numpyro.sample("factors", distributions.Normal().expand((clusters, n)))
        weights = numpyro.sample("weights", distributions.Dirichlet(jnp.ones(clusters)))
        precision = numpyro.sample("precision", distributions.Gamma(1, 0.5).expand((neurons,)))
        numpyro.factor("data", logsumexp(by_label(factors, weights, precision), axis=1).sum())

    start, potential, constrain, _ = initialize_model(jax.random.key(0), model)

    @jax.jit
    def chain(key: jax.Array) -> jax.Array:
        begin, advance = hmc(potential)
        place = jax.tree.map(jnp.zeros_like, start.z) | {"factors": jax.random.normal(key, (clusters, n))}

        def step(state: object, _: None) -> tuple[object, jax.Array]:
            state = advance(state)
            return state, jax.nn.softmax(by_label(**constrain(state.z)))

        state = begin(place, WARM_UP, max_tree_depth=6, rng_key=key)
        chances = jax.lax.scan(step, state, length=WARM_UP + DRAWS)[1][WARM_UP:]
        return jnp.einsum("dik,djk->ij", chances, chances) / DRAWS

    compiled = chain.lower(jax.random.key(0)).compile()
    return lambda seed: np.asarray(compiled(jax.random.key(seed)))
