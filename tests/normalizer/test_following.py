import copy
import gc
import multiprocessing
import pickle
import threading
import weakref

import pytest
import redis

from normalizer import Normalizer, Review, reference
from normalizer.following import Follower
from state.errors import StoreUnavailable, TmrwError
from state.model import Model
from stream.learning import lifecycle
from tests.harness import eventually


def publish_again(location):
    model = Model(location)
    snapshot = model.snapshot()
    with model.change() as change:
        version = change.stage_version(snapshot, 0, 0, snapshot.version.settings)
        return change.publish(version, snapshot.version).last_number


def test_it_follows_and_frees_what_it_replaces_without_the_collector(small_model):
    following, threads = Normalizer.load(small_model, follow=True, pin={"aa": "one"}), set(threading.enumerate())
    following.normalize("tomorrowww qzxw")
    gc.disable()
    try:
        old = weakref.ref(following.snapshot)
        Review(small_model).pin("bb", "two")
        eventually(lambda: following.normalize("aa bb").text == "one two")
        assert following.snapshot is old()
        number = publish_again(small_model)
        eventually(lambda: following.version == number and old() is None, 20)
        assert following.normalize("aa bb").text == "one two"
        last = weakref.ref(following.snapshot)
        following = None
        eventually(lambda: last() is None and not threads <= set(threading.enumerate()), 20)
    finally:
        gc.enable()


def test_a_decision_does_not_wait_for_a_version_and_a_failed_load_is_tried_again(small_model):
    outcomes, release = [None, StoreUnavailable("a passing fault"), None], threading.Event()

    def build(snapshot):
        if fault := outcomes.pop(0):
            release.wait()
            raise fault
        return Normalizer(snapshot)

    follower = Follower(Model(small_model), build)
    follower.load_now()
    follower.start()
    number = publish_again(small_model)
    eventually(lambda: len(outcomes) == 1)
    Review(small_model).pin("bb", "two")
    eventually(lambda: follower.current().normalize("bb").text == "two", 20)
    release.set()
    eventually(lambda: follower.current().version == number and follower.problem is None, 20)


def test_a_pickle_names_the_version_and_keeps_options_and_decisions(small_model, monkeypatch):
    Review(small_model).pin("bb", "two")
    monkeypatch.chdir(small_model.parent)
    loaded = Normalizer.load(small_model.name, pin={"aa": "one"}, protect=iter(["tomorow"]), kinds="spelling")
    pickled, following = pickle.dumps(loaded), pickle.dumps(Normalizer.load(small_model, follow=True))
    assert len(pickled) < 1000
    monkeypatch.chdir("/")
    Review(small_model).undo()
    number = publish_again(small_model)
    for same in (pickle.loads(pickled), copy.copy(loaded), copy.deepcopy(loaded)):
        assert (same.version, same.normalize("aa bb tomorow").text) == (loaded.version, "one two tomorow")
    assert pickle.loads(following).version == number
    with pytest.raises(TypeError, match=r"Normalizer\.load"):
        pickle.dumps(Normalizer(loaded.snapshot))
    pickled = pickle.dumps(Normalizer.load(small_model))
    for _ in range(3):
        publish_again(small_model)
    expired = pickle.loads(pickled)
    with pytest.raises(TmrwError, match="no longer keeps"):
        expired.normalize("aa")


def test_a_pickle_holds_no_password(learned_once, redis_url, monkeypatch):
    redis.Redis.from_url(redis_url).config_set("requirepass", "hunter2")
    url = redis_url.replace("//", "//:hunter2@")
    lifecycle.copy(Model(learned_once), Model(url))
    pickled = pickle.dumps(Normalizer.load(url, pin={"aa": "one"}))
    assert b"hunter2" not in pickled
    monkeypatch.setattr(reference, "_logins", {})
    with pytest.raises(TmrwError, match="TMRW_MODEL"):
        pickle.loads(pickled).normalize("aa")
    monkeypatch.setenv("TMRW_MODEL", url)
    assert pickle.loads(pickled).normalize("aa").text == "one"


def test_it_works_in_a_pool_of_processes(starter):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(starter.normalize, ["thx", "c u"], 1) == starter.normalize_many(["thx", "c u"])
