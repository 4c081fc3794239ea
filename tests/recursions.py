"""The eleven programs as their papers print them, with dense matrices and a row for each node.

It shares no code with the product. Each function yields x after every iteration.
"""

from dataclasses import dataclass

import numpy as np


@dataclass
class LeastSquares:
    node: np.ndarray
    a: np.ndarray
    b: np.ndarray
    one_way: np.ndarray
    """Edges, from the row to the column."""

    def moments(self):
        rows = [self.node == k for k in range(len(self.one_way))]
        second = np.array([self.a[r].T @ self.a[r] / r.sum() for r in rows])
        return second, np.array([self.a[r].T @ self.b[r] / r.sum() for r in rows])

    def gradient(self, x):
        second, cross = self.moments()
        return np.einsum("kmn,kn->km", second, x) - cross

    def optimum(self):
        second, cross = self.moments()
        return np.linalg.solve(second.sum(axis=0), cross.sum(axis=0))


def metropolis(links):
    """`links[k, l]` is 1 if k hears l."""
    degrees = (links + links.T > 0).sum(axis=1)
    w = links / (1 + np.maximum.outer(degrees, degrees))
    return w + np.diag(1 - w.sum(axis=1))


def shares(links):
    kept = links + np.eye(len(links))
    return kept / kept.sum(axis=0)


def diffusion(f, links, mu, x):
    while True:
        x = metropolis(links) @ (x - mu * f.gradient(x))
        yield x


def consensus(f, links, mu, x):
    while True:
        x = metropolis(links) @ x - mu * f.gradient(x)
        yield x


def exact_diffusion(f, links, mu, x):
    v, psi = (np.eye(len(x)) + metropolis(links)) / 2, x
    while True:
        psi, old = x - mu * f.gradient(x), psi
        x = v @ (psi + x - old)
        yield x


def nids(f, links, mu, x):
    v = (np.eye(len(x)) + metropolis(links)) / 2
    x, old = x - mu * f.gradient(x), x
    while True:
        yield x
        x, old = v @ (2 * x - old - mu * (f.gradient(x) - f.gradient(old))), x


def extra(f, links, mu, x):
    w = metropolis(links)
    x, old = w @ x - mu * f.gradient(x), x
    while True:
        yield x
        x, old = x + w @ x - (old + w @ old) / 2 - mu * (f.gradient(x) - f.gradient(old)), x


def gradient_tracking(f, links, mu, x):
    w, y = metropolis(links), f.gradient(x)
    while True:
        x, old = w @ (x - mu * y), x
        yield x
        y = w @ (y + f.gradient(x) - f.gradient(old))


def multitask(f, links, mu, x, eta):
    w = metropolis(links)
    while True:
        psi = x - mu * f.gradient(x)
        x = psi + mu * eta * (w[:, :, None] * (psi[None] - psi[:, None])).sum(axis=1)
        yield x


def admm(f, links, mu, x, relaxation):
    rho = 1 / mu
    z, penalty = np.zeros((len(x), *x.shape)), rho * links.sum(axis=1)[:, None, None]
    while True:
        second, cross = f.moments()
        wanted = cross + z.sum(axis=1)
        x = np.linalg.solve(second + penalty * np.eye(x.shape[1]), wanted[..., None])[..., 0]
        q = 2 * rho * x[:, None] - z
        z = ((1 - relaxation) * z + relaxation * q.swapaxes(0, 1)) * links[..., None]
        yield x


def choco(f, links, mu, x, gamma, top=2):
    w, copy = metropolis(links), np.zeros_like(x)
    while True:
        x = x - mu * f.gradient(x) + gamma * (w @ copy - copy)
        change = x - copy
        copy = copy + change * (abs(change) >= np.sort(abs(change), axis=1)[:, [-top]])
        yield x


def push_sum(f, links, mu, x):
    mass, weight = x, np.ones((len(x), 1))
    while True:
        mass, weight = shares(links) @ (mass - mu * f.gradient(x)), shares(links) @ weight
        x = mass / weight
        yield x


def push_pull(f, links, mu, x):
    y = f.gradient(x)
    while True:
        x, old = metropolis(links) @ (x - mu * y), x
        yield x
        y = shares(links) @ y + f.gradient(x) - f.gradient(old)
