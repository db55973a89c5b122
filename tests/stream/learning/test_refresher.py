"""A refresh costs what has changed."""

from normalizer import Normalizer
from state.model import Model
from tests.harness import bigrams_of, made_up_posts, stored_bigrams, tmrw


def learn(model, posts):
    tmrw("learn", "-", "--model", model, "--keep-repeats", stdin="\n".join(posts))
    return Model(model).snapshot()


def test_a_few_ordinary_posts_are_counted_without_a_new_analysis(small_model):
    before, posts = Model(small_model).snapshot(), ["see you tomorrow", "they ate great soup last night"]
    after = learn(small_model, posts)
    assert after.version.seconds.keys().isdisjoint({"brown", "svd"})
    assert stored_bigrams(small_model) == bigrams_of(made_up_posts(6000) + posts)
    assert after.counts.frequency[after.id_of("soup")] == before.counts.frequency[before.id_of("soup")] + 1
    for word in before.counts.words:
        assert (after.svd[after.id_of(word)] == before.svd[before.id_of(word)]).all()
        assert after.path(after.id_of(word)) == before.path(before.id_of(word))
    assert Normalizer.load(small_model).normalize("see you tomorow").text == "see you tomorrow"


def test_as_few_posts_that_bring_a_word_get_a_whole_refresh(small_model):
    after = learn(small_model, ["see you tomorrrow morning"] * 5)
    assert "svd" in after.version.seconds and after.svd[after.id_of("tomorrrow")].any()
    assert [variant.standard for variant in Normalizer.load(small_model).standard_forms("tomorrrow")] == ["tomorrow"]
