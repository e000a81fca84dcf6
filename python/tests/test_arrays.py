import copy
import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import nonvol

ARMS = Path(__file__).parents[2] / "crates/bandit/tests/reference"
RANDOM = np.random.default_rng(0)
WEIGHTS = RANDOM.normal(size=(53, 40)).astype(np.float32)
X = RANDOM.normal(size=(200, 53)).astype(np.float32)


def arm(name):
    file = json.loads((ARMS / f"{name}.json").read_text())
    return [np.array(file[key]) for key in ("P0", "P1", "R0", "R1")], file


def test_indices_are_the_reference_values_in_any_layout():
    matrices, file = arm("dense_30")
    for form in (np.asarray, np.asfortranarray, np.ndarray.tolist):
        indices = nonvol.whittle_indices(*map(form, matrices), file["discount"])
        np.testing.assert_allclose(indices, file["indices"], atol=1e-8)


def test_a_stack_has_nan_for_an_arm_without_an_index():
    (p0, p1, r0, r1), file = arm("nonindexable_3")
    # If a play moves the arm as a rest does, its index is what the play pays more.
    stack = [np.array(pair * 200) for pair in ([p0, p0], [p1, p0], [r0, r0], [r1, r1])]
    indices = nonvol.whittle_indices(*stack, discount=file["discount"])
    assert np.isnan(indices[::2]).all()
    np.testing.assert_allclose(indices[1::2], [r1 - r0] * 200, atol=1e-9)


def test_a_wrong_arm_is_a_value_error():
    (p0, p1, r0, r1), _ = arm("dense_6")
    for wrong, message in [
        ((p0, p1[:5], r0, r1, 0.9), r"P1 must have shape \[6, 6\]"),
        ((p0, p1, 1.0, r1, 0.9), "R0 must be"),
        ((p0, 2 * p1, r0, r1, 0.9), "P1"),
        ((p0, p1, r0, r1, 1.5), "discount"),
    ]:
        with pytest.raises(ValueError, match=message):
            nonvol.whittle_indices(*wrong)


def test_the_ideal_device_multiplies_arrays_of_any_form():
    crossbar = nonvol.Crossbar(np.asfortranarray(WEIGHTS), device="ideal")
    for x in (X, X.astype(float), X[::3], X[0], X[:2].tolist(), X.reshape(4, 50, 53), X[:0]):
        product = crossbar.matmul(x)
        assert product.dtype == np.float32
        np.testing.assert_allclose(product, x @ WEIGHTS, atol=1e-4)
    np.testing.assert_allclose(X @ crossbar, X @ WEIGHTS, atol=1e-4)
    np.testing.assert_allclose(crossbar.weights(), WEIGHTS, atol=1e-5)


def test_an_input_in_rows_of_float32_is_not_copied():
    crossbar, x = nonvol.Crossbar(WEIGHTS[:, :1], "ideal"), np.tile(X, (20, 1))

    def peak(x):
        tracemalloc.start()
        crossbar.matmul(x)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(x) < x.nbytes / 10 and peak(np.asfortranarray(x)) > x.nbytes


def test_noise_follows_the_seed_and_is_fresh_at_each_call():
    first, same, other = (nonvol.Crossbar(WEIGHTS, seed=seed) for seed in (1, 1, 2))
    twin, product = copy.deepcopy(first), first.matmul(X)
    assert np.array_equal(product, same.matmul(X)) and np.array_equal(product, twin.matmul(X))
    assert not np.array_equal(product, other.matmul(X))
    assert not np.array_equal(product, first.matmul(X))
    assert 0.001 < np.linalg.norm(product - X @ WEIGHTS) / np.linalg.norm(X @ WEIGHTS) < 0.5


def test_threads_may_share_a_crossbar_and_all_work_is_counted():
    crossbar = nonvol.Crossbar(WEIGHTS, "ideal")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(crossbar.matmul, [X[:1], X] * 10))
    assert crossbar.usage()["mvms"] == 10 * 201


def test_options_time_and_new_weights_reach_the_cells():
    def drifted(**options):
        crossbar = nonvol.Crossbar(WEIGHTS, "pcm", no_drift_compensation=True, **options)
        fresh = np.abs(crossbar.weights()).sum()
        crossbar.set_time(3e7)
        return np.abs(crossbar.weights()).sum() / fresh

    assert drifted() < 0.8 and drifted(without="drift") == pytest.approx(1)
    crossbar = nonvol.Crossbar(WEIGHTS, "ideal", tile_rows=16)
    crossbar.program(-WEIGHTS)
    np.testing.assert_allclose(crossbar.matmul(X), -X @ WEIGHTS, atol=1e-4)
    assert crossbar.usage()["arrays"] == 4


def test_wrong_input_to_a_crossbar_is_an_ordinary_exception():
    crossbar = nonvol.Crossbar(WEIGHTS)
    for call, message in [
        (lambda: crossbar.matmul(X.T), r"x must be \(batch, 53\)"),
        (lambda: crossbar.matmul(X * np.nan), "inputs"),
        (lambda: crossbar.program(WEIGHTS.T), "weights must be"),
        (lambda: crossbar.set_time(-1), "time"),
        (lambda: nonvol.Crossbar(WEIGHTS[0]), "weights must be"),
        (lambda: nonvol.Crossbar(WEIGHTS[:0]), "weights"),
        (lambda: nonvol.Crossbar(WEIGHTS, "cuda"), "the devices are"),
        (lambda: nonvol.Crossbar(WEIGHTS, tile=4), "it takes tile_rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(FileNotFoundError):
        nonvol.Crossbar(WEIGHTS, Path("absent.toml"))
