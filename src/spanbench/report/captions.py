"""What each figure shows. Captions state no results: those are in the figures and the claims."""

_HEATMAP = (
    "Each row is a train set and each column a held-out test set; a row shows the seed with the "
    "lowest training error. Dashed lines separate the families. Errors at round-off share one "
    "colour."
)

CAPTIONS = {
    "fig01": "The Green's matrix A, and the linear model's W after training on cubics and on "
    "piecewise-linear functions. On the right, the inverses of their interior blocks: only an "
    "operator that is right in every direction inverts to a local stencil.",
    "fig02": "Theory against experiment on polynomial data. For the linear model, the distance "
    "from W to A. For the stencils, the error of the fitted parameter, with the theory under both "
    "readings of which coefficients are random. Errors at round-off sit on the bottom edge.",
    "fig03": "A PINN fits the parameter to a single solution of each degree. The line is the mean "
    "over seeds, and the band their range.",
    "fig04": f"The plain models. {_HEATMAP} The finite-difference model is scored on f.",
    "fig05": f"The two operator networks. {_HEATMAP}",
    "fig06": f"A DeepONet trained on the equation and never on solutions. {_HEATMAP}",
    "fig07": f"Noise on the training f and u; the test sets are clean. {_HEATMAP}",
    "fig08": "Two other equations. In 2D, sinPxQ has P frequencies along x and Q along y, and "
    "contains another space only if it does so along both axes.",
    "fig09": "The linear model as its training space grows: the response to an impulse at the "
    "first interior node, the whole matrix, and the inverse of its interior block.",
    "fig10": "Green's functions read off the networks, each with its error against A. Eq. 14 feeds "
    "in unit impulses, which are unlike any training sample. The other probe takes central "
    "differences around real forcings. The curves are the second column of each matrix.",
    "fig11": "Each row of a heatmap as a line: the mean over seeds, with bars for their range.",
    "fig12": "The linear model's W on finer and finer grids. Note the colour scales.",
    "fig13": "Finite differences on the same functions, measured ever more finely. A scientist "
    "sees the training error on the left, and cares about the parameter error on the right.",
    "descent": "Theorem 3.2 is about plain gradient descent, which approaches the theorem's limit "
    "as fast as the conditioning of the basis allows. The experiments use AdamW, which scales each "
    "entry by itself and so can leave the span of the data.",
    "forecast": "Can failure be foreseen from the forcings alone? Each dot is a heatmap cell. "
    "Across is the share of the test set's energy outside the span that spanbench.coverage finds "
    "in the train set; cells above the dashed line count as failures. Cells inside the span are at "
    "the left edge.",
    "cure": "Least squares on a poor train set, as forcings are added one at a time: those that "
    "spanbench.coverage suggests, or more samples of the same kind.",
    "experiment": f"An experiment from your config. {_HEATMAP}",
    "scorecard": "A model from your config: its heatmap, its medians for each seed, and the "
    "Green's function that it learned on piecewise-linear forcings.",
}

TITLES = {
    "descent": "Gradient descent and AdamW",
    "forecast": "Foreseeing failure",
    "cure": "What to measure next",
}
