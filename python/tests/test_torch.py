import copy

import pytest
import torch
from torch import nn

import nonvol

LAYERS = [
    (lambda: nn.Linear(7, 3), (2, 5, 7)),
    (lambda: nn.Linear(300, 2, bias=False).double(), (300,)),
    (lambda: nn.Conv1d(4, 6, 4, padding="same", padding_mode="circular"), (3, 4, 11)),
    (lambda: nn.Conv2d(3, 8, 3, stride=2, padding=1), (2, 3, 9, 8)),
    (lambda: nn.Conv2d(6, 4, (2, 3), (1, 2), (2, 0), (3, 2), groups=2), (2, 6, 9, 12)),
    (lambda: nn.Conv2d(4, 4, 3, padding=1, groups=4, padding_mode="reflect"), (4, 5, 6)),
    (lambda: nn.Conv3d(2, 3, (1, 2, 3), padding="valid", bias=False), (2, 2, 3, 4, 5)),
]


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def network():
    layers = nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(288, 10)
    return nn.Sequential(*layers).eval()


@pytest.mark.parametrize(("make", "shape"), LAYERS)
def test_a_layer_on_the_ideal_device_is_the_layer(make, shape):
    layer = make()
    x = torch.randn(shape, dtype=layer.weight.dtype)
    analog = nonvol.torch.convert(layer, device="ideal")
    torch.testing.assert_close(analog(x), layer(x), atol=1e-5, rtol=0)
    # Each output is one sum over the inputs that its kernel sees.
    assert nonvol.torch.report(analog)[0]["macs"] == layer(x).numel() * layer.weight[0].numel()


def test_a_real_device_has_error_and_energy_and_leaves_the_model_alone():
    model, x = network(), torch.randn(4, 3, 8, 8)
    before = model(x)
    analog = nonvol.torch.convert(model, device="pcm", seed=3)
    twin, logits = copy.deepcopy(analog), analog(x)
    assert torch.equal(model(x), before) and not torch.allclose(logits, before, atol=1e-3)
    assert torch.equal(twin(x), logits)
    assert torch.equal(nonvol.torch.convert(model, "pcm", 3)(x), logits)

    first, last = nonvol.torch.report(analog)
    assert (first["layer"], last["layer"]) == ("0", "4") and first["product_pj"] > 0
    alone = nonvol.torch.convert(model[0], "pcm")
    error = ((alone(x) - model[0](x)).norm() / model[0](x).norm()).item()
    assert nonvol.torch.report(alone)[0]["relative_error"] == pytest.approx(error, rel=1e-3)

    nonvol.torch.set_time(analog, 3e7)
    analog(x)
    assert nonvol.torch.report(analog)[0]["relative_error"] > first["relative_error"]


def test_training_reaches_the_cells():
    layer, x = nonvol.torch.convert(nn.Linear(5, 2), "ideal"), torch.randn(8, 5)
    layer(x).square().sum().backward()
    torch.optim.SGD(layer.parameters(), lr=0.1).step()
    torch.testing.assert_close(layer(x), x @ layer.weight.T + layer.bias)


def test_what_stays_digital_is_named():
    class Doubled(nn.Linear):
        def forward(self, x):
            return 2 * super().forward(x)

    model = nn.Sequential(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), Doubled(8, 2))
    with pytest.warns(UserWarning, match=r"0.self_attn \(MultiheadAttention\), 1 \(Doubled\)$"):
        analog = nonvol.torch.convert(model.eval(), "ideal")
    x = torch.randn(2, 3, 8)
    with torch.no_grad():
        torch.testing.assert_close(analog(x), model(x))
    used = [it["layer"] for it in nonvol.torch.report(analog) if it["mvms"]]
    assert used == ["0.linear1", "0.linear2"]
    with pytest.raises(ValueError, match="no layer on crossbars"):
        nonvol.torch.report(model)
