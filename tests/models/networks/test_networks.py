import math
from itertools import product

import numpy as np
import pytest

pytest.importorskip("torch", reason="needs torch, from the extra `networks`")

import torch
from torch import nn

from benchmarks.plain_network import PlainNetwork
from millsight.errors import UserError
from millsight.forms.architectures import taps
from millsight.models import BPRegressor, CNNRegressor, CNNSVRegressor


def stock_twin(model, inputs):
    """torch's own layers, starting from the weights that the model starts from."""
    w = {name: torch.tensor(array) for name, array in model._initial_weights(inputs, np.random.default_rng(0)).items()}
    twin = PlainNetwork(inputs, model.kernel1, model.kernel2, model.channels1, model.channels2, 0.0).double()
    with torch.no_grad():
        for layer, name, length in (
            (twin.first, "conv1", inputs),
            (twin.second, "conv2", math.ceil(inputs / 2)),
            (twin.spatial, "spatial", math.ceil(inputs / 4)),
        ):
            used = np.array(taps(layer.kernel_size[0], length)) + (layer.kernel_size[0] - 1) // 2
            layer.weight[:, :, used, 0] = w[name].view(len(used), layer.in_channels, -1).permute(2, 1, 0)
        twin.first.bias[:], twin.second.bias[:] = w["bias1"], w["bias2"]
        for name in ("squeeze", "excite", "dense", "head"):
            getattr(twin, name).weight[:], getattr(twin, name).bias[:] = w[name].T, w[f"{name}_bias"]
    return twin


@pytest.mark.filterwarnings("ignore:Using padding")
@pytest.mark.parametrize(("inputs", "kernel1", "kernel2"), [(5, 2, 2), (5, 8, 7), (1, 3, 4), (12, 1, 8), (19, 4, 3)])
def test_training_follows_torchs_own_layers_and_adam(inputs, kernel1, kernel2):
    rng = np.random.default_rng(0)
    X, y = rng.random((20, inputs)), rng.normal(size=20)
    y = (y - y.mean()) / y.std()
    model = CNNRegressor(kernel1, kernel2, 6, 35, dropout=0.0, cbam=True, epochs=4, learning_rate=0.003).fit(X, y)
    twin = stock_twin(model, inputs)
    adam = torch.optim.Adam(twin.parameters(), 0.003)
    for _ in range(4):
        adam.zero_grad()
        nn.functional.mse_loss(twin(torch.tensor(X)), torch.tensor(y)).backward()
        adam.step()
    np.testing.assert_allclose(model.predict(X), twin.eval()(torch.tensor(X)).detach(), atol=2e-4)


@pytest.mark.parametrize("inputs", [1, 2, 5, 33])
def test_every_corner_of_the_space_trains(inputs):
    rng = np.random.default_rng(0)
    X = rng.random((33, inputs))  # One row more than a batch.
    for corner in product((1, 8), (1, 8), (1, 256), (1, 256)):
        model = CNNSVRegressor(*corner, dropout=0.5, C=10.0, epsilon=1.0, cbam=True, epochs=1).fit(X, X[:, 0])
        assert np.isfinite(model.predict(X)).all()


@pytest.mark.parametrize("model", [BPRegressor(), CNNRegressor(cbam=True, epochs=2)], ids=["bp", "cnn"])
def test_a_row_of_a_long_table_is_predicted_as_it_is_alone(model):
    X = np.random.default_rng(0).random((4100, 5))
    together = model.fit(X[:30], X[:30].sum(axis=1)).predict(X)
    rows = [*range(0, len(X), 400), len(X) - 1]
    alone = [model.predict(X[[row]])[0] for row in rows]
    np.testing.assert_allclose(together[rows], alone, rtol=1e-12)


def test_divergence_is_an_error():
    rng = np.random.default_rng(0)
    with pytest.raises(FloatingPointError):
        CNNRegressor(epochs=5, learning_rate=1e30).fit(rng.random((40, 5)), rng.random(40))


def test_the_grid_search_widens_for_a_law_that_needs_it():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (150, 3))
    model = BPRegressor(widths=(1, 12), alpha=0.01).fit(X, X[:, 0] * X[:, 1] + X[:, 2] ** 2)
    assert model.widths_[0] == 12
    assert model.score(X, X[:, 0] * X[:, 1] + X[:, 2] ** 2) > 0.9


def test_cuda_gives_a_model_as_good_as_the_cpus_or_a_clear_refusal():
    rng = np.random.default_rng(0)
    X = rng.random((80, 5))
    model = CNNSVRegressor(cbam=True, epochs=40, device="cuda")
    if torch.cuda.is_available():
        assert model.fit(X, X @ np.arange(5)).score(X, X @ np.arange(5)) > 0.9
    else:
        with pytest.raises(UserError, match=r"no CUDA device.*device=cpu"):
            model.fit(X, X[:, 0])


@pytest.mark.parametrize("params", [{"widths": []}, {"widths": [4, 0]}, {"widths": [2.5]}, {"device": "gpu"}], ids=str)
def test_impossible_widths_and_devices_are_named(params):
    with pytest.raises(ValueError, match=f"The '{next(iter(params))}' parameter of BPRegressor"):
        BPRegressor(**params).fit([[0], [1]], [0, 1])
