"""Fuzzy Sarsa(λ) in floats and dense tables, sharing no code with the core."""

from functools import reduce

import numpy as np


def trapezoid(x, a, b, c, d):
    return float(np.interp(x, [a, b, c, d], [0, 1, 1, 0]))


def range_memberships(range_mm):
    shapes = ((-2, -1, 200, 350), (200, 350, 500, 700), (500, 700, 1e6, 2e6))
    return np.array([trapezoid(range_mm, *shape) for shape in shapes])


def place_memberships(offset_mm, spacing_mm):
    gaps = (offset_mm / spacing_mm - np.arange(20) + 10) % 20 - 10
    return np.array([trapezoid(gap, -7 / 8, -1 / 8, 1 / 8, 7 / 8) for gap in gaps])


def truths(memberships):
    products = reduce(np.multiply.outer, memberships).ravel()
    return products / products.sum()


class Learner:
    def __init__(self, rules, alpha, gamma, trace_decay):
        self.q, self.traces = np.zeros((rules, 5)), np.zeros((rules, 5))
        self.alpha, self.gamma, self.trace_decay = alpha, gamma, trace_decay

    def learn(self, phi, action, reward, next_phi, next_action):
        delta = reward + self.gamma * next_phi @ self.q[:, next_action] - phi @ self.q[:, action]
        chosen = np.maximum(self.traces[:, action], phi)
        self.traces[phi > 0] = 0
        self.traces[:, action] = chosen
        self.q += self.alpha * delta * self.traces
        self.traces *= self.gamma * self.trace_decay
