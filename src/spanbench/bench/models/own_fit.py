"""A model that its owner trains: `fit(f, u)` returns `predict(f)`, with NumPy in and out.

Their object cannot be stored without pickle, so a run holds its answers in place of weights.
"""

from spanbench.bench.models.base import Model, ModelSettings, Weights
from spanbench.calling import plugins
from spanbench.calling.predictors import Predict, Predictor, fit_users_model
from spanbench.data.datasets import Dataset
from spanbench.data.streams import seed_globals


class OwnFit(Model):
    class Settings(ModelSettings):
        fit: str

    settings: Settings
    rule = "fit_own"

    def fit(self, data: Dataset, key: str) -> Predictor:
        seed_globals("import")
        theirs = plugins.load(self.settings.fit)
        seed_globals(key, "weights")  # after the import, which may fix a seed of its own
        return fit_users_model(theirs, data, self.spec.seed)

    def predictor(self, weights: Weights, key: str = "") -> Predict:
        raise NotImplementedError("a run of a user's `fit` holds predictions, and no weights")


MODEL = OwnFit
