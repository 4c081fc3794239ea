"""The paper's equations with dense matrices and loops. It shares no code with the product."""

import numpy as np


def shift_of(weights):
    return weights / (1.3 * np.linalg.eigvalsh(weights).max())


def regressors(shift, x, order):
    """z[i, k], equation (4). Signals before time 0 are zero."""
    z = np.zeros((*x.shape, order))
    for i in range(len(x)):
        for m in range(min(order, i + 1)):
            z[i, :, m] = np.linalg.matrix_power(shift, m) @ x[i - m]
    return z


def diffusion(
    weights, x, y, order, trust, *, adapt="plms", step=0.01, threshold=None, clusters=None
):
    """h_k after the last sample, with ε = 0.01, τ = 0.9, ν = 0.98 and θ = 0.5."""
    nodes, shift = len(weights), shift_of(weights)
    z = regressors(shift, x, order)
    powers = [np.linalg.matrix_power(shift, m) for m in range(order)]
    p = np.array([[power[k] @ power[k] for power in powers] for k in range(nodes)])  # (8)
    h, t = np.zeros((nodes, order)), np.zeros((nodes, nodes))
    for i in range(order - 1, len(x)):
        psi = np.zeros_like(h)
        for k in range(nodes):  # (7a)
            gain = (
                np.linalg.inv(0.01 * np.eye(order) + np.diag(p[k]))
                if adapt == "plms"
                else np.eye(order)
            )
            psi[k] = h[k] + step * gain @ z[i, k] * (y[i, k] - z[i, k] @ h[k])
        for k in range(nodes):
            descending = np.argsort(-p[k])
            count = next(
                n for n in range(1, order + 1) if p[k, descending[:n]].sum() / p[k].sum() >= 0.9
            )
            dominant, friends = descending[:count], [k]  # (13)
            for other in np.flatnonzero(weights[k]):
                gap = psi[other] - h[k]
                if trust == "distance":  # (12)
                    b = gap @ gap <= threshold
                elif trust == "principal":  # (14)
                    b = gap[dominant] @ gap[dominant] <= threshold * (
                        h[k, dominant] @ h[k, dominant]
                    )
                else:
                    b = 0
                t[other, k] = 0.98 * t[other, k] + 0.02 * b  # (15)
                is_kin = trust == "oracle" and clusters[other] == clusters[k]
                if t[other, k] > 0.5 or trust == "everyone" or is_kin:
                    friends.append(other)
            h[k] = psi[friends].mean(axis=0)  # (7b), (11)
    return h
