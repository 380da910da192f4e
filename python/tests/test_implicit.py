import io
import pickle

import numpy as np
import pytest
from implicit.cpu.bpr import BayesianPersonalizedRanking as Original
from implicit.evaluation import ranking_metrics_at_k, train_test_split
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from prefrank.implicit import BayesianPersonalizedRanking, ModelFitError, ParameterWarning

LOWEST = -np.finfo(np.float32).max


@pytest.fixture(scope="module")
def liked():
    """Four tastes. The last user and the last item have no entry."""
    match = np.arange(200)[:, None] % 4 == np.arange(120) % 4
    dense = match & (np.random.default_rng(1).random(match.shape) < 0.6)
    dense[-1], dense[:, -1] = False, False
    return sparse.csr_matrix(dense, dtype=np.float32)


def fitted(matrix, callback=None, **settings):
    model = BayesianPersonalizedRanking(**{"factors": 20, "random_state": 1} | settings)
    model.fit(matrix, show_progress=False, callback=callback)
    return model


@pytest.fixture
def pair(liked):
    """Ours and implicit's, on the same factors."""
    ours, theirs = fitted(liked), Original(20)
    theirs.user_factors, theirs.item_factors = ours.user_factors.copy(), ours.item_factors.copy()
    return ours, theirs


@pytest.mark.parametrize("who", [3, np.int64(3), [3], [3, 9, 4], np.arange(60)], ids=repr)
def test_answers_are_those_of_implicit(who, pair, liked):
    some = list(range(0, 110, 2))
    for verb, arguments, options in [
        ("recommend", [liked[who]], {}),
        ("recommend", [None], {"filter_already_liked_items": False, "N": 3}),
        ("recommend", [liked[who]], {"filter_items": some}),
        ("recommend", [liked[who]], {"items": some[::-1]}),
        ("similar_items", [], {}),
        ("similar_items", [], {"filter_items": some}),
        ("similar_users", [], {"users": some, "N": 5}),
    ]:
        ours, theirs = (getattr(model, verb)(who, *arguments, **options) for model in pair)
        assert ours[0].shape == theirs[0].shape and ours[0].dtype == np.int32
        assert_allclose(ours[1], theirs[1], atol=1e-5, strict=True)
        assert (ours[0] == theirs[0]).mean() > 0.98


@pytest.mark.parametrize("width", [3, 16, 65])
def test_a_user_gets_the_same_bits_alone_and_in_a_batch(width):
    draw, model = np.random.default_rng(1), BayesianPersonalizedRanking(num_threads=3)
    model.user_factors = draw.normal(size=(40, width)).astype(np.float32)
    model.item_factors = draw.normal(size=(20_001, width)).astype(np.float32)
    scores = model.user_factors @ model.item_factors.T
    seen = sparse.csr_matrix(scores > np.sort(scores)[:, [-6]])
    batch = model.recommend(np.arange(40), seen, N=7)
    assert_array_equal(batch[0], np.argsort(-scores)[:, 5:12])
    for user in range(40):
        assert_array_equal(model.recommend(user, seen[user], N=7), [part[user] for part in batch])


def test_filtered_items_and_then_minus_one_fill_a_short_list(liked):
    ids, scores = fitted(liked).recommend(0, liked[0], N=123)
    unseen = 120 - liked[0].nnz
    assert_array_equal(ids[unseen:], [*liked[0].indices, -1, -1, -1])
    assert (scores[unseen:] == LOWEST).all() and (scores[:unseen] > LOWEST).all()


@pytest.mark.parametrize("held", [False, True])
def test_many_calls_change_no_answer_and_miss_no_change(held):
    """After many calls, the items are searched in a copy."""
    draw, model = np.random.default_rng(1), BayesianPersonalizedRanking()
    model.user_factors = np.c_[draw.normal(size=(100, 20)), np.ones(100)].astype(np.float32)
    model.item_factors = draw.normal(size=(9000, 21)).astype(np.float32)
    view = model.item_factors[5] if held else None
    seen = sparse.csr_matrix(model.user_factors @ model.item_factors.T > 14)
    batch = model.recommend(np.arange(100), seen, filter_items=[1, 2])
    for user in range(100):
        alone = model.recommend(user, seen[user], filter_items=[1, 2])
        assert_array_equal(alone, [part[user] for part in batch])
    assert_array_equal(model.recommend(np.arange(100), seen, filter_items=[1, 2]), batch)
    (view if held else model.item_factors[5])[-1] = 100
    assert model.recommend(0, None, filter_already_liked_items=False)[0][0] == 5


