import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from normalizer.integrations.sklearn import TextNormalizer


@parametrize_with_checks([TextNormalizer()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("container", [list, tuple, pd.Series, lambda posts: pd.Series(posts, dtype="string")])
def test_a_column_of_posts_with_a_gap(container):
    first, gap, last = TextNormalizer(protect=["ppl"]).fit_transform(container(["thx ppl", None, "2mrw"]))
    assert (first, last) == ("thanks ppl", "tomorrow") and pd.isna(gap)


def test_a_table_keeps_its_names_and_is_not_changed():
    frame = pd.DataFrame({"title": ["thx"], "body": ["ppl"], "n": [1]}, index=[7])
    columns = make_column_transformer((TextNormalizer(), ["title", "body"]), verbose_feature_names_out=False)
    found = columns.set_output(transform="pandas").fit_transform(frame)
    assert found.to_dict() == {"title": {7: "thanks"}, "body": {7: "people"}} and frame.loc[7, "title"] == "thx"


def test_a_pipeline_is_searched_cloned_and_pickled(starter):
    posts, labels = np.array(["thanks a lot", "see you tomorrow"] * 4), [0, 1] * 4
    pipeline = make_pipeline(TextNormalizer(starter), CountVectorizer(), MultinomialNB())
    search = GridSearchCV(clone(pipeline), {"textnormalizer__threshold": [0.4, 0.5]}, cv=2).fit(posts, labels)
    assert pickle.loads(pickle.dumps(search)).predict(["thx", "2mrw"]).tolist() == [0, 1]


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="not one string"):
        TextNormalizer().fit("thx")
    with pytest.raises(ValueError, match="threshold"):
        TextNormalizer(threshold=2).fit(["thx"])
