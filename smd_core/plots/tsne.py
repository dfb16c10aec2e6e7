"""A pipeline's rows of features, laid out in two dimensions by t-SNE."""

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.preprocessing import StandardScaler

from smd_core.display.colours import label_colours
from smd_core.errors import InputError, UsageError
from smd_core.learning.examples import Examples
from smd_core.plots.request import Request
from smd_core.plots.style import label_legend, panels, title

MOST_ROWS, FEWEST_ROWS = 2000, 4


def draw(figure: Figure, request: Request, *, seed: int = 0) -> None:
    found = [request.examples(model) for model in request.models()]
    colours = label_colours(label for examples, _ in found for label in examples.labels.tolist())
    for axes, (examples, name) in zip(panels(figure, len(found), 5, 5), found, strict=True):
        if len(examples.columns) < 2:
            raise UsageError(f"{name}: t-SNE needs two columns or more; plot a histogram instead")
        if len(examples.rows) < FEWEST_ROWS or not np.ptp(examples.rows, axis=0).any():
            raise InputError(f"{name}: t-SNE needs {FEWEST_ROWS} windows or more that differ")
        shown = _sample(examples, seed)
        layout = TSNE(perplexity=min(30, (len(shown.rows) - 1) / 3), random_state=seed)
        x, y = layout.fit_transform(StandardScaler().fit_transform(shown.rows)).T
        tints = [colours[label] for label in shown.labels]
        axes.scatter(x, y, s=10 if len(x) > 500 else 24, c=tints, alpha=0.8, linewidths=0)
        axes.set(xlabel="t-SNE 1 (no unit)", ylabel="t-SNE 2 (no unit)", xticks=[], yticks=[])
        title(axes, name)
    label_legend(figure, colours)


def _sample(examples: Examples, seed: int) -> Examples:
    """Up to `MOST_ROWS` rows, shared evenly among the labels.

    They are shuffled, so that no label's points are all drawn on top.
    """
    order = np.random.default_rng(seed).permutation(len(examples.rows))
    labels, turns = examples.labels[order], np.zeros(len(order), int)
    for label in np.unique(labels):
        turns[labels == label] = np.arange(np.count_nonzero(labels == label))
    return examples.subset(order[np.sort(np.argsort(turns, kind="stable")[:MOST_ROWS])])
