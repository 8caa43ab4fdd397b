"""Write the files that data.toml reads, into the current folder. Needs scikit-learn."""

import numpy as np
from sklearn.datasets import load_digits

rng = np.random.default_rng(0)
points = rng.standard_normal((3000, 3))
points /= np.linalg.norm(points, axis=1, keepdims=True)
np.save("sphere.npy", points @ np.linalg.qr(rng.standard_normal((10, 3)))[0].T)

# Optical Recognition of Handwritten Digits, by E. Alpaydin and C. Kaynak, in scikit-learn's copy.
digits = load_digits()
np.savetxt("digits.csv", digits.data, fmt="%d", delimiter=",")
np.savetxt("even.csv", digits.target % 2 == 0, fmt="%d")

# The echo that a receiver at x gets from a scatterer at y, seen through one range gate: a carrier
# under a pulse with a sharp peak. X is a line above the ground, and Y a patch of the ground.
aperture = np.linspace(-1, 1, 800)[:, None]
ground = rng.uniform([-1, 1], [1, 2], (1200, 2))
delay = np.sqrt((aperture - ground[:, 0]) ** 2 + ground[:, 1] ** 2 + 1) - 2
np.save("radar.npy", np.cos(6 * delay) * np.exp(-4 * np.abs(delay)))
np.save("aperture.npy", aperture)
