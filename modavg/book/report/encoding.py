"""From numbers and categories with gaps to the matrix that a linear model takes."""

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

# Rarer levels share one column, so that X grows with the file and no faster.
MOST_LEVELS = 100


def encoder(X: pd.DataFrame) -> ColumnTransformer:
    numeric = (X.dtypes == "float64").to_numpy()
    one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=MOST_LEVELS, sparse_output=False)
    # Given a data frame, the imputer checks each column's type, which takes most of its time on wide data.
    impute = make_pipeline(FunctionTransformer(np.asarray), SimpleImputer(keep_empty_features=True))
    return ColumnTransformer(
        [("numbers", impute, np.flatnonzero(numeric)), ("categories", one_hot, np.flatnonzero(~numeric))]
    )


def terms(fitted: ColumnTransformer) -> pd.DataFrame:
    """For each encoded column: its `name`, the `source` in the file, and the value that will `fill` a gap in it."""
    (_, impute, numeric), (_, one_hot, others) = fitted.transformers_[:2]
    names, found = fitted.feature_names_in_, list[tuple[str, str, float]]()
    if len(numeric):
        found += zip(names[numeric], names[numeric], impute[-1].statistics_, strict=True)
    for k, source in enumerate(names[others]):
        rare = one_hot.infrequent_categories_[k]
        levels = pd.Index(one_hot.categories_[k]).drop([] if rare is None else rare).fillna("(missing)")
        found += [(f"{source} = {level}", source, np.nan) for level in [*levels, *["(rarer)"] * (rare is not None)]]
    return pd.DataFrame(found, columns=["name", "source", "fill"])
