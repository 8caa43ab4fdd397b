def run(M, alpha, rng):
    return M**-alpha * (1 + 0.1 * rng.random())