def test_it_learns_and_implicit_evaluates_it(liked):
    train, test = train_test_split(liked, random_state=1)
    model = fitted(train)
    assert ranking_metrics_at_k(model, train, test, K=20, show_progress=False)["precision"] > 0.95
    assert model.user_factors.shape == (200, 21) and (model.user_factors[:, -1] == 1).all()
    assert not model.item_factors[-1].any() and not model.user_factors[-1, :-1].any()


def test_a_seed_fixes_the_factors_and_the_matrix_is_untouched(liked):
    jumbled = liked[:, ::-1].tocsr()[:, ::-1]
    jumbled.data *= np.arange(1, jumbled.nnz + 1)
    before = jumbled.indices.copy(), jumbled.data.copy()
    model = fitted(jumbled, num_threads=1)
    assert_array_equal(model.item_factors, fitted(liked, num_threads=4).item_factors)
    assert_array_equal((jumbled.indices, jumbled.data), before)
    assert (model.item_factors != fitted(liked, random_state=2).item_factors).any()


def test_a_callback_sees_each_epoch_and_a_second_fit_goes_on(liked):
    calls, model = [], BayesianPersonalizedRanking(20, iterations=60, dtype=np.float64)
    model.fit(liked, False, lambda *call: calls.append((*call, model.item_factors.std())))
    epochs, _, correct, _, spreads = zip(*calls, strict=True)
    assert epochs == tuple(range(60)) and spreads[0] < spreads[-1]
    assert correct[0] < 0.7 * liked.nnz < correct[-1] <= liked.nnz
    before, model.learning_rate = model.item_factors, 1e-6
    model.fit(liked, False)
    assert_allclose(model.item_factors, before, atol=1e-2, strict=True)
    assert model.recommend(0, liked[0])[1].dtype == np.float64


def test_recalculating_serves_new_histories_and_known_ones(liked):
    model = fitted(liked)
    new = sparse.csr_matrix(([1, 1, 1], [2, 6, 10], [0, 3]), shape=(1, 120))
    assert (model.recommend(10**6, new, recalculate_user=True)[0] % 4 == 2).all()
    again = model.recommend([0, 0], liked[[5, 6]], recalculate_user=True)
    assert_array_equal(again, model.recommend([5, 6], liked[[5, 6]]))


def test_files_pass_between_the_two_classes(pair, liked):
    ours, theirs = pair
    for writer, reader in ((ours, Original), (theirs, BayesianPersonalizedRanking)):
        writer.save(file := io.BytesIO())
        loaded = reader.load(io.BytesIO(file.getvalue()))
        assert loaded.factors == 20
        assert_array_equal(loaded.item_factors, ours.item_factors)
    assert_array_equal(pickle.loads(pickle.dumps(ours)).similar_items(1), ours.similar_items(1))


def test_refusals(liked):
    model = fitted(liked, iterations=1)
    for error, call in [
        (ValueError, lambda: model.recommend(0, liked)),
        (ValueError, lambda: model.recommend(0, liked[0].tocoo())),
        (ValueError, lambda: model.recommend(0, liked[0], items=[1], filter_items=[2])),
        (IndexError, lambda: model.recommend(0, liked[0], items=[1, 120])),
        (IndexError, lambda: model.recommend(200, liked[0])),
        (ValueError, lambda: model.fit(liked[:50])),
        (ValueError, lambda: BayesianPersonalizedRanking().similar_items(0)),
        (ValueError, lambda: BayesianPersonalizedRanking(use_gpu=True)),
        (ModelFitError, lambda: fitted(liked, learning_rate=5)),
    ]:
        with pytest.raises(error):
            call()
    with pytest.warns(ParameterWarning):
        fitted(liked.tocsc(), iterations=1)


@pytest.mark.parametrize("dense", [np.zeros((3, 3)), np.ones((3, 3)), np.ones((1, 1))])
def test_a_matrix_with_no_pair_to_learn_from(dense):
    assert not fitted(sparse.csr_matrix(dense)).item_factors.any()


def test_it_needs_no_implicit(script):
    code = """
        from scipy import sparse
        from prefrank.implicit import BayesianPersonalizedRanking
        liked, model = sparse.eye(5, format="csr"), BayesianPersonalizedRanking()
        model.fit(liked)
        print(len(model.recommend(0, liked[0], N=2)[0]))
    """
    assert script(code, without=("implicit", "pandas", "pyarrow")) == ["2"]
